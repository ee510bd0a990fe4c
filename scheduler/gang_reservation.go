package scheduler

import (
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

// A gangReservation keeps a pool's room for its first waiting gang (EASY backfilling). It is neither
// charged nor stored: after a restart the next walk finds the same gang.
type gangReservation struct {
	request *request
	// slots is how many members the nodes' room holds now.
	slots int64
	forecast
}

// A forecast is the pool at the gang's earliest start, judged by the limits of what is running.
type forecast struct {
	version int64
	// known is false where the start depends on a container with no limit.
	known bool
	start model.Time
	// freed is what will have ended on each node by then.
	freed map[*node]resource.Vector
	// spare is the slots beyond the gang's need then, and spareIn the same under the maximum of
	// each of its queues, from the leaf up.
	spare   int64
	spareIn []resource.Vector
}

// reserveForGang gives the pool's gang reservation to r, or with nil ends it.
func (p *pool) reserveForGang(r *request) {
	p.gang, p.stirred = nil, true
	p.version++
	if r == nil {
		p.arrived = true
		return
	}
	p.gang = &gangReservation{request: r, forecast: forecast{freed: map[*node]resource.Vector{}}}
	p.nodes.Scan(func(n *node) bool {
		n.gangSlots = 0
		p.gang.recount(n)
		return true
	})
}

func (g *gangReservation) slotsOn(n *node, room *resource.Vector) int64 {
	if !n.open || !g.request.permits(n) {
		return 0
	}
	return g.request.slotsIn(room)
}

func (g *gangReservation) recount(n *node) {
	slots := g.slotsOn(n, &n.room)
	g.slots += slots - n.gangSlots
	n.gangSlots = slots
}

// couldUse reports whether n could hold a member if it were empty.
func (g *gangReservation) couldUse(n *node) bool { return g.slotsOn(n, &n.capacity) > 0 }

// behindGang reports whether r is later work than the gang that holds its pool's reservation. Between
// queues that are equally used the gang wins, or it could starve.
func (s *Scheduler) behindGang(r *request) bool {
	g := r.pool().gang
	if g == nil || r.awaitedByWork() {
		return false
	}
	switch own, gang := r.tenancy, g.request.tenancy; {
	case own.leaf != gang.leaf:
		return !own.leaf.ahead(gang.leaf)
	case own != gang:
		return tenancyBefore(gang, own)
	default:
		return requestBefore(g.request, r)
	}
}

// foresee brings the forecast up to date.
func (s *Scheduler) foresee(g *gangReservation) {
	r, p := g.request, g.request.pool()
	if g.version == p.version {
		return
	}
	clear(g.freed)
	g.forecast = forecast{version: p.version, freed: g.freed, spare: g.slots - r.members(), spareIn: g.spareIn[:0]}
	amount := r.atOnce()
	for sh := r.tenancy.leaf; sh != nil; sh = sh.parent {
		g.spareIn = append(g.spareIn, sh.headroom(0).Minus(amount))
	}
	g.known = g.fits()
	s.deadlines.Scan(func(c *container) bool {
		if g.known && c.deadline > g.start {
			return false
		}
		g.start = c.deadline
		g.free(c)
		g.known = g.known || g.fits()
		return true
	})
}

func (g *gangReservation) fits() bool {
	if g.spare < 0 {
		return false
	}
	for i := range g.spareIn {
		for kind, amount := range &g.request.size {
			if amount > 0 && g.spareIn[i][kind] < 0 {
				return false
			}
		}
	}
	return true
}

// free adds the end of a container to the forecast.
func (g *gangReservation) free(c *container) {
	leaf, n, size := g.request.tenancy.leaf, c.node, &c.request.size
	if n.pool == leaf.pool {
		freed := g.freed[n]
		before := n.room.Plus(freed)
		after := before.Plus(*size)
		g.spare += g.slotsOn(n, &after) - g.slotsOn(n, &before)
		g.freed[n] = freed.Plus(*size)
	}
	// A node may have moved to another partition since the container was charged.
	if c.request.pool() == leaf.pool {
		for i, sh := 0, leaf; sh != nil; i, sh = i+1, sh.parent {
			if c.request.app.queue.within(sh.queue) {
				g.spareIn[i].Add(size, 1)
			}
		}
	}
}

// canBackfill reports whether later work may use anything that the gang could.
func (s *Scheduler) canBackfill(g *gangReservation) bool {
	if !s.settings.Reservations.Backfill {
		return false
	}
	s.foresee(g)
	return g.known
}

func (s *Scheduler) endsInTime(g *gangReservation, shape *shape) bool {
	return shape.runtimeMS > 0 && s.now.Add(shape.runtimeMS) <= g.start
}

// costToGang says whether later work of this shape may start on n, beside the given number of its
// like, and how many spare slots that takes.
func (s *Scheduler) costToGang(g *gangReservation, shape *shape, n *node, beside int64) (slots int64, allowed bool) {
	if !s.canBackfill(g) {
		return 0, !g.couldUse(n)
	}
	if s.endsInTime(g, shape) {
		return 0, true
	}
	before := n.room.Plus(g.freed[n]).Minus(shape.size.Times(beside))
	after := before.Minus(*shape.size)
	return g.slotsOn(n, &before) - g.slotsOn(n, &after), true
}

// queuesSpare reports whether later work leaves the gang its room under the maxima that they share.
func (s *Scheduler) queuesSpare(g *gangReservation, shape *shape, amount *resource.Vector) bool {
	if !s.canBackfill(g) || s.endsInTime(g, shape) {
		return true
	}
	for i, sh := 0, g.request.tenancy.leaf; sh != nil; i, sh = i+1, sh.parent {
		if shape.leaf.queue.within(sh.queue) && !amount.FitsIn(&g.spareIn[i]) {
			return false
		}
	}
	return true
}

// spares reports whether one container of later work may start on n without delaying the gang.
func (s *Scheduler) spares(g *gangReservation, shape *shape, n *node) bool {
	cost, allowed := s.costToGang(g, shape, n, 0)
	return allowed && (cost == 0 || cost <= g.spare) && s.queuesSpare(g, shape, shape.size)
}
