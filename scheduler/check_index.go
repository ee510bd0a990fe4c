package scheduler

import (
	"maps"
	"slices"
)

// indexCounts is what an audit has found in each part of the index.
type indexCounts struct {
	inGroup, waiting map[*sizeGroup]int
	inClass          map[*class]int
	lists            map[*bucket]int
	suspended        map[*partition]int
}

func newIndexCounts() indexCounts {
	return indexCounts{map[*sizeGroup]int{}, map[*sizeGroup]int{}, map[*class]int{}, map[*bucket]int{}, map[*partition]int{}}
}

func (au *audit) checkFiling(r *request, name string) {
	same(au, r.class != nil, r.ready > 0, "being filed", name)
	if r.class == nil {
		return
	}
	leaf, p := r.owner.leaf, r.partition()
	shape := r.classShape()
	if leaf.newHolder == r {
		shape.holder, shape.canReserve = r.class.holder, r.class.canReserve
	}
	au.require(leaf.sizes[r.size] == r.group && leaf.classes[shape] == r.class, "is in its class", name)
	au.index.inGroup[r.group]++
	au.index.inClass[r.class]++
	if r.stage == fresh || r.isWaiting() {
		au.index.waiting[r.group]++
		au.require(slices.Contains(leaf.waitingSizes, r.group), "has its wait counted", name)
	}
	if r.suspended {
		au.index.suspended[p]++
	}
	relocated := *r
	p.index.locate(&relocated)
	au.require(relocated.stage == r.stage && relocated.fitsNoNamedPlace == r.fitsNoNamedPlace && slices.Equal(relocated.nearRacks, r.nearRacks),
		"knows where its nodes are", name)
	var want, have []location
	r.eachLocation(func(at location) { want = append(want, at) })
	for _, l := range r.lists {
		b := l.bucket
		_, inList := l.requests.Get(r)
		au.require(inList && r.owner.listsAt(b.location)[b] == l && r.class.buckets[b.location] == b, "is in its lists", name)
		have = append(have, b.location)
	}
	au.require(slices.Equal(have, want), "is filed at its locations", name)
}

func (au *audit) checkLists(pa *partitionApp) {
	id := pa.app.ID
	if leaf := pa.leaf; leaf.notYielding != nil {
		_, listed := leaf.notYielding.Get(pa)
		same(au, listed, pa.queued.Len() > 0 && pa.yieldingSince == 0, "being among those that do not yield", id)
	}
	for _, l := range slices.AppendSeq(slices.Collect(maps.Values(pa.lists)), maps.Values(pa.undecidedLists)) {
		b, first := l.bucket, l.first()
		au.index.lists[b]++
		au.require(b.user == nil || b.user == pa.user, "has its lists in buckets that know its user", id)
		au.require(first != nil && l.lowestAppKey() <= l.appKey && l.appKey <= l.realAppKey(), "has lists that are not empty or ranked too late", id)
		if first == nil || l.parked {
			au.require(first != nil && !first.eligible(), "parks only requests that are not eligible", id)
			continue
		}
		shown, _ := pa.user.lists[b].Get(l)
		front, _ := pa.user.lists[b].Min()
		inFront, _ := b.fronts.Get(front.asFront())
		au.require(shown == l && inFront == front.asFront(), "has its lists in their buckets", id)
		au.require(front.userKey <= pa.app.userKey(), "has its user ranked in time", id)
		own := l.turnOf(first)
		au.require(b.inTree && !own.before(&b.turn) || b.class.isDormant(), "has its buckets in their trees in time", id)
	}
}

func (au *audit) checkIndex(p *partition) {
	name, sizes := "partition "+p.name, 0
	same(au, p.index.suspended, au.index.suspended[p], "the count of suspended requests", name)
	for s := range p.selectors.unmatched {
		au.require(!slices.ContainsFunc(p.nodes.Items(), func(n *node) bool { return n.running() && s.matches(n) }), "matches no node", s.key)
	}
	for c := range p.index.dormant {
		missing := max(c.gangSize, 1)
		for _, n := range p.nodes.Items() {
			if n.running() && (c.selector == nil || c.selector.matches(n)) {
				missing -= c.membersIn(&n.capacity)
			}
		}
		au.require(c.requests > 0 && c.isDormant() && c.missing <= missing, "has only classes dormant that its nodes could not hold", name)
	}
	for _, leaf := range p.queues {
		au.checkLeafIndex(leaf)
		sizes += len(leaf.sizes)
	}
	for _, leaves := range p.index.sizes {
		sizes -= leaves
	}
	au.require(sizes == 0, "counts the sizes of its leaves", name)
}

func (au *audit) checkLeafIndex(leaf *partitionQueue) {
	name := leaf.queue.path
	for _, g := range leaf.sizes {
		same(au, g.requests, au.index.inGroup[g], "the count of a size", name)
		same(au, g.waiters, au.index.waiting[g], "the count of waiters for a size", name)
	}
	buckets, inTree := map[*bucketTree]int{}, map[*bucketTree]int{}
	for _, c := range leaf.classes {
		same(au, c.requests, au.index.inClass[c], "the count of a class", name)
		_, listed := leaf.partition.index.dormant[c]
		same(au, listed, c.isDormant(), "being listed as dormant", name)
		for _, b := range c.buckets {
			same(au, b.lists, au.index.lists[b], "the count of a bucket's lists", name)
			buckets[b.tree]++
			if b.inTree {
				inTree[b.tree]++
			}
		}
	}
	for _, tree := range slices.AppendSeq([]*bucketTree{&leaf.anywhere, &leaf.undecided, &leaf.gangs, &leaf.backfill}, maps.Values(leaf.named)) {
		inOrder := au.checkSubtree(tree.root, nil, name)
		same(au, [2]int{tree.buckets, len(inOrder)}, [2]int{buckets[tree], inTree[tree]}, "the counts of a location's buckets", name)
	}
}

// checkSubtree appends the buckets of a subtree, in order, to those before it.
func (au *audit) checkSubtree(b *bucket, before []*bucket, name string) []*bucket {
	if b == nil {
		return before
	}
	before = au.checkSubtree(b.left, before, name)
	au.require(len(before) == 0 || before[len(before)-1].before(b), "has its buckets in order", name)
	fresh := *b
	fresh.summarize()
	au.require(fresh.subtree == b.subtree, "has its subtrees summed up", name)
	return au.checkSubtree(b.right, append(before, b), name)
}
