package scheduler

// judge says what an offer would do for a request whose turn it is, and whose user and locality
// stage let it take the offer at the given nearness.
func (s *Scheduler) judge(r *request, o *offer, near nearness) (c candidate) {
	shape, behind := r.shape(), s.behindGang(r)
	switch {
	case !shape.admitted():
	case r.Spec.Gang:
		c = s.judgeGang(r, o, behind)
	case o.node == nil:
		c = s.judgeAnywhere(r, &shape, o, behind)
	case !r.refuses(o.node):
		c = s.judgeOn(&shape, o, o.node, behind)
	}
	switch {
	case near == undecided && c.action == placeOne:
		c.action = beginWait
	case near == undecided, c.action == reserveNode && shape.holder && !r.belowUserLimit(&shape):
		c.action = pass
	}
	c.request, c.nearness = r, near
	return c
}

// anyHope is false only if judge would pass every request of this shape.
func (s *Scheduler) anyHope(shape *shape, o *offer, behind bool) bool {
	switch {
	case !shape.admitted():
		return false
	case shape.members > 0:
		return s.anyHopeForGang(shape, o, behind)
	case o.node == nil:
		return s.judgeAnywhere(nil, shape, o, behind).action != pass
	default:
		return s.judgeOn(shape, o, o.node, behind).action != pass
	}
}

// belowUserLimit counts all that is reserved for the user.
func (r *request) belowUserLimit(shape *shape) bool {
	used := r.tenancy.user.used()
	standing := r.tenancy.user.standing(shape, &used)
	return !standing.capped && !standing.overShare
}

// judgeOn decides by room and maxima alone. behind says that a gang's reservation comes first.
func (s *Scheduler) judgeOn(shape *shape, o *offer, n *node, behind bool) candidate {
	gang := o.pool.gang
	var under *reservation
	if !shape.size.FitsIn(&n.room) {
		if !s.backfills(shape, n) {
			if s.reservable(shape, n, behind) && s.mayReserve(shape, o) {
				return candidate{action: reserveNode, node: n}
			}
			return candidate{}
		}
		under = n.reservation
	}
	if behind && !s.spares(gang, shape, n) {
		return candidate{}
	}
	switch full := shape.full(shape.size, under, s.walk); {
	case full == nil:
		return candidate{action: placeOne, node: n}
	case under == nil && full.heldIn != s.walk && !o.overLimit && shape.leaf.mayHold(shape.size):
		return candidate{action: holdBack, full: full}
	default:
		return candidate{}
	}
}

// reservable reports whether this node suits a reservation of this shape.
func (s *Scheduler) reservable(shape *shape, n *node, behind bool) bool {
	space := n.space(roomToReserve)
	return shape.size.FitsIn(&space) && (!behind || !n.pool.gang.couldUse(n))
}

// mayReserve reports whether the shape may make one more reservation, on whichever node.
func (s *Scheduler) mayReserve(shape *shape, o *offer) bool {
	if !shape.canReserve || o.overLimit || !shape.leaf.mayHold(shape.size) {
		return false
	}
	for sh := shape.leaf; sh != nil; sh = sh.parent {
		if !sh.belowMaximum(shape.size, s.walk) {
			return false
		}
	}
	return true
}

// judgeAnywhere chooses the node as well, in global mode. Without a request it answers for the shape.
func (s *Scheduler) judgeAnywhere(r *request, shape *shape, o *offer, behind bool) candidate {
	p := o.pool
	accepts := func(n *node) bool { return r == nil || r.accepts(n) }
	roomy := s.pick(r, p, roomNow, shape.size, func(n *node) bool { return accepts(n) && (!behind || s.spares(p.gang, shape, n)) })
	var verdict candidate
	if roomy != nil {
		if verdict = s.judgeOn(shape, o, roomy, behind); verdict.action == placeOne {
			return verdict
		}
	}
	if s.mayBackfill(shape) {
		var backfill candidate
		s.reservedNodes.Scan(func(n *node) bool {
			if n.pool == p && n.open && accepts(n) {
				backfill = s.judgeOn(shape, o, n, behind)
			}
			return backfill.action != placeOne
		})
		if backfill.action == placeOne {
			return backfill
		}
	}
	if verdict.action != pass || roomy != nil && r != nil {
		return verdict
	}
	if s.mayReserve(shape, o) {
		suits := func(n *node) bool {
			return accepts(n) && s.reservable(shape, n, behind) && (r == nil || !shape.size.FitsIn(&n.room))
		}
		if n := s.pick(r, p, roomToReserve, shape.size, suits); n != nil {
			return candidate{action: reserveNode, node: n}
		}
	}
	if r != nil && r.pinned && s.pick(r, p, roomNow, shape.size, accepts) == nil && s.anyHope(shape, o, behind) {
		// Its class would go on being searched for it at every event elsewhere.
		return candidate{action: sleep}
	}
	return candidate{}
}
