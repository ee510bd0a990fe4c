package scheduler

import (
	"container/heap"

	"example.com/bobbin/scheduler/resource"
)

// A huntKey says who shares a hunt. Sibling leaves face the same maxima and the same donors, so their
// requests of one size do, unless they are choosy.
type huntKey struct {
	parent *share
	size   resource.Vector
	choosy *request
}

// A hunt ranks a pool's nodes by what it would cost to make room on them for one size.
type hunt struct {
	// surveyed is the key of the last node looked at, until complete.
	surveyed int64
	complete bool
	options  options
}

// An option's cost is as last worked out. It is worked out again before the option is taken.
type option struct {
	node *node
	cost cost
}

type options []option

func (o options) Len() int           { return len(o) }
func (o options) Swap(i, j int)      { o[i], o[j] = o[j], o[i] }
func (o options) Less(i, j int) bool { return o[i].before(&o[j]) }
func (o *options) Push(item any)     { *o = append(*o, item.(option)) }

func (o *options) Pop() any {
	last := (*o)[len(*o)-1]
	*o = (*o)[:len(*o)-1]
	return last
}

func (a *option) before(b *option) bool {
	if a.cost != b.cost {
		return a.cost.below(&b.cost)
	}
	return a.node.Key < b.node.Key
}

type progress uint8

const (
	stillLooking progress = iota
	claimedOne
	noRoom
)

// claimRoom does one piece of the work of finding room for one more of r's containers.
func (s *Scheduler) claimRoom(rd *round, r *request) progress {
	p := r.pool()
	key := huntKey{parent: r.tenancy.leaf.parent, size: r.size}
	if r.pinned || len(r.excluded) > 0 || r.perNode != nil {
		key.choosy = r
	}
	h := rd.hunts[key]
	if h == nil {
		h = &hunt{}
		rd.hunts[key] = h
	}
	if !h.complete {
		s.survey(rd, h, r)
		return stillLooking
	}
	if len(h.options) == 0 {
		return noRoom
	}
	best := &h.options[0]
	n := best.node
	victims, cost, ok := s.victimsOn(rd, r, n)
	if !ok || n.pool != p {
		heap.Pop(&h.options)
		return stillLooking
	}
	best.cost = cost
	if heap.Fix(&h.options, 0); h.options[0].node != n {
		return stillLooking
	}
	for _, c := range victims {
		rd.chosen = c.choose(rd.chosen)
	}
	if cl := s.claim(r, n); cost == freeAnyway {
		cl.spare++
	}
	s.sync(r)
	rd.noteClaimant(r)
	return claimedOne
}

// survey prices the next nodes, as many as the slice has time for.
func (s *Scheduler) survey(rd *round, h *hunt, r *request) {
	consider := func(n *node) bool {
		rd.work++
		if _, cost, ok := s.victimsOn(rd, r, n); ok {
			heap.Push(&h.options, option{n, cost})
		}
		return true
	}
	h.complete = true
	if r.pinned && len(r.racks) == 0 {
		s.eachPermitted(r, consider)
		return
	}
	r.pool().nodes.Ascend(nodeAt(h.surveyed+1), func(n *node) bool {
		if rd.work >= workPerSlice {
			h.complete = false
			return false
		}
		h.surveyed = n.Key
		return consider(n)
	})
}
