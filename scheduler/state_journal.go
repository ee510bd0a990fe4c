package scheduler

import (
	"slices"

	"example.com/bobbin/scheduler/model"
)

// maxReused is the longest list whose memory is kept for later changes.
const maxReused = 8192

// A journal gives out keys and event numbers, and remembers what has changed since it was last
// taken. Records are copied only then, so each is written once however often it changed.
type journal struct {
	clock    *clock
	idPrefix string
	counters model.Counters
	stats    model.Stats

	// next collects the changes that need no copying later: events, deletions, settings and usage.
	next model.Changes
	// usage finds an entry of next.Usage.
	usage        map[usageKey]int
	nodes, seqs  []*node
	reservations []*node
	apps         []*app
	requests     []*request
	containers   []*container
	retired      []*app
	users        []*userHistory

	// settingsSeq is the event of the last change to the settings.
	settingsSeq int64
	// takenEvents and takenContainers are the lists of the changes that were taken last.
	takenEvents     []model.Event
	takenContainers []model.Container
}

func newJournal(clock *clock, idPrefix string, counters model.Counters) *journal {
	return &journal{clock: clock, idPrefix: idPrefix, counters: counters, next: model.Changes{Before: counters}, usage: map[usageKey]int{}}
}

// emit adds an event, whose subject the caller fills in before the next is added.
func (j *journal) emit(event string) *model.Event {
	j.counters.Event++
	j.next.Events = append(j.next.Events, model.Event{})
	e := &j.next.Events[len(j.next.Events)-1]
	e.Seq, e.At, e.Type = j.counters.Event, j.clock.now, event
	return e
}

func (j *journal) emitAboutRequest(r *request, event string) *model.Event {
	e := j.emit(event)
	e.AppID, e.RequestID = r.app.ID, r.Spec.ID
	return e
}

// emitAbout returns the number of its event.
func (j *journal) emitAbout(c *container, event string) int64 {
	e := j.emitAboutRequest(c.request, event)
	e.NodeID, e.ContainerID = c.NodeID, c.ID
	return e.Seq
}

// A save method has a record written again. A record method adds an event as well.

func (j *journal) saveSeq(n *node) { mark(&j.seqs, &n.seqChanged, n) }

func (j *journal) recordNode(n *node, event string) {
	mark(&j.nodes, &n.changed, n)
	e := j.emit(event)
	e.NodeID, n.lastEvent = n.ID, e.Seq
}

func (j *journal) saveApp(a *app) { mark(&j.apps, &a.changed, a) }

func (j *journal) recordApp(a *app, event string) {
	j.saveApp(a)
	e := j.emit(event)
	e.AppID, e.Queue = a.ID, a.Queue
}

func (j *journal) recordAvoidance(a *app, nodeID, event string) {
	mark(&j.apps, &a.changed, a)
	e := j.emit(event)
	e.NodeID, e.AppID = nodeID, a.ID
}

func (j *journal) saveRetirement(a *app) {
	a.Archive.Outcomes = a.outcomes
	j.saveApp(a)
	mark(&j.retired, &a.retired, a)
}

func (j *journal) saveUser(h *userHistory) { mark(&j.users, &h.changed, h) }

func (j *journal) forgetUser(h *userHistory) {
	h.forgotten = true
	if h.AsOf != 0 {
		j.next.ForgottenUsers = append(j.next.ForgottenUsers, h.Key)
	}
}

func (j *journal) saveRequest(r *request) { mark(&j.requests, &r.changed, r) }

func (j *journal) saveRetry(r *request, retry model.Retry, taken bool) {
	j.next.Retries = append(j.next.Retries, model.RetryRecord{AppKey: r.AppKey, RequestKey: r.Key, Retry: retry, Taken: taken})
}

func (j *journal) recordRequest(r *request, event string) {
	j.saveRequest(r)
	j.emitAboutRequest(r, event)
}

// abandon notes indexes that the last event has left without success for good. An app with a master,
// or of Hadoop's, is never retried, and needs no such note.
func (j *journal) abandon(r *request, ranges ...model.IndexRange) {
	if r.app.master != nil || r.Spec.Hadoop {
		return
	}
	for _, indexes := range ranges {
		j.next.Abandoned = append(j.next.Abandoned, model.Abandoned{AppKey: r.AppKey, RequestKey: r.Key, Seq: j.counters.Event, IndexRange: indexes})
	}
}

var containerEvents = func() map[model.ContainerState]string {
	events := map[model.ContainerState]string{}
	for _, state := range model.ContainerStates {
		events[state] = "container_" + string(state)
	}
	return events
}()

func (j *journal) recordContainer(c *container) {
	mark(&j.containers, &c.changed, c)
	c.Seq = j.emitAbout(c, containerEvents[c.State])
	c.node.lastEvent = c.Seq
}

// recordSignals returns the number of its event. The container's Seq stays, since no view shows its signals.
func (j *journal) recordSignals(c *container, event string) int64 {
	mark(&j.containers, &c.changed, c)
	c.node.lastEvent = j.emitAbout(c, event)
	return c.node.lastEvent
}

func (j *journal) recordReservation(n *node, r *request, event string) {
	mark(&j.reservations, &n.reservationChanged, n)
	j.emitAboutRequest(r, event).NodeID = n.ID
}

// recordQueue notes that a queue was made on demand, or removed. The two cancel each other out.
func (j *journal) recordQueue(path string, created bool) {
	into, from, event := &j.next.CreatedQueues, &j.next.RemovedQueues, "queue_created"
	if !created {
		into, from, event = from, into, "queue_removed"
	}
	if slices.Contains(*from, path) {
		*from = without(*from, path)
	} else {
		*into = append(*into, path)
	}
	j.emit(event).Queue = path
}

func (j *journal) recordSettings(version model.SettingsVersion) {
	j.next.Settings = append(j.next.Settings, version)
	j.settingsSeq = j.emit("config_changed").Seq
}

// take returns the changes, and begins to collect the next.
func (j *journal) take() *model.Changes {
	changes := j.next
	changes.Counters = j.counters
	j.next = model.Changes{Before: j.counters, Events: j.takenEvents}
	clear(j.usage)

	drain(&j.seqs, func(n *node) {
		n.seqChanged = false
		if !n.changed {
			changes.NodeSeqs = append(changes.NodeSeqs, model.NodeSeq{Key: n.Key, Seq: n.Seq})
		}
	})
	drain(&j.nodes, func(n *node) {
		n.changed = false
		if !n.deleted {
			changes.Nodes = append(changes.Nodes, n.Node)
		}
	})
	drain(&j.reservations, func(n *node) {
		if n.reservation != nil {
			changes.Reservations = append(changes.Reservations, n.reservation.record())
		} else if n.reservationStored {
			changes.ClearedReservations = append(changes.ClearedReservations, n.Key)
		}
		n.reservationChanged, n.reservationStored = false, n.reservation != nil
	})
	changes.Apps = slices.Grow(changes.Apps, len(j.apps))
	drain(&j.apps, func(a *app) {
		a.changed = false
		changes.Apps = append(changes.Apps, a.App)
	})
	changes.Requests = slices.Grow(changes.Requests, len(j.requests))
	drain(&j.requests, func(r *request) {
		changes.Requests = append(changes.Requests, r.Request)
		r.changed, r.SpecChanged = false, false
	})
	changes.Containers = slices.Grow(j.takenContainers, len(j.containers))
	drain(&j.containers, func(c *container) {
		c.changed = false
		changes.Containers = append(changes.Containers, c.Container)
	})
	drain(&j.users, func(h *userHistory) {
		h.changed = false
		if !h.forgotten {
			changes.UserHistories = append(changes.UserHistories, h.record())
		}
	})
	drain(&j.retired, func(a *app) { changes.RetiredApps = append(changes.RetiredApps, a.Key) })
	j.takenEvents, j.takenContainers = emptied(changes.Events), emptied(changes.Containers)
	return &changes
}

// emptied returns an empty list that has the memory of the given one, unless that is too much to keep.
func emptied[T any](list []T) []T {
	if cap(list) > maxReused {
		return nil
	}
	return list[:0]
}
