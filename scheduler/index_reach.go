package scheduler

import (
	"math"

	"example.com/bobbin/scheduler/resource"
)

// This file rules offers out by sizes and limits alone, before any request is looked at. Each test here may let
// through what a verdict then refuses, and must never stop what a verdict would allow.

// maxSizesScreened bounds the sizes that ofUse goes through. With more, the search is quicker.
const maxSizesScreened = 16

// ofUse rules out, without visiting any queue, the offers that end most heartbeats: those of a node
// that is full or at its off-switch limit. anyReserves says whether any queue makes reservations.
func (x *requestIndex) ofUse(o *offer, anyReserves bool) bool {
	if x.gangs > 0 {
		return true
	}
	if o.localOnly && x.withPreferences == 0 {
		return false
	}
	n := o.node
	suits := func(size *resource.Vector) bool {
		return size.FitsIn(&n.free) || anyReserves && n.couldReserve(size) && x.partition.root.belowMaximum(size)
	}
	if x.lastSize != nil {
		if suited := suits(x.lastSize); suited || len(x.sizes) == 1 {
			return suited
		}
	}
	if len(x.sizes) > maxSizesScreened {
		return true
	}
	for size := range x.sizes {
		if suits(&size) {
			x.lastSize = new(size)
			return true
		}
	}
	return false
}

// A reach bounds the sizes, gangs aside, for which an offer can do anything in one leaf.
type reach struct {
	// start bounds what can be placed or can hold back other work, and reserve what can reserve a node.
	start, reserve resource.Vector
}

func (r *reach) holds(sizes *sizeBound) bool {
	return sizes.mayFitIn(&r.start) || sizes.mayFitIn(&r.reserve)
}

// A sizeBound sums up some sizes, so that most rooms which hold none of them are known at once.
type sizeBound struct {
	// each is their least amount of each resource. That says little about a mix of jobs that need much
	// memory and jobs that need many cores, so dominant is the same over only those sizes that need
	// that resource most.
	each, dominant resource.Vector
}

// boundOf sums up one size. What it needs most is judged against a node's.
func boundOf(size resource.Vector, node *resource.Vector) sizeBound {
	bound, most, highest := sizeBound{each: size}, 0, 0.0
	for i, amount := range size {
		bound.dominant[i] = math.MaxInt64
		if share := float64(amount) / float64(node[i]+1); share > highest {
			most, highest = i, share
		}
	}
	bound.dominant[most] = size[most]
	return bound
}

func (b *sizeBound) lower(other *sizeBound) {
	b.each.Lower(&other.each)
	b.dominant.Lower(&other.dominant)
}

// mayFitIn is false only if none of the sizes fits in room.
func (b *sizeBound) mayFitIn(room *resource.Vector) bool {
	for i, amount := range b.dominant {
		if amount <= room[i] {
			return b.each.FitsIn(room)
		}
	}
	return false
}

func (o *offer) reachIn(leaf *partitionQueue) (r reach) {
	if n := o.node; n != nil {
		r = reach{start: n.free, reserve: n.space(roomToReserve)}
	} else {
		r = reach{start: o.partition.tree.most(freeRoom), reserve: o.partition.tree.most(roomToReserve)}
		r.start.Raise(&o.partition.kept.currentOpenings().mostFree)
	}
	r.start.Lower(&leaf.maximum)
	r.reserve.Lower(&leaf.maximum)
	keepsRoom := leaf.queue.reserves && !o.overLimit
	// A size above a queue's maximum is still of interest while it could hold back work in that queue.
	mayHoldBack := false
	for pq := leaf; pq != nil; pq = pq.parent {
		headroom := resource.Each(pq.headroomForLaterWork)
		mayHoldBack = mayHoldBack || keepsRoom && pq.heldBack == nil && !r.start.FitsIn(&headroom)
		if !mayHoldBack {
			unallocated := pq.maximum.Minus(pq.amount[allocated])
			r.start.Lower(&unallocated)
		}
		for i := range headroom {
			if headroom[i] <= 0 || !keepsRoom {
				r.reserve[i] = 0
			}
		}
	}
	return r
}

// isAheadOf is true only if every request of the leaf with that turn or a later one is behind the gang.
func (g *gangReservation) isAheadOf(leaf *partitionQueue, t *turn) bool {
	r := g.request
	return r.owner.leaf == leaf && t.appKey != r.AppKey && new(turnOf(r, r.owner.orderKey(), anyNode)).before(t)
}

// mayLetStart is false only if no gang behind this one could start, given bounds on their needs and limits.
func (g *gangReservation) mayLetStart(smallest *sizeBound, shortestMS int64) bool {
	p := g.request.partition()
	if !smallest.mayFitIn(&p.available) {
		return false
	}
	endsInTime := g.canBackfill() && shortestMS <= int64(g.start-p.clock.now)
	return endsInTime || !g.known || smallest.mayFitIn(&g.extraRoom[len(g.extraRoom)-1])
}

// limitsStop is true only if a limit on running apps or on their user stops every request in a subtree.
func (o *offer) limitsStop(leaf *partitionQueue, requests *subtree) bool {
	if (runningLimits|userLimits)&^requests.exempt == 0 {
		return false
	}
	// No request is better off than one with a runtime limit that needs all of the largest node, in only
	// the resources that they all use.
	size := *o.partition.largestNode()
	for i, least := range requests.smallest.each {
		if least == 0 {
			size[i] = 0
		}
	}
	best := shape{leaf: leaf, size: &size, runtimeMS: 1, exempt: requests.exempt}
	q := best.question(false)
	return !q.about(runningAppsLimit).allows(nil) || requests.onlyUser != nil && !o.admits(requests.onlyUser, &best)
}
