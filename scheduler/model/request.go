package model

import (
	"cmp"

	"example.com/bobbin/scheduler/resource"
)

// RequestSpec says what a request asks for. Zero values are the defaults. A spec is never written
// to: a request whose locality changes gets a new one.
type RequestSpec struct {
	// What is read at each placement comes first, so that it shares a few lines of the processor's cache.
	ID           string
	Priority     int64
	MaxRuntimeMS int64
	// MaxRunning is the most active containers at once, or 0 for no limit.
	MaxRunning int64
	// FirstIndex and TotalCount let the parts of a request that spans clusters share one numbering:
	// indexes start at FirstIndex, and containers are told TotalCount (when not 0) as their count.
	FirstIndex int64
	TotalCount int64
	Gang       bool
	// Indexes, unless it is empty, holds the only indexes that run. They include FirstIndex.
	Indexes IndexSet
	// Inputs holds a text for each index from FirstIndex on, and InputCount says how many. The store
	// leaves the texts out of the spec that it gives with a container.
	Inputs     []string
	InputCount int64

	Resources resource.Map
	Nodes     []string
	Racks     []string
	// Pinned is the opposite of the API's relax_locality.
	Pinned       bool
	ExcludeNodes []string
	Partition    string
	// Constraints admit only nodes whose label for each key is one of the values. The values are a set.
	Constraints map[string][]string
	MaxPerNode  int64

	// SubmittedRuntimeMS is the limit that the request came with, if MaxRuntimeMS has been changed since.
	SubmittedRuntimeMS *int64
	MaxRetries         int64
	// MaxLosses is how many lost containers make an index fail, or 0 for no limit, the API's -1.
	MaxLosses int64
	// NoReplace is the opposite of the API's replace.
	NoReplace bool
	// WarnSignal is sent WarnBeforeMS before a stop that can be foreseen.
	WarnSignal   string
	WarnBeforeMS int64
	// StopGraceMS overrides the setting of that name when it is not 0.
	StopGraceMS int64

	Command []string
	Env     map[string]string
	WorkDir string
	// Script, if not empty, is the text of the program, and Command holds only its arguments.
	Script string
	// Image, if not empty, is what the program runs inside.
	Image string
	// StdoutPath and StderrPath name files on the node, with placeholders that the node fills in.
	StdoutPath string
	StderrPath string
	// Attached says that the submitter reads the output, and that the containers wait for it.
	Attached bool
	// Stdin says that a caller feeds the containers' standard input, which is a terminal unless Terminal is zero.
	Stdin    bool
	Terminal Terminal
	// MPI says that the members of the gang are the ranks of one MPI program.
	MPI bool
	// Hadoop says that the containers have no command, and run what their app gives through Hadoop's RPC.
	Hadoop bool
}

// Terminal is the size of a terminal's window, in characters.
type Terminal struct {
	Rows    int64 `json:"rows"`
	Columns int64 `json:"columns"`
}

// ReadsStdin reports whether the container of an index waits for input. Of a gang, only the first member does.
func (s *RequestSpec) ReadsStdin(index int64) bool {
	return s.Stdin && (!s.Gang || index == s.FirstIndex)
}

// LostTooOften reports whether an index with so many losses has failed for good.
func (s *RequestSpec) LostTooOften(losses int64) bool {
	return s.MaxLosses > 0 && losses >= s.MaxLosses
}

// Retry is an index, counted from 0, that needs another container.
type Retry struct {
	Index    int64
	Attempt  int64
	Failures int64
	Losses   int64 `json:",omitzero"`
	// History is nil for an index that has never failed.
	History *FailureHistory `json:",omitzero"`
}

// RetryRecord is the stored record of a Retry.
type RetryRecord struct {
	AppKey, RequestKey int64
	Retry
	// Taken says, in Changes, that the index has got its container, which ends the record.
	Taken bool
}

// Request is the stored record of a request.
//
// An assignment alone does not rewrite it, so Issued may be behind the active containers. Loading
// brings it up to date.
type Request struct {
	Key    int64
	AppKey int64
	Spec   *RequestSpec
	// SpecChanged is set in Changes if Spec is not the one that was handed out last. It is not stored.
	SpecChanged bool
	Count       int64
	// Issued is how many indexes have had a container, or have been passed over.
	Issued int64
	// Skipped holds the indexes that were killed before their first container. They include FirstIndex.
	Skipped IndexSet
	// Succeeded and Failed count containers. GivenUp counts indexes that failed for good.
	Succeeded int64
	Failed    int64
	GivenUp   int64
	// GangRestarts is how often a gang was asked for again, GangFailures how often for a failure, and
	// GangLosses how often for a loss that max_losses counts.
	GangRestarts int64
	GangFailures int64
	GangLosses   int64
	// GangHistory is nil for a gang that has never failed.
	GangHistory *FailureHistory
	// LastFailure words how the last index that failed for good did, for the app's diagnostics.
	LastFailure string
	// BusyMS is the time for which its ended containers held their room, summed.
	BusyMS int64
	// Archived says that it has finished and left memory. An ask with its id brings it back.
	Archived bool
}

// WholeCount is the count that the request's containers are told: that of all its parts.
func (r *Request) WholeCount() int64 { return cmp.Or(r.Spec.TotalCount, r.Count) }
