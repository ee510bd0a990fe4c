package scheduler

import (
	"slices"

	"example.com/bobbin/scheduler/model"
)

// journal remembers what has changed since the last TakeChanges. Records are copied only then, so
// each is written once however often it changed.
type journal struct {
	counters model.Counters
	// open collects what needs no copying later: events, deletions, settings.
	open         model.Changes
	nodes        []*node
	reservations []*node
	apps         []*app
	requests     []*request
	containers   []*container
	retired      []*app
	usage        map[usageKey]int
	settingsSeq  int64
	// usualEvents is how many events the last changes had, as a guess at the next.
	usualEvents int
}

// Seq is the number of the last event. Whatever is read now may be reported once that is committed.
func (s *Scheduler) Seq() int64 { return s.journal.counters.Event }

func (s *Scheduler) emit(event model.Event) int64 {
	j := &s.journal
	if j.open.Events == nil {
		j.open.Events = make([]model.Event, 0, j.usualEvents+j.usualEvents/4)
	}
	j.counters.Event++
	event.Seq, event.At = j.counters.Event, s.now
	j.open.Events = append(j.open.Events, event)
	return event.Seq
}

func (s *Scheduler) recordNode(n *node, event string) {
	mark(&s.journal.nodes, &n.changed, n)
	n.lastEvent = s.emit(model.Event{Type: event, NodeID: n.ID})
}

func (s *Scheduler) recordApp(a *app, event string) {
	mark(&s.journal.apps, &a.changed, a)
	s.emit(model.Event{Type: event, AppID: a.ID, Queue: a.Queue})
}

func (s *Scheduler) saveRequest(r *request) { mark(&s.journal.requests, &r.changed, r) }

func (s *Scheduler) recordRequest(r *request, event string) {
	s.saveRequest(r)
	s.emit(model.Event{Type: event, AppID: r.app.ID, RequestID: r.Spec.ID})
}

var containerEvents = func() map[model.ContainerState]string {
	events := map[model.ContainerState]string{}
	for _, state := range model.ContainerStates {
		events[state] = "container_" + string(state)
	}
	return events
}()

func (s *Scheduler) recordContainer(c *container) {
	mark(&s.journal.containers, &c.changed, c)
	c.Seq = s.emitAbout(c, containerEvents[c.State])
	c.node.lastEvent = c.Seq
}

func (s *Scheduler) emitAbout(c *container, event string) int64 {
	r := c.request
	return s.emit(model.Event{Type: event, NodeID: c.NodeID, AppID: r.app.ID, RequestID: r.Spec.ID, ContainerID: c.ID})
}

func (s *Scheduler) recordReservation(n *node, r *request, event string) {
	mark(&s.journal.reservations, &n.reservationChanged, n)
	s.emit(model.Event{Type: event, NodeID: n.ID, AppID: r.app.ID, RequestID: r.Spec.ID})
}

// recordQueue notes that a queue was made on demand, or removed. The two cancel each other out.
func (s *Scheduler) recordQueue(path string, created bool) {
	into, from, event := &s.journal.open.CreatedQueues, &s.journal.open.RemovedQueues, "queue_created"
	if !created {
		into, from, event = from, into, "queue_removed"
	}
	if slices.Contains(*from, path) {
		*from = without(*from, path)
	} else {
		*into = append(*into, path)
	}
	s.emit(model.Event{Type: event, Queue: path})
}

// TakeChanges returns what has changed since the last call, and forgets the retired apps.
func (s *Scheduler) TakeChanges() *model.Changes {
	j := &s.journal
	changes := j.open
	changes.Counters = j.counters
	j.open = model.Changes{Before: j.counters}
	j.usualEvents = min(len(changes.Events), maxPlacementsPerCommand)
	clear(j.usage)

	drain(&j.nodes, func(n *node) {
		if n.changed = false; !n.deleted {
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
	drain(&j.apps, func(a *app) {
		a.changed = false
		changes.Apps = append(changes.Apps, a.App)
	})
	changes.Requests = slices.Grow(changes.Requests, len(j.requests))
	drain(&j.requests, func(r *request) {
		r.changed = false
		changes.Requests = append(changes.Requests, r.record())
	})
	changes.Containers = slices.Grow(changes.Containers, len(j.containers))
	drain(&j.containers, func(c *container) {
		c.changed = false
		changes.Containers = append(changes.Containers, c.Container)
	})
	drain(&j.retired, func(a *app) {
		delete(s.apps, a.ID)
		changes.RetiredApps = append(changes.RetiredApps, a.Key)
	})
	return &changes
}
