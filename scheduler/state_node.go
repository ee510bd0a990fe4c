package scheduler

import (
	"example.com/bobbin/scheduler/heartbeat"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

type node struct {
	model.Node
	partition *partition
	rack      *rack
	// schedulable says that the node may be given work: it is running, and has reported that it runs
	// nothing unknown.
	schedulable bool
	// drainWindowMS is the longest limit that may start here while a drain is planned.
	drainWindowMS int64

	capacity  resource.Vector
	allocated resource.Vector
	// free is what nothing runs on, and room is the part of it that is also kept for nobody. A node
	// that has shrunk below what it runs has none of either.
	free resource.Vector
	room resource.Vector
	// masters and leaving are parts of allocated: what masters hold, and what is being stopped or
	// has been chosen for preemption.
	masters resource.Vector
	leaving resource.Vector

	containers       []*container
	inlineContainers [4]*container
	// orders counts the containers that the node has yet to start or stop.
	orders int
	backlog
	// mayHaveSignals is false only if none of its containers has a signal pending.
	mayHaveSignals bool

	// These are the room that is kept here. claimed is the sum of the claims, and gangSlots is how
	// many members of the partition's waiting gang the room holds.
	reservation *reservation
	claims      []*claim
	claimed     resource.Vector
	gangSlots   gangSlots

	inPartition, inRack treeEntry
	labelGroups         []membership
	matcherBit          int
	// rejectedBuckets remembers the buckets in which, at the given version, no request may use this node.
	rejectedBuckets map[*bucket]int64

	utilization model.Utilization
	terms       [loadKinds]heartbeat.Term
	// unallocatedLoad is its last reported load less its startedShare at that time, or 0.
	unallocatedLoad float64
	lastHeartbeat   model.Time
	intervalMS      int64
	// reports counts its heartbeats, and waiting says that the last of them waits for orders.
	reports int64
	waiting bool
	window  window
	timer   timer

	// These are the journal's. lastEvent is the last event that concerned the node or its containers.
	lastEvent                             int64
	changed, seqChanged, deleted          bool
	reservationChanged, reservationStored bool
}

func nodeKeyBefore(a, b *node) bool { return a.Key < b.Key }

// nodeAt is a pivot for the sets of nodes.
func nodeAt(key int64) *node { return &node{Node: model.Node{Key: key}} }

func (n *node) running() bool { return n.State == model.NodeRunning }

// impliedState is the state of a node that is not lost.
func (n *node) impliedState() model.NodeState {
	switch {
	case n.drainHasBegun() && len(n.containers) > 0:
		return model.NodeDraining
	case n.drainHasBegun():
		return model.NodeDrained
	case n.Unhealthy:
		return model.NodeUnhealthy
	default:
		return model.NodeRunning
	}
}

// capacityLessMasters is the room that the node can come to have while its masters run.
func (n *node) capacityLessMasters() resource.Vector { return n.capacity.Minus(n.masters) }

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

// updateRoom derives free and room, after a change to what the node runs or keeps.
func (n *node) updateRoom() { n.setSchedulable(n.schedulable) }

func (n *node) setSchedulable(schedulable bool) {
	p, overfull := n.partition, !n.allocated.FitsIn(&n.capacity)
	for i := range p.names {
		free := n.capacity[i] - n.allocated[i]
		if overfull {
			free = min(free, 0)
		}
		if n.schedulable {
			p.available[i] -= n.free[i]
		}
		if schedulable {
			p.available[i] += free
		}
		n.free[i], n.room[i] = free, free-n.claimed[i]
	}
	if n.reservation != nil {
		n.room.Add(&n.reservation.request.size, -1)
	}
	n.schedulable = schedulable
	p.roomChanged(n)
}

// A nodeTable holds the registered nodes, and keeps each in the right partition and rack.
type nodeTable struct {
	journal    *journal
	partitions *partitionTable

	byID   map[string]*node
	byKey  *set[*node]
	states map[model.NodeState]int64
	loads  loads
}

func (t *nodeTable) find(id string) (*node, error) {
	if n := t.byID[id]; n != nil {
		return n, nil
	}
	return nil, model.Missing("node", id)
}

// findLive finds a node that is not lost.
func (t *nodeTable) findLive(id string) (*node, error) {
	n, err := t.find(id)
	if err == nil && n.State == model.NodeLost {
		return nil, model.Errorf(model.Conflict, "node_lost", "node %s was silent for too long and is lost; register it again", id)
	}
	return n, err
}

// join counts a node in the totals of its partition and rack, and leave takes it out again. Whatever
// those totals depend on changes only between the two.
func (t *nodeTable) join(n *node) {
	p := t.partitions.get(n.Partition)
	n.capacity, n.schedulable = p.names.Vector(n.Resources), false
	n.drainWindowMS = n.drainWindowAt(p.clock.now)
	p.addNode(n)
	t.states[n.State]++
	n.setSchedulable(n.running() && !n.AwaitingReport && len(n.Strays) == 0)
	t.loads.measure(n)
	p.roomFreed(n)
}

func (t *nodeTable) leave(n *node) {
	n.setSchedulable(false)
	n.partition.removeNode(n)
	t.states[n.State]--
}

// rejoinAll enters every node in partitions that have just been reset.
func (t *nodeTable) rejoinAll() {
	t.states = map[model.NodeState]int64{}
	t.byKey.Scan(func(n *node) bool {
		n.allocated, n.masters, n.leaving = n.sumContainers()
		n.free, n.room, n.window = resource.Vector{}, resource.Vector{}, window{}
		t.join(n)
		return true
	})
}

// update applies a change to a node's record, with everything that follows from it.
func (t *nodeTable) update(n *node, event string, change func()) {
	oldPartition, oldRack, oldCapacity, wasRunning := n.partition, n.rack, n.capacity, n.running()
	t.leave(n)
	change()
	if n.State != model.NodeLost {
		n.State = n.impliedState()
	}
	if n.deleted {
		t.loads.measure(n)
	} else {
		t.join(n)
	}
	t.journal.recordNode(n, event)
	if !n.running() || n.partition != oldPartition {
		oldPartition.kept.dropAllOn(n)
	}
	if wasRunning != n.running() || n.rack != oldRack || n.capacity != oldCapacity || n.deleted {
		for _, p := range t.partitions.all {
			p.index.relocateRequestsFor(n, oldRack)
		}
	}
	oldPartition.dropRackIfEmpty(oldRack)
	t.partitions.dropIfUnused(oldPartition)
}

// updateState moves a node to the state that its record and its containers imply.
func (t *nodeTable) updateState(n *node) {
	if state := n.impliedState(); n.State != model.NodeLost && state != n.State {
		t.update(n, "node_"+string(state), func() {})
	}
}

// remove deletes a node that runs nothing.
func (t *nodeTable) remove(n *node) {
	t.update(n, "node_deleted", func() {
		n.deleted, n.State = true, model.NodeLost
		delete(t.byID, n.ID)
		t.byKey.Delete(n)
	})
	t.journal.next.DeletedNodes = append(t.journal.next.DeletedNodes, n.Key)
}
