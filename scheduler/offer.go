package scheduler

import (
	"math"

	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

// A window is one heartbeat's worth of limits. Waiting heartbeats share one for a whole interval.
type window struct {
	until               model.Time
	assigned, offSwitch int64
	limitHit            bool
	// offSwitchMark is the pool's count of off-switch assignments after the node's last offer, and
	// offSwitchBase that mark as it stood when the window opened.
	offSwitchMark, offSwitchBase int64
	// counted holds the demands whose locality waits this window has advanced.
	counted map[*demand]struct{}
}

// An offer is room put before the queues: one node's, or in global mode a whole pool's.
type offer struct {
	pool *pool
	node *node
	// localOnly is set once the off-switch limit is reached.
	localOnly bool
	// overLimit is set for a leaf's second round, in which only the cap on users holds.
	overLimit bool
	// passedUser notes that the first round passed over a user whom the second would admit.
	passedUser bool
}

// offerNode places work on a node within the limits of one heartbeat. It returns the off-switch
// limit if that was reached with work still pending.
func (s *Scheduler) offerNode(n *node, waiting bool) (limitHit int64) {
	p, w := n.pool, &n.window
	if !waiting || s.now >= w.until {
		clear(w.counted)
		*w = window{until: s.now.Add(s.interval(n)), offSwitchBase: w.offSwitchMark, counted: w.counted}
	}
	if n.open && p.root.ready > 0 {
		limit := s.offSwitchLimit(n)
		s.fillNode(n, limit)
		if w.offSwitch >= limit && p.root.ready > 0 && !w.limitHit {
			w.limitHit, limitHit = true, limit
			s.stats.OffSwitchLimitHits++
		}
	}
	w.offSwitchMark = p.offSwitch
	return limitHit
}

// offSwitchLimit is the setting or, when that is automatic, the node's share of the work that has
// been pending since its last heartbeat.
func (s *Scheduler) offSwitchLimit(n *node) int64 {
	switch limit := s.settings.Scheduler.MaxOffSwitchAssignments; limit {
	case config.NoLimit:
		return math.MaxInt64
	case 0:
		p := n.pool
		work := p.root.ready + p.offSwitch - n.window.offSwitchBase
		return max(int64(math.Ceil(p.sizeShare(n)*float64(work)-tolerance)), 1)
	default:
		return limit
	}
}

// sizeShare is a node's share of the running nodes' memory or vcores, whichever is greater. Other
// resources would make the only node with a GPU look like the whole cluster.
func (p *pool) sizeShare(n *node) float64 {
	total := p.runningTotal
	clear(total[resource.Vcores+1:])
	return n.capacity.ShareOf(&total)
}

func (s *Scheduler) fillNode(n *node, offSwitchLimit int64) {
	p, w, settings := n.pool, &n.window, &s.settings.Scheduler
	o := offer{pool: p, node: n}
	for p.root.ready > 0 && s.budget > 0 && (settings.MaxAssignments == config.NoLimit || w.assigned < settings.MaxAssignments) {
		p.prepare()
		o.localOnly = w.offSwitch >= offSwitchLimit
		// Spreading work is no reason to leave room idle that was taken from others for it.
		next := s.keptFor(n, o.localOnly, o.localOnly && settings.MaxOffSwitchAssignments != 0)
		if next.action == pass && s.ofUse(&o) {
			next = s.next(&o)
		}
		if next.action == pass {
			return
		}
		if c := s.carryOut(&next); c != nil {
			w.assigned++
			if c.Locality == model.OffSwitch {
				w.offSwitch++
				p.offSwitch++
			}
		}
	}
}

// ofUse rules out, without visiting any queue, the offers that end most heartbeats: those of a node
// that is full or at its off-switch limit.
func (s *Scheduler) ofUse(o *offer) bool {
	p, n := o.pool, o.node
	if p.gangs > 0 {
		return true
	}
	if o.localOnly && p.picky == 0 {
		return false
	}
	reservable := n.space(roomToReserve)
	suits := func(size *resource.Vector) bool {
		return size.FitsIn(&n.free) || s.anyReserves && size.FitsIn(&reservable) && p.root.belowMaximum(size, 0)
	}
	if p.lastSize != (resource.Vector{}) {
		if suited := suits(&p.lastSize); suited || len(p.sizes) == 1 {
			return suited
		}
	}
	for size := range p.sizes {
		if suits(&size) {
			p.lastSize = size
			return true
		}
	}
	return false
}

// fillPool places work wherever it fits, in global mode, and reports whether it ran out of budget.
func (s *Scheduler) fillPool(p *pool) (more bool) {
	for p.stirred && p.root.ready > 0 {
		if s.budget <= 0 {
			return true
		}
		p.prepare()
		next := s.ripeIn(p)
		if next.action == pass {
			next = s.next(&offer{pool: p})
		}
		if next.action == pass {
			break
		}
		s.carryOut(&next)
	}
	p.stirred = false
	return false
}

// roomAppeared notes that a node may take work that it could not take before.
func (s *Scheduler) roomAppeared(n *node) {
	n.pool.stirred = true
	if !s.global {
		return
	}
	if n.reservation != nil || len(n.claims) > 0 {
		n.pool.ripening.Set(n)
	}
	s.wakeSleepers(n)
}
