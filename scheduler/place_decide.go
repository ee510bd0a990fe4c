package scheduler

// An offer is room that is put before the queues: one node's, or in global mode a whole partition's.
// Its methods turn verdicts into actions.
type offer struct {
	partition *partition
	node      *node
	// serial numbers the offers of nodes.
	serial int64
	// yielded marks the offer of a node that a request yields in global mode. It is open only to requests
	// that can start there at once, and that are filed at the proximity yieldedTo.
	yielded   bool
	yieldedTo proximity
	// yieldsTooCostly is set once such an offer has taken a long search. Nothing more is then yielded.
	yieldsTooCostly bool
	// localOnly is set once the node has reached its off-switch limit.
	localOnly bool
	// overLimit is set for a leaf's second round, in which only the cap on users holds.
	overLimit bool
	// backfillOnly is set while a leaf chooses among the gangs that may start behind a waiting one.
	backfillOnly bool
	// passedUser notes that the first round has passed over a user whom the second would admit.
	passedUser bool
	// visits counts the buckets, lists and requests that its walks have looked at.
	visits int
	sweep  sweep
}

// mayBeginWaits is false once the command has refiled its fill. The requests that have yet to decline
// an offer then do so at a later one.
func (o *offer) mayBeginWaits() bool { return o.partition.index.filingsLeft > 0 }

// admits reports whether the user's limits leave the offer open to its requests of a shape. It is
// asked once for all of a user's requests in a bucket, so decide does not ask again.
func (o *offer) admits(u *partitionUser, s *shape) bool {
	if s.exempt&(userLimits|userAppsLimit) == userLimits|userAppsLimit {
		return true
	}
	q := question{shape: *s, user: u, waived: s.exempt}
	if q.byUserApps().cause != none {
		return false
	}
	n := o.node
	if s.gangSize > 0 {
		// A gang's members go to any nodes, so the offered one says nothing about it.
		n = nil
	}
	why := q.byUser(n).cause
	o.passedUser = o.passedUser || why == userShare
	return why == none || why == userShare && o.overLimit
}

// decide says what the offer does for a request whose turn it is, whose user it admits, and whose
// locality wait lets it consider the offer at the given proximity.
func (o *offer) decide(r *request, near proximity) candidate {
	if r.namesMany() && !r.namesAt(near, o.node) {
		return candidate{cause: nodeNotNamed}
	}
	var q question
	q.ask(r, rightNow)
	q.waived |= userLimits
	if near == undecided {
		// A request that insists on its nodes and racks declines other nodes too, or it would never
		// come to take its racks.
		q.waived |= nodeNotNamed
	}
	c := o.decideQuestion(&q)
	switch {
	case o.yielded && c.action != placeOne, o.backfillOnly && (c.action != placeGang || !q.heeds(gangAhead)):
		c.action = pass
	case near == undecided && c.action == placeOne && o.mayBeginWaits():
		c.action = beginWait
	case near == undecided, c.action == reserveNode && q.holder && !r.userMayReserveMore():
		c.action = pass
	}
	c.request = r
	return c
}

// mayPlaceClass is false only if decide would pass every request of a shape.
func (o *offer) mayPlaceClass(s *shape, behindGang bool) bool {
	q := s.question(behindGang)
	return o.decideQuestion(&q).action != pass
}

// mayBeDeclinedBy is false only if the offer would begin the wait of none of a class's requests.
func (o *offer) mayBeDeclinedBy(c *class) bool {
	q := c.question(false)
	return q.allows(o.node)
}

func (o *offer) decideQuestion(q *question) candidate {
	switch {
	case o.node != nil && q.gangSize == 0:
		return o.decideOnNode(q, o.node)
	case q.heeds(admissionLimits) && !q.about(admissionLimits).allows(nil):
		return candidate{}
	case q.gangSize > 0:
		return o.decideGang(q)
	default:
		return o.decideAnywhere(q)
	}
}

// decideOnNode places a container that may start on n. One that lacks room on the node may reserve
// it, and one that lacks room under a queue's maximum may hold back later work in that queue.
func (o *offer) decideOnNode(q *question, n *node) candidate {
	v := q.verdict(n)
	switch {
	case v.cause == none:
		return candidate{action: placeOne, node: n}
	case v.cause&lackOfRoom != 0 && q.suitsReservation(n) && o.mayReserve(q):
		return candidate{action: reserveNode, node: n}
	case v.cause == queueMaximum && v.queue.heldBack == nil && q.size.FitsIn(&n.room) && !o.overLimit && q.mayKeepRoom():
		return candidate{action: holdBack}
	default:
		return candidate{cause: v.cause}
	}
}

// suitsReservation reports whether n could come to have room for the request, and is not kept for
// another request or for a gang that is ahead of it.
func (q *question) suitsReservation(n *node) bool {
	return n.couldReserve(q.size) && (!q.heeds(gangAhead) || !n.partition.kept.gang.couldUse(n))
}

// mayReserve reports whether the request may make one more reservation, on whichever node.
func (o *offer) mayReserve(q *question) bool {
	if !q.canReserve || o.overLimit || !q.mayKeepRoom() {
		return false
	}
	for pq := q.leaf; pq != nil; pq = pq.parent {
		if !pq.belowMaximum(q.size) {
			return false
		}
	}
	return true
}

// userMayReserveMore counts the request's own reservations against its user, as placing does not.
func (r *request) userMayReserveMore() bool {
	q := r.question(rightNow)
	q.holder = false
	return q.about(userLimits).allows(nil)
}
