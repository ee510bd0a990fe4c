package scheduler

import (
	"slices"

	"example.com/bobbin/scheduler/resource"
)

// This file owns invalidation. Code that changes the state reports the change by calling one of the
// methods below, and only they know which caches and which work it affects. To add a cache, make it
// follow a version or reset it here, and have Check compare it with a fresh calculation.

// staleness is what has gone out of date in a partition, and what work is due as a result.
type staleness struct {
	// A cache keeps the version that it was computed at, and is true while that is the current one.
	// layoutVersion changes with the nodes and the queues' limits, mastersVersion when a master starts
	// or ends, and roomVersion with the layout, a node's room or a queue's. None is ever 0.
	layoutVersion, mastersVersion, roomVersion int64

	// limits says that guarantees and maxima must be computed again, and ranks lists the queues whose
	// place among their siblings must. refresh does both.
	limits bool
	ranks  []*partitionQueue
	// largest is at least the capacity of any node, in each resource. It is not lowered when a node
	// leaves, and departures counts how often that has happened.
	largest    resource.Vector
	departures int

	// capacity says that the nodes' total may have changed since the userHistories last looked.
	capacity bool

	// reservations says that some reservation may have become impossible to meet. The command ends
	// with a check of them all.
	reservations bool
	// needsPlacement says that global mode may be able to place something, and reservationsToCheck
	// holds the nodes on which kept room may have become enough.
	needsPlacement      bool
	reservationsToCheck *set[*node]
	// needsOffers says that there is new work for the nodes whose heartbeats wait.
	needsOffers bool
	// judgedRequests holds the pending requests whose failureRefusals depend on the nodes and the masters.
	// nodesToWeigh holds the ids of the nodes that have changed under them. The command ends by weighing those.
	judgedRequests *set[*request]
	nodesToWeigh   []string
}

func newStaleness() staleness {
	return staleness{
		layoutVersion: 1, mastersVersion: 1, roomVersion: 1, reservationsToCheck: newSet(nodeKeyBefore),
		judgedRequests: newSet(func(a, b *request) bool { return a.Key < b.Key }),
	}
}

// refresh brings the queues' limits and ranks up to date. They are computed late because thousands of
// nodes may join before anything reads them. Each walk, plan, explanation and view begins with it.
func (p *partition) refresh() {
	if p.stale.limits {
		p.stale.limits = false
		p.root.takeWhole()
		p.index.resetAllLists()
	}
	drain(&p.stale.ranks, (*partitionQueue).rerank)
}

// largestNode returns a size that no node of the partition exceeds in any resource.
func (p *partition) largestNode() *resource.Vector {
	if st := &p.stale; st.departures > p.nodes.Len() {
		st.largest, st.departures = resource.Vector{}, 0
		p.nodes.Scan(func(n *node) bool {
			st.largest.Raise(&n.capacity)
			return true
		})
	}
	return &p.stale.largest
}

// layoutChanged reports a change to the nodes, the queues or the settings.
func (p *partition) layoutChanged() {
	st := &p.stale
	st.layoutVersion++
	st.roomVersion++
	st.limits, st.capacity, st.reservations, st.needsPlacement = true, true, true, true
}

func (p *partition) settingsChanged() {
	p.layoutChanged()
	p.stale.needsOffers = true
}

// nodeJoined reports a node that is new to the partition, or whose record has changed.
func (p *partition) nodeJoined(n *node) {
	n.gangSlots, n.rejectedBuckets = gangSlots{}, nil
	p.stale.largest.Raise(&n.capacity)
	if n.running() {
		p.selectors.matchSelectors(n)
		p.index.countForDormant(n, 1)
	}
	p.whatFitsChanged(n)
	p.layoutChanged()
}

func (p *partition) nodeLeft(n *node) {
	p.stale.departures++
	if n.running() {
		p.index.countForDormant(n, -1)
	}
	p.stale.reservationsToCheck.Delete(n)
	p.whatFitsChanged(n)
	p.layoutChanged()
}

// drainWindowShrank reports that a node refuses more work than before, as its drain comes nearer.
func (p *partition) drainWindowShrank(n *node) {
	p.whatFitsChanged(n)
	p.layoutChanged()
	p.roomChanged(n)
}

// whatFitsChanged reports that a node could come to hold other work than before, as when a master starts on it.
func (p *partition) whatFitsChanged(n *node) {
	if st := &p.stale; st.judgedRequests.Len() > 0 && len(st.nodesToWeigh) <= maxNodesToWeigh && !slices.Contains(st.nodesToWeigh, n.ID) {
		st.nodesToWeigh = append(st.nodesToWeigh, n.ID)
	}
}

// loadChanged reports a change to a node's unallocatedLoad.
func (n *node) loadChanged() {
	if n.schedulable {
		n.touchTrees()
	}
}

func (n *node) touchTrees() {
	n.partition.tree.touch(&n.inPartition)
	n.rack.tree.touch(&n.inRack)
	for _, m := range n.labelGroups {
		if m.entry != nil {
			m.group.tree.touch(m.entry)
		}
	}
}

// roomChanged reports that a node's room has grown or shrunk.
func (p *partition) roomChanged(n *node) {
	p.stale.roomVersion++
	n.touchTrees()
	if n.reservation != nil {
		n.reservation.startKnown = false
	}
	if g := p.kept.gang; g != nil {
		g.recount(n)
	}
}

// roomFreed reports that a node may take work that it could not take before.
func (p *partition) roomFreed(n *node) {
	p.stale.needsPlacement = true
	if !p.global {
		return
	}
	if n.keepsRoom() {
		p.stale.reservationsToCheck.Set(n)
	}
	p.index.resumeRequestsFor(n)
}

// runtimeLimitChanged reports that a container on the node has a new limit, which moves the time that
// others may be backfilled into.
func (p *partition) runtimeLimitChanged(n *node) {
	p.roomChanged(n)
	p.stale.needsPlacement, p.stale.needsOffers = true, true
}

// refusalLifted reports that a request which could not use a node may be able to now, although
// neither its record nor the node's has changed.
func (p *partition) refusalLifted(n *node) { n.rejectedBuckets = nil }

// chargeChanged reports that n containers of a request were added to a ledger, or taken out.
func (p *partition) chargeChanged(r *request, l ledger, n int64) {
	if l == pending {
		return
	}
	p.stale.roomVersion++
	if n < 0 {
		p.stale.needsPlacement = true
	}
	if l == claimed {
		return
	}
	for pq := r.owner.leaf; pq.parent != nil; pq = pq.parent {
		p.rankChanged(pq)
	}
	p.index.usageChanged(r.owner)
	if r.master && l == allocated {
		p.mastersChanged(n)
	}
}

// mastersChanged reports that the partition's queues or nodes hold n more masters. A master whose node
// has moved is charged to one partition and takes room in another, so both are told.
func (p *partition) mastersChanged(n int64) {
	p.stale.mastersVersion++
	p.stale.reservations = p.stale.reservations || n > 0
}

// readyChanged reports that a request has n more containers that wait only for room and their turn.
func (p *partition) readyChanged(r *request, n int64) {
	for pq := r.owner.leaf; pq.parent != nil; pq = pq.parent {
		if pq.listed != (pq.ready > 0) {
			p.rankChanged(pq)
		}
	}
	p.stale.needsPlacement = true
	p.stale.needsOffers = p.stale.needsOffers || n > 0
}

func (p *partition) rankChanged(pq *partitionQueue) { mark(&p.stale.ranks, &pq.rankStale, pq) }

// reordered reports that an app has another place in its leaf, which may be ahead of a waiting gang.
func (a *app) reordered() {
	for _, pa := range a.partitions {
		if p := pa.leaf.partition; pa.queued.Len() > 0 {
			p.index.reorder(pa)
			p.stale.needsPlacement = true
		}
	}
}

// userKeyRose reports that a user's apps may have fallen behind others, which their gang held up until now.
func (t *partitionTable) userKeyRose() {
	for _, p := range t.all {
		p.stale.needsPlacement = true
	}
}

// requestQueued reports a request that has become ready. Its app's order may now put it before the
// app's gang, which would then lose its reservation.
func (p *partition) requestQueued(r *request) {
	r.owner.firstPossibleAt = 0
	if g := p.kept.gang; g != nil && g.request.owner == r.owner {
		p.stale.reservations = true
	}
}

func (p *partition) requestDequeued(r *request) {
	r.owner.firstPossible, r.owner.firstPossibleAt = nil, 0
}

// requestChanged reports a change to a request's count, queue or locality.
func (p *partition) requestChanged(r *request) {
	r.possibleEver, r.possibleWithMasters, r.gangFailure = possibility{}, possibility{}, gangFailure{}
	r.owner.firstPossibleAt = 0
	p.index.resetLists(r.owner)
	if g := p.kept.gang; g != nil && g.request.owner == r.owner {
		p.stale.reservations = true
	}
}

// refusalsChanged reports that a request refuses other nodes than it did, because of failures.
func (p *partition) refusalsChanged(r *request) {
	p.requestChanged(r)
	if r.ready == 0 {
		return
	}
	// Filing it anew makes the nodes forget that its buckets were of no use to them.
	p.index.refile(r, func() { p.index.setSuspended(r, false) })
	if p.kept.holdsGangReservation(r) {
		p.kept.endGangReservation()
	}
	st := &p.stale
	st.reservations = st.reservations || len(r.reservations) > 0
	st.needsPlacement, st.needsOffers = true, true
}

// deadlineChanged reports that a container has entered the set of deadlines, or left it.
func deadlineChanged(c *container, sign int64) {
	if c.request.owner == nil {
		// It is being loaded.
		return
	}
	charged, hosting := c.request.partition(), c.node.partition
	if g := charged.kept.gang; g != nil {
		g.deadlineChanged(c, sign)
	}
	if g := hosting.kept.gang; g != nil && hosting != charged {
		g.deadlineChanged(c, sign)
	}
}

// containersMoved reports that running containers are charged to other queues than before.
func (p *partition) containersMoved() {
	if g := p.kept.gang; g != nil {
		g.layoutVersion = 0
	}
}

// gangReservationChanged reports that the partition's gang reservation was made or has ended.
func (p *partition) gangReservationChanged() {
	p.stale.roomVersion++
	p.stale.needsPlacement = true
	p.stale.needsOffers = p.stale.needsOffers || p.kept.gang == nil
}

// reservationsInDoubt reports a change, other than those above, that may cost a request its right to
// a reservation.
func (p *partition) reservationsInDoubt() { p.stale.reservations = true }

// runningAppsChanged reports that an app has started, ended or moved under a limit on running apps.
// Such a limit holds across partitions.
func (t *partitionTable) runningAppsChanged() {
	for _, p := range t.all {
		st := &p.stale
		st.reservations, st.needsPlacement, st.needsOffers = true, true, true
	}
}
