package scheduler

// A claim keeps the room that preemption frees on a node for the request that it was freed for.
// Claims are not stored: after a restart the next round of planning makes them again.
type claim struct {
	request *request
	node    *node
	count   int64
	// spare is the part of count that was free anyway. It is kept only while a round is planning,
	// so that nothing is preempted for it.
	spare int64
}

func (n *node) claimOf(r *request) *claim {
	for _, cl := range n.claims {
		if cl.request == r {
			return cl
		}
	}
	return nil
}

// claim keeps room for one more of r's containers on n. The caller syncs the request.
func (s *Scheduler) claim(r *request, n *node) *claim {
	cl := n.claimOf(r)
	if cl == nil {
		cl = &claim{request: r, node: n}
		n.claims, r.claims = append(n.claims, cl), append(r.claims, cl)
	}
	s.addToClaim(cl, 1)
	return cl
}

func (s *Scheduler) addToClaim(cl *claim, count int64) {
	r, n := cl.request, cl.node
	cl.count += count
	cl.spare = min(cl.spare, cl.count)
	r.claimed += count
	r.charge(claimed, count)
	n.claimed.Add(&r.size, count)
	if cl.count == 0 {
		n.claims, r.claims = without(n.claims, cl), without(r.claims, cl)
	}
	s.refresh(n)
	s.roomAppeared(n)
}

// dropClaims lowers a request's claims to at most keep containers, newest first.
func (s *Scheduler) dropClaims(r *request, keep int64) {
	for r.claimed > keep {
		cl := r.claims[len(r.claims)-1]
		s.addToClaim(cl, -min(cl.count, r.claimed-keep))
	}
}

// claimedForGang returns a node for each member of a gang whose claims are all free, or nil.
func (r *request) claimedForGang() (nodes []*node) {
	if !r.Spec.Gang || r.claimed != r.ready || r.regrouping() {
		return nil
	}
	for _, cl := range r.claims {
		if !cl.node.open || r.size.CountIn(&cl.node.free) < cl.count {
			return nil
		}
	}
	for _, cl := range r.claims {
		for range cl.count {
			nodes = append(nodes, cl.node)
		}
	}
	return nodes
}
