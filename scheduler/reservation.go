package scheduler

import (
	"slices"

	"example.com/bobbin/scheduler/model"
)

type reservation struct {
	request   *request
	node      *node
	createdAt model.Time
	// start caches earliestStart until the node changes.
	start      model.Time
	startKnown bool
}

func (res *reservation) record() model.Reservation {
	return model.Reservation{NodeKey: res.node.Key, RequestKey: res.request.Key, CreatedAt: res.createdAt}
}

// linkReservation enters a reservation in the lists, but in no total.
func (s *Scheduler) linkReservation(r *request, n *node, at model.Time) {
	n.reservation = &reservation{request: r, node: n, createdAt: at}
	r.reservations = append(r.reservations, n.reservation)
	s.reservedNodes.Set(n)
}

// reserve and unreserve leave it to the caller to sync the request.
func (s *Scheduler) reserve(r *request, n *node) {
	s.linkReservation(r, n, s.now)
	r.charge(reserved, 1)
	s.refresh(n)
	s.recordReservation(n, r, "reservation_made")
	s.stats.Reservations++
}

func (s *Scheduler) unreserve(res *reservation) {
	r, n := res.request, res.node
	r.reservations, n.reservation = without(r.reservations, res), nil
	s.reservedNodes.Delete(n)
	r.charge(reserved, -1)
	s.refresh(n)
	s.roomAppeared(n)
	s.recordReservation(n, r, "reservation_ended")
}

func (s *Scheduler) dropReservation(res *reservation) {
	s.unreserve(res)
	s.sync(res.request)
}

// dropKeptOn ends the reservation and the claims on a node.
func (s *Scheduler) dropKeptOn(n *node) {
	if n.reservation != nil {
		s.dropReservation(n.reservation)
	}
	for _, cl := range slices.Clone(n.claims) {
		s.addToClaim(cl, -cl.count)
		s.sync(cl.request)
	}
}

// useKeptRoom gives up what was kept for the container that r is about to get on n. A reservation
// elsewhere moves here.
func (s *Scheduler) useKeptRoom(r *request, n *node) {
	if cl := n.claimOf(r); cl != nil {
		s.addToClaim(cl, -1)
	}
	if n.reservation != nil && n.reservation.request == r {
		s.unreserve(n.reservation)
	} else if len(r.reservations) > 0 {
		s.unreserve(r.reservations[len(r.reservations)-1])
	}
}

// dropHopelessReservations ends those that could not be made now for a lasting reason.
func (s *Scheduler) dropHopelessReservations() {
	for _, p := range s.pools {
		if p.gang != nil {
			if p.prepare(); !s.mayReserveCluster(p.gang.request) {
				p.reserveForGang(nil)
			}
		}
	}
	var hopeless []*reservation
	s.reservedNodes.Scan(func(n *node) bool {
		if n.pool.prepare(); !n.reservation.hopeful() {
			hopeless = append(hopeless, n.reservation)
		}
		return true
	})
	for _, res := range hopeless {
		s.dropReservation(res)
	}
}

func (res *reservation) hopeful() bool {
	r, n := res.request, res.node
	lasting, shape := n.lasting(), r.shape()
	return r.size.FitsIn(&lasting) && r.permits(n) && shape.leaf.mayHold(&r.size) && shape.admitted()
}

// keptFor returns the request for which n has been keeping room that is now enough. The flags say
// whether a reservation, and a claim, must be local to be met.
func (s *Scheduler) keptFor(n *node, localReservation, localClaim bool) candidate {
	canStart := func(r *request, mustBeLocal bool) bool {
		shape, amount := r.shape(), r.atOnce()
		return !r.refuses(n) && shape.admitted() && shape.full(&amount, nil, 0) == nil &&
			(!mustBeLocal || r.localityOn(n) != model.OffSwitch)
	}
	for _, cl := range n.claims {
		if r := cl.request; !r.Spec.Gang && r.size.FitsIn(&n.free) && canStart(r, localClaim) {
			return candidate{action: placeOne, request: r, node: n}
		} else if nodes := r.claimedForGang(); nodes != nil && canStart(r, false) {
			return candidate{action: placeGang, request: r, nodes: nodes}
		}
	}
	if res := n.reservation; res != nil {
		if room := n.unclaimed(); res.request.size.FitsIn(&room) && canStart(res.request, localReservation) {
			return candidate{action: placeOne, request: res.request, node: n}
		}
	}
	return candidate{}
}

// ripeIn is keptFor over a pool, in global mode. A node stays on the list while only a limit, which
// can lift without a change to the node, keeps its request from starting.
func (s *Scheduler) ripeIn(p *pool) (found candidate) {
	var unripe []*node
	p.ripening.Scan(func(n *node) bool {
		fits := func(cl *claim) bool { return cl.request.size.FitsIn(&n.free) }
		if n.open && (n.reservation != nil && n.reservation.request.size.FitsIn(&n.free) || slices.ContainsFunc(n.claims, fits)) {
			found = s.keptFor(n, false, false)
		} else {
			unripe = append(unripe, n)
		}
		return found.action == pass
	})
	for _, n := range unripe {
		p.ripening.Delete(n)
	}
	return found
}
