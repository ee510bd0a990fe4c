package scheduler

import "example.com/bobbin/scheduler/model"

func waitedLonger(a, b *request) bool {
	switch {
	case a.waitAfter != b.waitAfter:
		return a.waitAfter < b.waitAfter
	case a.waitSince != b.waitSince:
		return a.waitSince < b.waitSince
	default:
		return a.Key < b.Key
	}
}

// countWaiter enters a filed request among its demand's waiters, if it is one, or takes it out.
func (r *request) countWaiter(sign int) {
	if r.stage >= takesAny || r.stage == takesRack && r.pinned {
		return
	}
	d := r.class.demand
	d.waiters += sign
	r.tenancy.leaf.waiters += sign
	if r.stage == fresh {
		return
	}
	waits := &d.waits[r.stage-wantsNode]
	if *waits == nil {
		*waits = newSet(waitedLonger)
	}
	if sign > 0 {
		(*waits).Set(r)
	} else {
		(*waits).Delete(r)
	}
}

// delay is how many offers a request in the given stage declines before it relaxes further.
func (s *Scheduler) delay(p *pool, at stage) int64 {
	delay := s.settings.Scheduler.NodeLocalityDelay
	if at == takesRack {
		delay += s.settings.Scheduler.RackLocalityDelay
	}
	return min(delay, p.running)
}

func (s *Scheduler) waitedEnough(r *request, d *demand) bool {
	return d.offers-r.waitAfter > s.delay(r.pool(), r.stage) || s.now >= r.waitSince.Add(s.settings.Scheduler.MaxLocalityWaitMS)
}

// advanceWaits counts a heartbeat that has reached a leaf, and relaxes what has waited enough.
func (s *Scheduler) advanceWaits(leaf *share, n *node) {
	for _, d := range leaf.demands {
		if d.waiters == 0 {
			continue
		}
		if _, counted := n.window.counted[d]; !counted && d.size.FitsIn(&n.room) {
			if n.window.counted == nil {
				n.window.counted = map[*demand]struct{}{}
			}
			n.window.counted[d] = struct{}{}
			d.offers++
		}
		for i := range d.waits {
			for d.waits[i] != nil {
				r, ok := d.waits[i].Min()
				if !ok || !s.waitedEnough(r, d) {
					break
				}
				s.refile(r, func() { r.stage++ })
			}
		}
	}
}

// mayDecline is false only if the offer would begin the wait of none of the class's requests.
func (s *Scheduler) mayDecline(c *class, o *offer) bool {
	return c.undecided.lanes > 0 && s.judgeOn(&c.shape, o, o.node, false).action == placeOne
}

// decline begins the wait of first, and of the app's other requests that decline the offer. Their
// turns would follow at once, each at the cost of a search through all sizes.
func (s *Scheduler) decline(first *request, o *offer) {
	t := first.tenancy
	if s.beginLocalityWait(first); first.urgent {
		return
	}
	var others []*request
	for _, d := range t.leaf.demands {
		for _, c := range d.classes {
			l := t.lanes[c.undecided]
			if l == nil || !s.mayDecline(c, o) || !o.admits(t.user, &c.shape) {
				continue
			}
			l.requests.Scan(func(r *request) bool {
				exposed := s.exposed(r)
				if exposed && s.judge(r, o, undecided).action == beginWait {
					others = append(others, r)
				}
				return exposed
			})
		}
	}
	for _, r := range others {
		s.beginLocalityWait(r)
	}
}

// beginLocalityWait starts the wait of a request whose app has just declined a node for it.
func (s *Scheduler) beginLocalityWait(r *request) {
	d := r.class.demand
	s.refile(r, func() {
		r.stage, r.waitSince, r.waitAfter = wantsNode, s.now, d.offers-1
		for r.stage < takesAny && s.waitedEnough(r, d) {
			r.stage++
		}
	})
}

// resetLocalityWait follows an assignment on the best place that the request names.
func (s *Scheduler) resetLocalityWait(r *request, locality model.Locality) {
	best := locality == model.NodeLocal || locality == model.RackLocal && len(r.nodes) == 0
	if best && r.ready > 0 && r.stage != fresh && r.stage != neverWaits {
		s.refile(r, func() { r.stage = fresh })
	}
}
