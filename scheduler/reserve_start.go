package scheduler

import (
	"slices"

	"example.com/bobbin/scheduler/model"
)

// startableOn returns a request for which n has been keeping room that is now enough. Such a request
// goes before any walk. The flags say whether a reservation, and a claim, must be local to be met.
func startableOn(n *node, localReservation, localClaim bool) candidate {
	canStart := func(r *request, mustBeLocal bool) bool {
		// The verdict would say the same, at more cost, for the many nodes that are still full.
		if !r.size.FitsIn(&n.free) {
			return false
		}
		q := r.question(inKeptRoom)
		return q.allows(n) && (!mustBeLocal || r.localityOn(n) != model.OffSwitch)
	}
	for _, cl := range n.claims {
		r := cl.request
		if !r.Spec.Gang && canStart(r, localClaim) {
			return candidate{action: placeOne, request: r, node: n}
		}
		if nodes := r.claimedForGang(); nodes != nil {
			r.chosenNodes = nodes
			return candidate{action: placeGang, request: r}
		}
	}
	if res := n.reservation; res != nil && canStart(res.request, localReservation) {
		return candidate{action: placeOne, request: res.request, node: n}
	}
	return candidate{}
}

// startableAnywhere is startableOn for the whole partition, in global mode. A node stays on the list
// to check while only a limit keeps its request from starting, since a limit can lift without any
// change to the node.
func (k *keptRoom) startableAnywhere() (found candidate) {
	toCheck := k.partition.stale.reservationsToCheck
	var short []*node
	toCheck.Scan(func(n *node) bool {
		fits := func(cl *claim) bool { return cl.request.size.FitsIn(&n.free) }
		if n.schedulable && (n.reservation != nil && n.reservation.request.size.FitsIn(&n.free) || slices.ContainsFunc(n.claims, fits)) {
			found = startableOn(n, false, false)
		} else {
			short = append(short, n)
		}
		return found.action == pass
	})
	for _, n := range short {
		toCheck.Delete(n)
	}
	return found
}

// canStartInKeptRoom reports whether any room that is kept for r has become enough.
func (r *request) canStartInKeptRoom() bool {
	if r.Spec.Gang {
		return r.claimedForGang() != nil
	}
	q := r.question(inKeptRoom)
	return slices.ContainsFunc(r.claims, func(cl *claim) bool { return q.allows(cl.node) }) ||
		slices.ContainsFunc(r.reservations, func(res *reservation) bool { return q.allows(res.node) })
}

// claimedForGang returns a node for each member of a gang that can start in its claims, or nil.
func (r *request) claimedForGang() (nodes []*node) {
	if !r.Spec.Gang || r.claimed != r.ready || r.isRestartingGang() {
		return nil
	}
	q := r.question(inKeptRoom)
	for _, cl := range r.claims {
		if q.refusal(cl.node) != none || r.size.CountIn(&cl.node.free) < cl.count {
			return nil
		}
	}
	if !q.allows(nil) {
		return nil
	}
	for _, cl := range r.claims {
		for range cl.count {
			nodes = append(nodes, cl.node)
		}
	}
	return nodes
}
