package scheduler

import (
	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
)

// A placer puts offers of room before the queues, and carries out what comes of them.
type placer struct {
	settings   *config.Settings
	budgets    *budgets
	clock      *clock
	journal    *journal
	loads      *loads
	queues     *queueTable
	containers *containerTable
	apps       *appTable
	// bestIn finds a leaf's next candidate. Tests swap in a scan of every request.
	bestIn func(*partitionQueue, *offer) candidate

	// placed, visits and filings are what the running command has spent of its budgets.
	placed, visits, filings int
	sweeps                  int64
	// offer is the offer under way, and holdingBack lists the queues whose heldBack its walk has set.
	offer       offer
	holdingBack []*partitionQueue
}

// An action is what becomes of a request whose turn it is.
type action uint8

const (
	pass action = iota
	placeOne
	placeGang
	// displace ends the reservations on the request's chosenNodes, and then places its gang.
	displace
	reserveNode
	reserveForGang
	// The rest only change what the search sees, and the walk goes on.
	holdBack
	beginWait
	suspend
)

// A candidate is a request with what an offer would do for it. It passes through every level of a search, and
// a fifth field would make Go copy it through memory at each, which slows placing by a tenth. So a gang's
// nodes are in request.chosenNodes.
type candidate struct {
	action action
	// cause is why a request on one node is passed over.
	cause   cause
	request *request
	node    *node
}

// beginCommand gives the placer its full budgets.
func (pl *placer) beginCommand() { pl.placed, pl.visits, pl.filings = 0, 0, 0 }

func (pl *placer) withinBudget() bool {
	return pl.placed < pl.budgets.placements && pl.visits < pl.budgets.visits
}

// walk goes down the queue tree, and returns the first thing to do with the offer.
func (pl *placer) walk(o *offer) candidate {
	x, visits := &o.partition.index, o.visits
	x.filingsLeft = pl.budgets.filings - pl.filings
	x.promoteOvertaken()
	found := pl.walkOnce(o)
	if found.action == pass && o.sweep.skipped {
		pl.beginSweep(o)
		found = pl.walkOnce(o)
	}
	if found.action != placeOne && found.action != reserveNode {
		// What has waited behind a gang may have its turn now.
		pl.beginSweep(o)
	}
	pl.visits += o.visits - visits
	pl.filings = pl.budgets.filings - x.filingsLeft
	return found
}

func (pl *placer) walkOnce(o *offer) candidate {
	defer drain(&pl.holdingBack, func(pq *partitionQueue) { pq.heldBack = nil })
	return pl.walkBelow(o.partition.root, o)
}

func (pl *placer) walkBelow(pq *partitionQueue, o *offer) (found candidate) {
	if pq.queue.leaf {
		return pl.walkLeaf(pq, o)
	}
	pq.childrenWithDemand.Scan(func(child *partitionQueue) bool {
		found = pl.walkBelow(child, o)
		return found.action == pass
	})
	return found
}

// walkLeaf has two rounds. The second admits users who are over their share, so that no room is left
// idle for the sake of users who cannot use it.
func (pl *placer) walkLeaf(leaf *partitionQueue, o *offer) candidate {
	x := &o.partition.index
	if len(leaf.waitingSizes) > 0 && o.node != nil {
		x.advanceWaits(leaf, o)
	}
	o.overLimit, o.passedUser = false, false
	for {
		switch best := pl.bestIn(leaf, o); best.action {
		case holdBack:
			pl.holdBackFor(best.request)
		case beginWait:
			x.decline(best.request, o)
		case suspend:
			x.suspend(best.request)
		case placeOne:
			return pl.yieldNode(o, best)
		case pass:
			if o.overLimit || !o.passedUser {
				return best
			}
			o.overLimit = true
		case placeGang:
			return pl.chooseBackfill(leaf, o, best)
		default:
			return best
		}
	}
}

// holdBackFor keeps the room under the maximum that stops r, for the rest of the walk.
func (pl *placer) holdBackFor(r *request) {
	q := r.question(rightNow)
	full := q.byMaximum(nil).queue
	full.heldBack, full.lastHeldBackFor = &r.size, r
	pl.holdingBack = append(pl.holdingBack, full)
}

// chooseBackfill takes the gang whose turn it is. If that would be backfilled in a leaf that goes by
// expected work, it returns the one of all such gangs that is expected to end soonest.
func (pl *placer) chooseBackfill(leaf *partitionQueue, o *offer, first candidate) candidate {
	if !leaf.queue.order.byExpectedWork || !first.request.isBehindGang() {
		return first
	}
	o.backfillOnly = true
	soonest := pl.bestIn(leaf, o)
	o.backfillOnly = false
	if soonest.action == pass {
		return first
	}
	return soonest
}

// carryOut does what a walk has found. It returns the container, if it placed a single one.
func (pl *placer) carryOut(c *candidate) (placed *container) {
	r, p := c.request, c.request.partition()
	switch c.action {
	case reserveNode:
		p.kept.reserve(r, c.node)
		pl.placed++
	case reserveForGang:
		p.kept.reserveForGang(r)
	case displace:
		for _, n := range r.chosenNodes {
			p.kept.unreserve(n.reservation)
		}
		q := r.question(rightNow)
		pl.place(r, q.about(nodeRefusals).nodesForGang())
	case placeGang:
		pl.place(r, r.chosenNodes)
	default:
		placed = pl.place(r, []*node{c.node})
	}
	r.chosenNodes = nil
	pl.apps.settle()
	return placed
}

// place gives the request a container on each of the nodes, and returns the last.
func (pl *placer) place(r *request, nodes []*node) *container {
	p := r.partition()
	if r.app.State == model.AppPending {
		pl.apps.markStarted(r.app)
	}
	p.kept.use(r, nodes[0])
	into := r.reservationToBackfill(nodes[0])
	last := pl.containers.assign(r, nodes...)
	if into != nil {
		into.setBackfilled(append(into.backfilled, last))
	}
	pl.placed += len(nodes)
	p.index.restartWait(r, last.Locality)
	p.index.noteOvertaken(r)
	r.restartYielding(last.Locality)
	return last
}
