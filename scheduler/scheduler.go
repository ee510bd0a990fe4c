package scheduler

import (
	"slices"

	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
)

// Scheduler holds a cluster's live state. It is not safe for concurrent use.
//
// Its methods are the commands and the views. They check their input and hand the work to the parts,
// which are listed from the bottom up: a part calls only those above it in this list.
type Scheduler struct {
	settings  config.Settings
	budgets   budgets
	allowance allowance

	clock      *clock
	journal    *journal
	partitions *partitionTable
	queues     *queueTable
	waiting    *waitingNodes
	nodes      *nodeTable
	containers *containerTable
	histories  *userHistories
	apps       *appTable
	tracker    *nodeTracker
	placer     *placer
	preemptor  *preemptor
}

// budgets bound the work of one command, so that no caller keeps the others waiting for long.
// What is left over is done by later calls of Schedule.
type budgets struct {
	// placements counts containers and reservations. A gang is placed whole, and may pass it.
	placements int
	// visits counts the buckets, lists and requests that searches look at. The search that passes it is
	// the last. exactVisits is how many an offer makes before it skips what it has passed over.
	visits, exactVisits int
	// filings counts the entries that walks make in the index, as they begin and end locality waits.
	filings int
	// followUps counts the timers that fire, and the containers, requests and apps that they and the ends
	// of apps and gangs change.
	followUps int
	// offers counts the waiting nodes that are offered work.
	offers int
	// preemption counts the containers, nodes and requests that are looked at to plan preemption.
	preemption int
}

var defaultBudgets = budgets{placements: 1000, visits: 100_000, exactVisits: 2000, filings: 10_000, followUps: 1000, offers: 2000, preemption: 4000}

// newScheduler connects the parts. They hold nothing until the first rebuild.
func newScheduler(now model.Time, idPrefix string, settings config.Settings, counters model.Counters) *Scheduler {
	s := &Scheduler{settings: settings, budgets: defaultBudgets, clock: newClock(now), waiting: &waitingNodes{}}
	nodesByID, deadlines, unsettled := map[string]*node{}, newSet(deadlineBefore), &unsettledApps{}
	s.journal = newJournal(s.clock, idPrefix, counters)
	s.partitions = &partitionTable{settings: &s.settings, clock: s.clock, journal: s.journal, nodesByID: nodesByID, deadlines: deadlines}
	s.queues = &queueTable{settings: &s.settings, clock: s.clock, journal: s.journal, partitions: s.partitions}
	s.nodes = &nodeTable{journal: s.journal, partitions: s.partitions, byID: nodesByID, byKey: newSet(nodeKeyBefore)}
	s.containers = &containerTable{
		settings: &s.settings, clock: s.clock, journal: s.journal, nodes: s.nodes, waiting: s.waiting,
		byKey: containersByKey{pages: map[int64]*containerPage{}}, deadlines: deadlines, unsettled: unsettled,
	}
	s.histories = &userHistories{clock: s.clock, journal: s.journal, partitions: s.partitions, byUser: map[userInQueue]*userHistory{}}
	s.apps = &appTable{
		clock: s.clock, journal: s.journal, partitions: s.partitions, queues: s.queues, containers: s.containers, histories: s.histories,
		byID: map[string]*app{}, userKinds: userKinds{}, dependents: map[string]*set[*app]{}, allowance: &s.allowance, avoiders: map[string]*set[*app]{}, unsettled: unsettled,
	}
	s.tracker = &nodeTracker{settings: &s.settings, clock: s.clock, journal: s.journal, nodes: s.nodes, containers: s.containers, waiting: s.waiting, allowance: &s.allowance}
	s.placer = &placer{
		settings: &s.settings, budgets: &s.budgets, clock: s.clock, journal: s.journal, loads: &s.nodes.loads, queues: s.queues,
		containers: s.containers, apps: s.apps, bestIn: searchIndex,
	}
	s.preemptor = &preemptor{
		settings: &s.settings.Preemption, budgets: &s.budgets, clock: s.clock, journal: s.journal, partitions: s.partitions,
		containers: s.containers, apps: s.apps,
	}
	s.preemptor.timer.fire = func() { s.preemptor.roundWanted = true }
	return s
}

// begin starts a command.
func (s *Scheduler) begin(now model.Time) {
	s.clock.advance(now)
	s.placer.beginCommand()
	s.allowance.left = s.budgets.followUps
}

// Schedule does the work that commands leave: what follows from large ends, placing in global mode, offers
// to waiting nodes, and planning preemption. Call it after each command and Tick; it is cheap when there is nothing to do.
// It does a bounded amount, and returns true if it should be called again.
func (s *Scheduler) Schedule(now model.Time) (more bool) {
	s.begin(now)
	more = s.apps.followUp()
	more = s.preemptor.plan() || more
	for _, p := range s.partitions.all {
		if p.global {
			more = s.placer.fillPartition(p) || more
		} else {
			more = s.placer.offerToWaitingNodes(p) || more
		}
	}
	return more
}

// Tick applies the timeouts that are due. Where there are very many, NextDeadline stays due for the rest.
func (s *Scheduler) Tick(now model.Time) {
	s.begin(now)
	for s.allowance.left > 0 && s.clock.fireNext() {
		s.allowance.left--
	}
	s.apps.settle()
}

// NextDeadline says when Tick is next needed, or 0 for never.
func (s *Scheduler) NextDeadline() model.Time { return s.clock.nextDeadline() }

// Unpause gives every node, lease and launch a full period from now, after the caller was paused.
func (s *Scheduler) Unpause(now model.Time) {
	s.begin(now)
	s.clock.restartTimeouts()
}

// Seq is the number of the last event. Whatever is read now may be reported once that is committed.
func (s *Scheduler) Seq() int64 { return s.journal.counters.Event }

// TakeChanges returns what has changed since the last call, and forgets the retired apps. The next call
// may write over the lists of events and of containers.
func (s *Scheduler) TakeChanges() *model.Changes {
	for _, a := range s.journal.retired {
		delete(s.apps.byID, a.ID)
	}
	return s.journal.take()
}

// Settings returns the settings in force. The caller must not change them.
func (s *Scheduler) Settings() config.Settings { return s.settings }

// HasUnusedClaims reports whether preemption keeps room that a request could start in at its node's next
// heartbeat. No event tells of that where nothing had to be preempted for it.
func (s *Scheduler) HasUnusedClaims() bool {
	return slices.ContainsFunc(s.preemptor.claimants, func(r *request) bool { return r.claimed > 0 && r.canStartInKeptRoom() })
}

// Stats counts what has been done since Load.
func (s *Scheduler) Stats() model.Stats { return s.journal.stats }
