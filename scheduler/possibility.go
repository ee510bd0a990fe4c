package scheduler

// A possibility caches whether a request could ever be placed on the nodes as they are.
type possibility struct {
	layout, mastersVersion int64
	possible               bool
}

// possible reports whether the running nodes and the queues' maxima could ever hold the request. One
// that they could not holds up nothing.
func (s *Scheduler) possible(r *request) bool {
	p := r.pool()
	if r.possibility.layout != p.layout {
		r.possibility = possibility{layout: p.layout, possible: s.couldFit(r, false)}
	}
	return r.possibility.possible
}

// possibleBesideMasters is possible, less the room that masters hold.
func (s *Scheduler) possibleBesideMasters(r *request) bool {
	p, cached := r.pool(), &r.possibilityBesideMasters
	if cached.layout != p.layout || cached.mastersVersion != p.mastersVersion {
		*cached = possibility{p.layout, p.mastersVersion, s.couldFit(r, true)}
	}
	return cached.possible
}

func (s *Scheduler) couldFit(r *request, besideMasters bool) bool {
	amount := r.atOnce()
	for sh := r.tenancy.leaf; sh != nil; sh = sh.parent {
		if !amount.FitsIn(&sh.maximum) {
			return false
		}
	}
	if besideMasters && r.tenancy.leaf.outOfReach(&amount) != nil {
		return false
	}
	return s.slotsEver(r, besideMasters) >= r.members()
}

// slotsEver counts the request's containers that empty running nodes would hold, as far as it needs.
func (s *Scheduler) slotsEver(r *request, besideMasters bool) (slots int64) {
	if !r.size.FitsIn(r.pool().largestNode()) {
		return 0
	}
	s.eachPermitted(r, func(n *node) bool {
		room := n.capacity
		if besideMasters {
			room = n.lasting()
		}
		slots += r.slotsIn(&room)
		return slots < r.members()
	})
	return slots
}

// eachPermitted visits the running nodes that the request may ever use, until visit returns false.
func (s *Scheduler) eachPermitted(r *request, visit func(*node) bool) {
	p := r.pool()
	each := func(n *node) bool { return n == nil || n.pool != p || !n.running() || !r.permits(n) || visit(n) }
	if r.pinned && len(r.racks) == 0 {
		for _, id := range r.nodes {
			if !each(s.nodes[id]) {
				return
			}
		}
		return
	}
	p.nodes.Scan(each)
}

// forgetVerdicts clears what was cached about a request whose count or queue has changed.
func (r *request) forgetVerdicts() {
	r.possibility, r.possibilityBesideMasters, r.unplaced = possibility{}, possibility{}, gangFailure{}
	r.tenancy.headLayout = 0
	r.tenancy.restoreLanes()
}
