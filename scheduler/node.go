package scheduler

import (
	"example.com/bobbin/scheduler/heartbeat"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

type node struct {
	model.Node
	pool *pool
	rack *rack
	// open says that the node may be given work, and counted that its free room is in the pool's.
	open, counted bool

	capacity  resource.Vector
	allocated resource.Vector
	// free is what nothing runs on, and room what is also kept for nobody. A node that has shrunk
	// below what it runs has none of either.
	free resource.Vector
	room resource.Vector
	// masters and leaving are parts of allocated: what masters hold, and what is being stopped or
	// has been chosen for preemption.
	masters resource.Vector
	leaving resource.Vector
	claimed resource.Vector

	containers []*container
	// awaited counts the containers that are assigned or stopping, which is to say in its orders.
	awaited     int
	reservation *reservation
	claims      []*claim
	gangSlots   int64
	inPool      treeEntry
	inRack      treeEntry
	// barren remembers buckets in which, at the given version, every request refuses this node.
	barren map[*bucket]int64

	utilization   model.Utilization
	terms         [loadKinds]heartbeat.Term
	lastHeartbeat model.Time
	intervalMS    int64
	reports       int64
	window        window
	waiting       bool
	alarm         alarm

	lastEvent                             int64
	changed, deleted                      bool
	reservationChanged, reservationStored bool
}

func nodeKeyBefore(a, b *node) bool { return a.Key < b.Key }

func (s *Scheduler) addNode(record model.Node) *node {
	n := &node{Node: record, intervalMS: s.settings.Heartbeat.IntervalMS}
	n.alarm.ring = func() { s.applyNodeTimeouts(n) }
	s.nodes[n.ID] = n
	s.nodesByKey.Set(n)
	return n
}

func (s *Scheduler) findNode(id string) (*node, error) {
	if n := s.nodes[id]; n != nil {
		return n, nil
	}
	return nil, model.Missing("node", id)
}

// impliedState is the state of a node that is not lost.
func (n *node) impliedState() model.NodeState {
	switch {
	case n.Drain != nil && len(n.containers) > 0:
		return model.NodeDraining
	case n.Drain != nil:
		return model.NodeDrained
	case n.Unhealthy:
		return model.NodeUnhealthy
	default:
		return model.NodeRunning
	}
}

func (n *node) running() bool { return n.State == model.NodeRunning }

// lasting is the room that the node can come to have while its masters run.
func (n *node) lasting() resource.Vector { return n.capacity.Minus(n.masters) }

// unclaimed is the free room that preemption has not freed for anybody.
func (n *node) unclaimed() resource.Vector { return n.free.Minus(n.claimed) }

func (n *node) sumContainers() (allocated, masters, leaving resource.Vector) {
	for _, c := range n.containers {
		size := &c.request.size
		allocated.Add(size, 1)
		if c.request.master {
			masters.Add(size, 1)
		}
		if c.leaving {
			leaving.Add(size, 1)
		}
	}
	return allocated, masters, leaving
}

// join counts a node in the totals of its pool and rack, and leave takes it out again. Whatever
// those totals depend on changes only between the two.
func (s *Scheduler) join(n *node) {
	n.capacity = s.names.Vector(n.Resources)
	n.pool = s.pool(n.Partition)
	n.open = n.running() && !n.AwaitingReport && len(n.Strays) == 0
	n.pool.addNode(n)
	s.nodeStates[n.State]++
	s.refresh(n)
	s.measure(n)
	s.roomAppeared(n)
}

func (s *Scheduler) leave(n *node) {
	n.open = false
	s.refresh(n)
	n.pool.removeNode(n)
	s.nodeStates[n.State]--
}

// alter applies a change to a node's record, and everything that follows from it.
func (s *Scheduler) alter(n *node, event string, change func()) {
	oldPool, oldRack, oldCapacity, wasRunning := n.pool, n.rack, n.capacity, n.running()
	s.leave(n)
	change()
	if n.State != model.NodeLost {
		n.State = n.impliedState()
	}
	if !n.deleted {
		s.join(n)
	} else {
		s.measure(n)
	}
	s.recordNode(n, event)
	if !n.running() || n.pool != oldPool {
		s.dropKeptOn(n)
	}
	if wasRunning != n.running() || n.rack != oldRack || n.capacity != oldCapacity || n.deleted {
		s.placesChanged(n, oldRack)
	}
	s.keptStale = true
	s.forgetIfUnused(oldPool, oldRack)
}

// restate moves a node to the state that its record implies.
func (s *Scheduler) restate(n *node) {
	if state := n.impliedState(); n.State != model.NodeLost && state != n.State {
		s.alter(n, "node_"+string(state), func() {})
	}
}

// refresh derives a node's room, after a change to what it runs or keeps.
func (s *Scheduler) refresh(n *node) {
	p := n.pool
	if n.counted {
		p.available.Add(&n.free, -1)
	}
	n.free = n.capacity.Minus(n.allocated)
	if !n.allocated.FitsIn(&n.capacity) {
		for i := range n.free {
			n.free[i] = min(n.free[i], 0)
		}
	}
	n.room = n.unclaimed()
	if n.reservation != nil {
		n.room.Add(&n.reservation.request.size, -1)
		n.reservation.startKnown = false
	}
	if n.counted = n.open; n.counted {
		p.available.Add(&n.free, 1)
	}
	p.version++
	p.tree.touch(&n.inPool)
	n.rack.tree.touch(&n.inRack)
	if p.gang != nil {
		p.gang.recount(n)
	}
}

// applyNodeTimeouts rings for a node's expiry, drain, launches, runtime limits and next offer.
func (s *Scheduler) applyNodeTimeouts(n *node) {
	if n.State == model.NodeLost {
		return
	}
	settings := &s.settings.Heartbeat
	if s.due(&n.alarm, s.timeout(max(n.lastHeartbeat, n.RegisteredAt), settings.NodeExpiryMS)) {
		s.alter(n, "node_lost", func() { n.State, n.AwaitingReport, n.Strays = model.NodeLost, true, nil })
		s.abandon(n, model.ReasonNodeLost)
		return
	}
	drainDue := n.Drain != nil && n.Drain.Deadline != 0 && s.due(&n.alarm, n.Drain.Deadline)
	for _, c := range byKey(n.containers) {
		switch {
		case c.State == model.ContainerStopping:
		case c.State == model.ContainerAssigned && s.due(&n.alarm, s.timeout(c.AssignedAt, settings.LaunchTimeoutMS)):
			s.end(c, model.ContainerLost, model.ReasonLaunchTimeout)
		case c.deadline != 0 && s.due(&n.alarm, c.deadline):
			s.stop(c, model.ContainerFailed, model.ReasonTimeout)
		case drainDue:
			s.stop(c, model.ContainerPreempted, model.ReasonDrained)
		}
	}
	if n.waiting && !s.global && n.pool.root.ready > 0 && s.due(&n.alarm, n.window.until) {
		n.pool.unoffered.Set(n)
	}
}

// abandon ends the containers of a node that is gone.
func (s *Scheduler) abandon(n *node, reason string) {
	for _, c := range byKey(n.containers) {
		s.end(c, model.ContainerLost, reason)
	}
	n.utilization = model.Utilization{}
	s.measure(n)
	s.wake(n)
}
