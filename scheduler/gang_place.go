package scheduler

import "example.com/bobbin/scheduler/resource"

// A gangFailure is the state of a partition in which no nodes were found for a gang.
type gangFailure struct {
	roomVersion int64
	behindGang  bool
}

// decideGang places a gang whole, or gives it the partition's reservation if no earlier gang has that.
func (o *offer) decideGang(q *question) candidate {
	r, kept, behindGang := q.request, &o.partition.kept, q.heeds(gangAhead)
	mayReserve := !behindGang && !o.overLimit && (kept.gang == nil || !kept.gang.comesBefore(q.leaf))
	if r == nil {
		if mayReserve && q.mayKeepRoom() || q.allows(nil) && q.pick(freeRoom, q.about(nodeRefusals|gangAhead).allows) != nil {
			return candidate{action: placeGang}
		}
		return candidate{}
	}
	if !r.possible() {
		return candidate{}
	}
	holds := kept.holdsGangReservation(r)
	failure := gangFailure{o.partition.stale.roomVersion, behindGang}
	if r.gangFailure != failure && !r.isRestartingGang() && q.allows(nil) && (!holds || kept.gang.slots.members >= r.Count) {
		if nodes := q.nodesForGang(); nodes != nil {
			r.chosenNodes = nodes
			return candidate{action: placeGang}
		}
		r.gangFailure = failure
	}
	switch {
	case !mayReserve:
	case holds:
		if nodes := kept.reservationsInGangsWay(); nodes != nil {
			r.chosenNodes = nodes
			return candidate{action: displace}
		}
	case r.mayHoldGangReservation():
		return candidate{action: reserveForGang}
	}
	return candidate{}
}

// reservationsInGangsWay returns the nodes of the reservations that would move elsewhere but for the
// waiting gang, if the gang would start but for them. Otherwise each would wait for the other.
func (k *keptRoom) reservationsInGangsWay() (nodes []*node) {
	g, p := k.gang, k.partition
	r, amount := g.request, g.amount()
	if k.reservedNodes.Len() == 0 || r.isRestartingGang() || !amount.FitsIn(&p.available) {
		return nil
	}
	slots := g.slots.members
	k.reservedNodes.Scan(func(n *node) bool {
		later := n.reservation.request.question(rightNow)
		if later.heeds(gangAhead) && later.pick(freeRoom, later.about(nodeRefusals).allows) != nil {
			room := n.room.Plus(*later.size)
			nodes, slots = append(nodes, n), slots+g.slotsOn(n, &room)-n.gangSlots.members
		}
		return true
	})
	if slots < r.Count {
		return nil
	}
	for pq := r.owner.leaf; pq != nil; pq = pq.parent {
		room := resource.Each(pq.headroomForLaterWork)
		for _, n := range nodes {
			if later := n.reservation; later.request.app.queue.within(pq.queue) {
				room.Add(later.keptUnder(pq), 1)
			}
		}
		if !amount.FitsIn(&room) {
			return nil
		}
	}
	return nodes
}

// A gangPlan collects a node for each member of a gang.
type gangPlan struct {
	// question is a copy, so that those of single containers can stay on the stack.
	question question
	nodes    []*node
	taken    map[*node]int64
	// slotsTaken is what the members so far cost the gang that is ahead of this one.
	slotsTaken gangSlots
}

// nodesForGang returns a node for each member, or nil. Within each tier of locality it deals the
// members out one to a node, round after round. With pack it fills each node in turn.
func (q *question) nodesForGang() []*node {
	plan := gangPlan{question: *q, taken: map[*node]int64{}}
	for _, tier := range [...]proximity{onNode, onRack, anyNode} {
		var round []*node
		q.scanTier(tier, func(n *node) bool {
			if plan.add(n) {
				round = append(round, n)
				for n.partition.tree.pack && plan.add(n) {
					continue
				}
			}
			return plan.complete()
		})
		for len(round) > 0 && !plan.complete() {
			again := round[:0]
			for _, n := range round {
				if plan.add(n) {
					again = append(again, n)
				}
			}
			round = again
		}
		if plan.complete() {
			return plan.nodes
		}
	}
	return nil
}

func (plan *gangPlan) complete() bool { return int64(len(plan.nodes)) == plan.question.gangSize }

// add puts one more member on n, and reports whether that was possible.
func (plan *gangPlan) add(n *node) bool {
	q := &plan.question
	if plan.complete() || q.refusal(n) != none || plan.taken[n] >= q.request.slotsIn(&n.room) {
		return false
	}
	if q.heeds(gangAhead) && !n.partition.kept.gang.allowsOn(n, &q.shape, plan.taken[n], &plan.slotsTaken) {
		return false
	}
	plan.taken[n]++
	plan.nodes = append(plan.nodes, n)
	return true
}
