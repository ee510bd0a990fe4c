package scheduler

import "slices"

func (au *audit) checkFiling(r *request, name string) {
	same(au, r.class != nil, r.ready > 0, "being filed", name)
	if r.class == nil {
		return
	}
	d := r.class.demand
	au.require(r.class.shape == r.classShape(d) && d.size == r.size && r.tenancy.leaf.bySize[r.size] == d, "is in its class", name)
	au.filed[r.class]++
	if r.stage < takesRack || r.stage == takesRack && !r.pinned {
		au.waiters[d]++
	}
	if r.asleep {
		au.asleep++
	}
	relocated := *r
	au.locate(&relocated)
	au.require(relocated.stage == r.stage && relocated.outgrown == r.outgrown && slices.Equal(relocated.nearRacks, r.nearRacks),
		"knows where its nodes are", name)
	var want, have []place
	au.eachPlace(r, func(at place) { want = append(want, at) })
	for _, l := range r.lanes {
		_, inLane := l.requests.Get(r)
		au.require(inLane && r.tenancy.lanes[l.bucket] == l && r.class.bucketFor(l.bucket.place) == l.bucket, "is in its lanes", name)
		have = append(have, l.bucket.place)
	}
	au.require(slices.Equal(have, want), "is filed under its places", name)
}

func (au *audit) checkLanes(t *tenancy) {
	for b, l := range t.lanes {
		au.lanes[b]++
		first, filled := l.requests.Min()
		au.require(filled && l.usage <= t.usage(), "has lanes that are not empty or ranked too late", t.app.ID)
		if l.parked {
			au.require(filled && !au.exposed(first), "parks only hidden requests", t.app.ID)
			continue
		}
		listed, _ := t.user.lanes[b].Get(l)
		front, _ := t.user.lanes[b].Min()
		inFront, _ := b.fronts.Get(front)
		au.require(listed == l && inFront == front, "has its lanes listed", t.app.ID)
	}
}

func (au *audit) checkLeafIndex(leaf *share, name string) {
	waiters := 0
	for _, d := range leaf.demands {
		same(au, d.waiters, au.waiters[d], "the count of waiters for a size", name)
		waiters += d.waiters
		for _, c := range d.classes {
			same(au, c.requests, au.filed[c], "the count of a class", name)
			same(au, c.anywhere.lanes, au.lanes[c.anywhere], "the count of lanes", name)
			for _, b := range c.local {
				same(au, b.lanes, au.lanes[b], "the count of local lanes", name)
			}
		}
	}
	same(au, leaf.waiters, waiters, "the count of waiters", name)
}

// checkTrees compares searches of the node trees with a scan of the nodes.
func (au *audit) checkTrees(p *pool) {
	for size := range p.sizes {
		for _, kind := range []space{roomNow, roomToReserve} {
			want := slices.DeleteFunc(p.nodes.Items(), func(n *node) bool { return !n.offers(p, kind, &size) })
			slices.SortFunc(want, p.compareLoads)
			var inPool []*node
			p.tree.first(kind, &size, func(n *node) bool { inPool = append(inPool, n); return false })
			au.require(slices.Equal(inPool, want), "finds its nodes in order", "partition "+p.name)
			inRacks := 0
			for _, k := range p.racks {
				k.tree.first(kind, &size, func(*node) bool { inRacks++; return false })
			}
			same(au, inRacks, len(want), "the nodes found by rack", "partition "+p.name)
		}
	}
}
