package scheduler

import "example.com/bobbin/scheduler/resource"

// headroom is what the queue's maximum leaves for a request that holds no reservation, during the
// given walk. Claims are not charged to the root, whose room the nodes keep for them.
func (sh *share) headroom(walk int64) resource.Vector {
	room := sh.maximum.Minus(sh.used())
	if sh.parent != nil && sh.count[claimed] > 0 {
		room.Add(&sh.amount[claimed], -1)
	}
	if sh.heldIn == walk && walk != 0 {
		room.Add(&sh.held, -1)
	}
	return room
}

// belowMaximum reports whether the queue has any headroom in each resource that size uses.
func (sh *share) belowMaximum(size *resource.Vector, walk int64) bool {
	room := sh.headroom(walk)
	for i := range size {
		if size[i] > 0 && room[i] <= 0 {
			return false
		}
	}
	return true
}

// full returns the lowest queue whose maximum has no room for an amount of this shape, or nil. No
// reservation counts against a holder or an awaited master, nor does the one that the amount would
// run under.
func (shape *shape) full(amount *resource.Vector, under *reservation, walk int64) *share {
	for sh := shape.leaf; sh != nil; sh = sh.parent {
		var room resource.Vector
		switch {
		case shape.holder:
			room = sh.maximum.Minus(sh.amount[allocated])
		case shape.awaited:
			room = sh.headroom(0).Plus(sh.amount[reserved])
		default:
			if room = sh.headroom(walk); under != nil && under.request.app.queue.within(sh.queue) {
				room.Add(&under.request.size, 1)
			}
		}
		if !amount.FitsIn(&room) {
			return sh
		}
	}
	return nil
}

// outOfReach returns the lowest queue whose maximum, less what masters hold, cannot hold amount.
// A master ends only after its app's other work, so waiting for its room could deadlock.
func (leaf *share) outOfReach(amount *resource.Vector) *share {
	for sh := leaf; sh != nil; sh = sh.parent {
		if room := sh.maximum.Minus(sh.masters); !amount.FitsIn(&room) {
			return sh
		}
	}
	return nil
}

// mayHold reports whether a request for amount may reserve room or hold back other work.
func (leaf *share) mayHold(amount *resource.Vector) bool {
	return leaf.queue.reserves && leaf.outOfReach(amount) == nil
}

// overMasterLimit returns a resource in which one more container of this shape would pass its leaf's
// limit on masters, or −1. The first master is always admitted, and so is an awaited one.
func (shape *shape) overMasterLimit(countKept bool) int {
	if !shape.master || shape.awaited {
		return -1
	}
	leaf, size, masters := shape.leaf, shape.size, shape.leaf.masters
	if countKept {
		masters.Add(&leaf.mastersKept, 1)
	}
	if masters == (resource.Vector{}) {
		return -1
	}
	for i := range size {
		if limit := leaf.masterLimit(i); size[i] > 0 && limit >= 0 && float64(masters[i]+size[i]) > limit+tolerance {
			return i
		}
	}
	return -1
}

// masterLimit is −1 for a resource that the leaf's guarantee leaves out while it names others.
func (leaf *share) masterLimit(i int) float64 {
	if leaf.guaranteed[i] == 0 && leaf.guaranteedShare > 0 {
		return -1
	}
	return leaf.guaranteed[i] * leaf.queue.MaxMasterPercent / 100
}

// admitted reports whether the limits on masters and on running apps let this shape start.
func (shape *shape) admitted() bool {
	return (!shape.unstarted || shape.leaf.queue.atRunningLimit() == nil) &&
		(!shape.master || shape.overMasterLimit(!shape.holder) < 0)
}
