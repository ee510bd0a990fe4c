// Package scheduler decides what runs where. It is a deterministic state machine: commands and the
// time go in, results and model.Changes come out. It does no I/O, reads no clock, starts no
// goroutine and takes no lock, and imports only the packages below it. It is not an API.
//
// A command either refuses with a *model.Error and changes nothing, or applies whole. The shape of
// the input (id syntax, lengths, ranges) is the caller's to check; the core checks whatever depends
// on the settings or the state. A retired app and an ended container are unknown here: the store
// has them.
package scheduler

import (
	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

// maxPlacementsPerCommand bounds how long one command keeps the caller. A gang may pass it.
const maxPlacementsPerCommand = 1000

// Scheduler holds a cluster's live state. It is not safe for concurrent use.
type Scheduler struct {
	settings config.Settings
	names    resource.Names
	global   bool
	idPrefix string
	now      model.Time
	// graceFrom is the last start or unpause. No timeout counts time before it.
	graceFrom model.Time

	nodes         map[string]*node
	nodesByKey    *set[*node]
	reservedNodes *set[*node]
	nodeStates    map[model.NodeState]int64
	apps          map[string]*app
	containers    map[string]*container
	// deadlines holds the active containers that have a runtime limit.
	deadlines *set[*container]
	// dependents lists the apps that wait for the app with a given id.
	dependents map[string][]*app
	// demanded is everything pending or active. Keeping it in range keeps every other sum in range.
	demanded resource.Vector

	queueTree
	pools []*pool
	// naming holds the ready requests that name each node and rack.
	naming map[place]map[*request]struct{}
	// overtaken lists requests in the order in which lower priorities first passed them.
	overtaken []overtaking
	sleeping  int

	loads      loads
	alarms     alarms
	journal    journal
	preemption preemption
	stats      model.Stats
	woken      []string

	// unsettled and keptStale are what the running command leaves for settle.
	unsettled []*app
	keptStale bool
	// budget is how many containers the running command may still place.
	budget int
	// walk numbers the descents of the queue tree.
	walk int64
	// bestIn finds a leaf's next candidate. Tests swap in a naive scan.
	bestIn func(*share, *offer) candidate
}

// Settings returns the settings in force. The caller must not change them.
func (s *Scheduler) Settings() config.Settings { return s.settings }

// Stats counts what has been done since Load.
func (s *Scheduler) Stats() model.Stats { return s.stats }

// Schedule does the work that commands leave: placing in global mode, offers to waiting nodes, and
// planning preemption. Call it after each command and Tick; it is cheap when there is nothing to do.
// It does a bounded amount, and returns true if it should be called again.
func (s *Scheduler) Schedule(now model.Time) (more bool) {
	s.begin(now)
	more = s.planPreemption()
	for _, p := range s.pools {
		if s.global {
			more = s.fillPool(p) || more
		} else {
			more = s.offerToWaiting(p) || more
		}
	}
	return more
}

// begin starts a command. Time never runs backwards.
func (s *Scheduler) begin(now model.Time) {
	s.now = max(s.now, now)
	s.budget = maxPlacementsPerCommand
}

// settle draws the consequences of a command once all its direct changes are in, so that they do
// not depend on the order of, say, the completions within one heartbeat.
func (s *Scheduler) settle() {
	for i := 0; i < len(s.unsettled); i++ {
		s.settleApp(s.unsettled[i])
	}
	clear(s.unsettled)
	s.unsettled = s.unsettled[:0]
	if s.keptStale {
		s.keptStale = false
		s.dropHopelessReservations()
	}
}
