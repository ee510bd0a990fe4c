package scheduler

import (
	"slices"

	"example.com/bobbin/scheduler/model"
)

// keptRoom owns the room of a partition that is kept for waiting requests. It is kept in three ways:
//
//	reservation      one container's size on one node, for a request whose turn it was
//	claim            room on a node that preemption is freeing for a request
//	gangReservation  the whole partition, as far as the first waiting gang needs it
//
// The first two are taken off the node's room and charged to the request's queues. The fourth way,
// partitionQueue.heldBack, lasts only for one walk and belongs to the placer.
type keptRoom struct {
	partition *partition
	journal   *journal
	deadlines *set[*container]

	reservedNodes *set[*node]
	gang          *gangReservation
	openings      openings
}

type reservation struct {
	request   *request
	node      *node
	createdAt model.Time
	// start caches expectedStart until the node's room changes.
	start      model.Time
	startKnown bool
	// backfilled holds the containers that run in its room.
	backfilled []*container
}

func (res *reservation) record() model.Reservation {
	return model.Reservation{NodeKey: res.node.Key, RequestKey: res.request.Key, CreatedAt: res.createdAt}
}

func (n *node) keepsRoom() bool { return n.reservation != nil || len(n.claims) > 0 }

func (n *node) keepsRoomFor(r *request) bool {
	return n.reservation != nil && n.reservation.request == r || n.claimOf(r) != nil
}

// linkReservation enters a reservation on its node and request, but in no total.
func linkReservation(r *request, n *node, at model.Time) {
	n.reservation = &reservation{request: r, node: n, createdAt: at}
	r.reservations = appendInline(r.inlineReservations[:], r.reservations, n.reservation)
}

// attach counts the reservations of a request that enters the partition.
func (k *keptRoom) attach(r *request) {
	for _, res := range r.reservations {
		k.reservedNodes.Set(res.node)
		k.partition.reservationsInDoubt()
	}
	r.charge(reserved, int64(len(r.reservations)))
}

// detach ends a request's claims. Its reservations stay on their nodes, but are not counted.
func (k *keptRoom) detach(r *request) {
	k.dropClaims(r, 0)
	for _, res := range r.reservations {
		res.setBackfilled(nil)
		k.reservedNodes.Delete(res.node)
	}
	for _, c := range r.active {
		c.leaveReservedRoom()
	}
	r.charge(reserved, -int64(len(r.reservations)))
}

func (k *keptRoom) reserve(r *request, n *node) {
	linkReservation(r, n, k.partition.clock.now)
	k.reservedNodes.Set(n)
	r.charge(reserved, 1)
	n.updateRoom()
	k.partition.index.noteReservation(r)
	k.journal.recordReservation(n, r, "reservation_made")
	k.journal.stats.Reservations++
}

func (k *keptRoom) unreserve(res *reservation) {
	k.release(res)
	k.partition.index.reclassify(res.request)
}

// release is unreserve for a request that is updated next, which files it anew or takes it out of the index.
func (k *keptRoom) release(res *reservation) {
	r, n := res.request, res.node
	res.setBackfilled(nil)
	r.reservations, n.reservation = without(r.reservations, res), nil
	k.reservedNodes.Delete(n)
	r.charge(reserved, -1)
	n.updateRoom()
	n.partition.roomFreed(n)
	k.journal.recordReservation(n, r, "reservation_ended")
}

// trim lets go of what is kept for a request beyond the containers that it has ready, newest first.
func (k *keptRoom) trim(r *request, ready int64) {
	k.dropClaims(r, ready)
	k.dropReservations(r, ready)
}

func (k *keptRoom) dropReservations(r *request, keep int64) {
	for int64(len(r.reservations)) > keep {
		k.unreserve(r.reservations[len(r.reservations)-1])
	}
}

// dropAllOn ends the reservation and the claims on a node.
func (k *keptRoom) dropAllOn(n *node) {
	if n.reservation != nil {
		k.unreserve(n.reservation)
	}
	for _, cl := range slices.Clone(n.claims) {
		k.addToClaim(cl, -cl.count)
	}
}

// use gives up what was kept for the container that r is about to get on n, or for its whole gang.
// If r has no reservation on n, one that it has elsewhere ends.
func (k *keptRoom) use(r *request, n *node) {
	if r.Spec.Gang {
		k.dropClaims(r, 0)
	} else if cl := n.claimOf(r); cl != nil {
		k.addToClaim(cl, -1)
	}
	if n.reservation != nil && n.reservation.request == r {
		k.release(n.reservation)
	} else if len(r.reservations) > 0 {
		k.release(r.reservations[len(r.reservations)-1])
	}
}

// dropInvalidReservations ends those that a change has made impossible to meet.
func (k *keptRoom) dropInvalidReservations() {
	p := k.partition
	if !p.stale.reservations {
		return
	}
	p.stale.reservations = false
	if k.gang == nil && k.reservedNodes.Len() == 0 {
		return
	}
	p.refresh()
	if k.gang != nil && !k.gang.request.mayHoldGangReservation() {
		k.endGangReservation()
	}
	var invalid []*reservation
	k.reservedNodes.Scan(func(n *node) bool {
		if !n.reservation.valid() {
			invalid = append(invalid, n.reservation)
		}
		return true
	})
	for _, res := range invalid {
		k.unreserve(res)
	}
}

// valid reports whether the reservation will be met once enough work has ended.
func (res *reservation) valid() bool {
	q := res.request.question(besideMasters)
	return q.leaf.queue.reserves && q.allows(res.node)
}
