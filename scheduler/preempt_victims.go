package scheduler

import (
	"slices"

	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

const (
	// maxElsewhere bounds the containers on other nodes that are weighed to make room under a maximum.
	maxElsewhere = 1024
	// maxBacktracksOnNode bounds the search for victims on one node.
	maxBacktracksOnNode = 64
)

// unit is what goes when c is preempted: its whole gang, or itself.
func (c *container) unit() []*container {
	if c.request.Spec.Gang {
		return c.request.active
	}
	return c.node.containers[c.onNode : c.onNode+1]
}

// choose makes c's unit victims of the round.
func (rd *round) choose(c *container) {
	for _, member := range c.unit() {
		if !member.leaving {
			member.setLeaving(true)
			rd.victims = append(rd.victims, member)
		}
	}
}

// unchoose takes back the choice of a container as a victim, unless it is being stopped.
func (c *container) unchoose() {
	if c.State != model.ContainerStopping {
		c.setLeaving(false)
	}
}

// markUnit supposes that c's unit leaves, or takes that back.
func (rd *round) markUnit(c *container, leaving bool) {
	for _, member := range c.unit() {
		if member.State != model.ContainerStopping {
			member.setLeaving(leaving)
		}
	}
	rd.work += len(c.unit()) - 1
}

// A shortage asks what keeps one more of a request's containers from starting on a node, once all
// that is leaving has left. Victims are tried out by marking them as leaving and asking again.
type shortage struct {
	question
	round *round
	// fitsDue says that the request fits within its leaf's due. guarantor is the lowest of its queues
	// within whose guarantee it fits, or nil. Neither is set after maxReversals.
	fitsDue   bool
	guarantor *partitionQueue

	// The rest is about the node that is being looked at. lacking is what it lacked before any victim.
	node     *node
	lacking  resourceSet
	severity severity
	// besideReservation says that only the node's reservation is in the way. Victims must then make
	// room for both. Where victims are needed anyway, the reservation gives way.
	besideReservation bool
}

func (rd *round) shortageOf(r *request) shortage {
	q := r.question(afterPreemption)
	// A gang's members are claimed one at a time, and mayPreemptFor has weighed the other limits.
	q.gangSize, q.waived = 0, q.waived|admissionLimits|userLimits
	s := shortage{question: q, round: rd}
	if r.reversals.count < maxReversals {
		s.fitsDue, s.guarantor = q.leaf.fitsWithin(rd.dues.of(q.leaf), r), r.guarantor()
	}
	return s
}

func lackingFor(amount *resource.Vector, room resource.Vector) resourceSet {
	return resourcesWhere(func(i int) bool { return amount[i] > 0 && amount[i] > room[i] })
}

func (s *shortage) lackingIn(room resource.Vector) resourceSet { return lackingFor(s.size, room) }

// roomToClaim is n's room after preemption, less a reservation that does not yield to the request.
func (s *shortage) roomToClaim(n *node) resource.Vector {
	room := s.roomOn(n)
	if res := n.reservation; res != nil && res.request != s.request && !res.request.yieldsTo(s.leaf) {
		room.Add(&res.request.size, -1)
	}
	return room
}

// room is what the node that is being looked at has for the request.
func (s *shortage) room() resource.Vector {
	if s.besideReservation {
		return s.roomToClaim(s.node)
	}
	return s.roomOn(s.node)
}

// easedBy reports whether c holds any of what is still short.
func (s *shortage) easedBy(c *container) bool {
	holds := usedBy(&c.request.size)
	if c.node == s.node && holds&s.lackingIn(s.room()) != 0 {
		return true
	}
	full := s.verdict(nil).queue
	return full != nil && c.request.app.queue.within(full.queue) && holds&s.lackingIn(s.allRoomUnder(full)) != 0
}

func (s *shortage) isCandidate(c *container) bool {
	leaf := c.request.owner.leaf
	return c.State.Active() && !c.leaving && leaf != s.leaf && s.round.donors[leaf] != 0
}

// needsNoVictimOn reports whether one more container could start on n once all that is leaving has left.
func (s *shortage) needsNoVictimOn(n *node) bool {
	s.round.work++
	return s.allows(n) && s.lackingIn(s.roomToClaim(n)) == 0
}

// victimsOn returns the least that must be preempted for one more container to start on n. One member
// stands for a whole gang. It leaves nothing marked.
func (s *shortage) victimsOn(n *node) (victims []*container, price cost, ok bool) {
	s.node, s.besideReservation = n, false
	switch why := s.verdict(n).cause; {
	case why&nodeRefusals != 0 || !s.size.FitsIn(&n.capacity):
		return nil, cost{}, false
	case why == none:
		if s.lackingIn(s.roomToClaim(n)) == 0 {
			return nil, cost{level: s.costWithoutVictims()}, true
		}
		s.besideReservation = true
	}
	s.lacking = s.lackingIn(s.room()) | s.lackingUnderMaxima()
	choice := victimChoice{
		shortage: s, maxBacktracks: maxBacktracksOnNode,
		helps:    s.easedBy,
		suffices: func() bool { return s.allows(n) && s.lackingIn(s.room()) == 0 },
	}
	victims = choice.among(s.candidates())
	if victims == nil {
		return nil, cost{}, false
	}
	price.severity = s.severity
	price.addVictims(victims, n.partition)
	return victims, price, true
}

func (s *shortage) lackingUnderMaxima() (lacking resourceSet) {
	amount := s.atOnce()
	for pq := s.leaf.parent; pq.parent != nil; pq = pq.parent {
		lacking |= lackingFor(&amount, s.allRoomUnder(pq))
	}
	return lacking
}

// costWithoutVictims prices a node that needs no further victim.
func (s *shortage) costWithoutVictims() costLevel {
	if s.size.FitsIn(&s.node.room) && !s.isKeptOut(s.node) {
		return alreadyFree
	}
	return beingFreed
}

// isKeptOut reports whether placing would refuse the request n's room for a reason that a claim
// overrides: work that is still leaving, or another leaf's waiting work.
func (s *shortage) isKeptOut(n *node) bool {
	now := s.request.question(rightNow)
	now.gangSize = 0
	if g := n.partition.kept.gang; g != nil && g.request.yieldsTo(s.leaf) && !now.about(gangAhead).allows(n) {
		return true
	}
	for pq := s.leaf; pq != nil; pq = pq.parent {
		room := pq.headroom().Plus(s.leaf.amount[reserved])
		if earlier := pq.lastHeldBackFor; earlier != nil && earlier.ready > 0 && earlier.yieldsTo(s.leaf) {
			room.Add(&earlier.size, -1)
		}
		needed := *s.size
		if pq.parent == nil {
			// The root is not charged for the members that have their claims.
			needed = s.size.Times(s.request.members())
		}
		if !needed.FitsIn(&room) {
			return true
		}
	}
	return false
}

// candidates lists the containers that could be victims, in the order in which they are taken: those
// on the node, and then those elsewhere that would make room under a maximum.
func (s *shortage) candidates() (candidates []*container) {
	n, room := s.node, s.room()
	s.round.work += len(n.containers)
	for _, c := range n.containers {
		if s.isCandidate(c) {
			candidates = append(candidates, c)
			room.Add(&c.request.size, 1)
		}
	}
	if !s.size.FitsIn(&room) {
		return nil
	}
	slices.SortFunc(candidates, compareVictims)
	for pq := s.leaf.parent; pq.parent != nil; pq = pq.parent {
		if s.lackingIn(s.allRoomUnder(pq)) != 0 {
			candidates = append(candidates, s.round.candidatesUnder(pq)...)
		}
	}
	return candidates
}

// candidatesUnder lists containers, on any node, whose end would make room under a queue's maximum.
func (rd *round) candidatesUnder(full *partitionQueue) []*container {
	list, listed := rd.elsewhere[full]
	for len(list) > 0 && (list[0].leaving || !list[0].State.Active()) {
		list = list[1:]
	}
	if !listed {
		full.partition.nodes.Scan(func(n *node) bool {
			rd.work += len(n.containers)
			for _, c := range n.containers {
				if r := c.request; !c.leaving && rd.donors[r.owner.leaf] != 0 && r.app.queue.within(full.queue) {
					list = append(list, c)
				}
			}
			return len(list) < maxElsewhere
		})
		slices.SortFunc(list, compareVictims)
	}
	rd.elsewhere[full] = list
	return list
}
