package model

import (
	"cmp"
	"fmt"

	"example.com/bobbin/scheduler/resource"
)

// AppState is how far an app has come.
type AppState string

// The states of an app. It is pending until it has had a container.
const (
	AppPending   AppState = "pending"
	AppRunning   AppState = "running"
	AppSucceeded AppState = "succeeded"
	AppFailed    AppState = "failed"
	AppKilled    AppState = "killed"
)

// AppStates lists every state of an app.
var AppStates = []AppState{AppPending, AppRunning, AppSucceeded, AppFailed, AppKilled}

// Ended reports whether the state is final.
func (s AppState) Ended() bool { return s != AppPending && s != AppRunning }

// AppSpec is what a client says of an app, apart from its requests.
type AppSpec struct {
	Name string
	User string
	// Queue is what the client named (perhaps nothing) in a Submission, and a full path in an App.
	Queue    string
	Priority int64
	Tags     []string
	// RequestOrder overrides the scheduler's setting when it is not empty.
	RequestOrder string
	AutoFinish   bool
	LeaseMS      int64
	DependsOn    []string
	// Type and ExternalID are kept for clients that label or name apps in their own way, as YARN's do.
	Type       string
	ExternalID string
	// IdempotencyKey and BodyHash are only carried: the engine finds repeats.
	IdempotencyKey string
	BodyHash       string
}

// App is the stored record of an app.
type App struct {
	Key int64
	ID  string
	AppSpec
	State AppState
	// WaitingFor holds those of DependsOn that have not succeeded yet.
	WaitingFor  []string
	Diagnostics string
	SubmittedAt Time
	StartedAt   Time
	FinishedAt  Time
}

// RefuseIfEnded returns the refusal of a write to an app that has ended, or nil.
func (a *App) RefuseIfEnded() error {
	if !a.State.Ended() {
		return nil
	}
	return Errorf(Conflict, "app_ended", "app %s has already ended as %s", a.ID, a.State)
}

// ExplainEnded is the explanation of an app that has ended.
func (a *App) ExplainEnded() Explanation {
	return Explanation{Summary: "the app has ended as " + string(a.State)}
}

// Caller is who sends a command, for the queues' access lists.
type Caller struct {
	User string
	// Admin passes every access list.
	Admin bool
}

// Submission asks for a new app.
type Submission struct {
	AppSpec
	// Master has the id MasterRequestID, and MaxRetries one below its attempts.
	Master   *RequestSpec
	Requests []Ask
	// Admin lets the submission pass the queue's submit_acl, which otherwise must admit User.
	Admin bool
	// EndedApps gives the state of each app in DependsOn that has left the scheduler's memory.
	EndedApps map[string]AppState
}

// RequestSpec is the part of a request that never changes. Zero values are the defaults.
type RequestSpec struct {
	ID        string
	Resources resource.Map
	Priority  int64
	Nodes     []string
	Racks     []string
	// Pinned is the opposite of the API's relax_locality.
	Pinned       bool
	ExcludeNodes []string
	Partition    string
	Gang         bool
	MaxPerNode   int64
	MaxRuntimeMS int64
	MaxRetries   int64
	// NoReplace is the opposite of the API's replace.
	NoReplace bool
	Command   []string
	Env       map[string]string
	WorkDir   string
	// FirstIndex and TotalCount let the parts of a request that spans clusters share one numbering:
	// indexes start at FirstIndex, and containers are told TotalCount (when not 0) as their count.
	FirstIndex int64
	TotalCount int64
}

// Ask is a request as a client sends it.
type Ask struct {
	RequestSpec
	Count int64
	// Given holds the API's names of the fields that the client sent ("count", "relax_locality").
	// It matters only for an id that the app already has, where the others keep their values.
	Given []string
}

// CheckRequestIDs refuses the asks of one call if they repeat an id or take the master's.
func CheckRequestIDs(asks []Ask) error {
	seen := make(map[string]bool, len(asks))
	for i := range asks {
		switch id := asks[i].ID; {
		case id == MasterRequestID:
			return InvalidField(fmt.Sprintf("requests[%d].id", i), "%q is kept for the app's master", id)
		case seen[id]:
			return InvalidField(fmt.Sprintf("requests[%d].id", i), "%q is given twice", id)
		default:
			seen[id] = true
		}
	}
	return nil
}

// Retry is an index, counted from 0, that needs another container.
type Retry struct {
	Index    int64
	Attempt  int64
	Failures int64
}

// Request is the stored record of a request.
//
// An assignment alone does not rewrite it, so Issued and Retries may be behind the active
// containers. Loading brings them up to date.
type Request struct {
	Key    int64
	AppKey int64
	Spec   *RequestSpec
	Count  int64
	// Issued is how many indexes have had a container.
	Issued int64
	// Retries is sorted by index.
	Retries []Retry
	// Succeeded and Failed count containers. GivenUp counts indexes that failed for good.
	Succeeded int64
	Failed    int64
	GivenUp   int64
	// GangRestarts is how often a gang was asked for again, and GangFailures how often for a failure.
	GangRestarts int64
	GangFailures int64
	// BusyMS is the time for which its ended containers held their room, summed.
	BusyMS int64
}

// WholeCount is the count that the request's containers are told: that of all its parts.
func (r *Request) WholeCount() int64 { return cmp.Or(r.Spec.TotalCount, r.Count) }
