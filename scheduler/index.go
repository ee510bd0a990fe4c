package scheduler

import (
	"math/bits"
	"slices"

	"example.com/bobbin/scheduler/resource"
)

// A leafIndex files a leaf's ready requests so that an offer meets only those that could use it:
//
//	demand   one size
//	class    one shape: the size, and all else that decides whether room and limits suffice
//	bucket   one place: a node, a rack, anywhere, or "has not begun to wait"
//	lane     one app's requests in a bucket, in order; a bucket orders its lanes user by user
type leafIndex struct {
	demands []*demand
	bySize  map[resource.Vector]*demand
	// waiters counts the requests that have a locality wait ahead of them or under way.
	waiters int
	untidy  bool
}

type demand struct {
	size    resource.Vector
	classes []*class
	// offers counts the heartbeats that reached the leaf with room for this size while any of its
	// waiters waited. waits holds them, longest first: for a rack, and for any node.
	offers  int64
	waiters int
	waits   [2]*set[*request]
}

// A shape is what the predicates on room and limits need to know of a request.
type shape struct {
	leaf      *share
	size      *resource.Vector
	runtimeMS int64
	// members is 0 except for a gang.
	members int64
	// awaited marks a master that is awaitedByWork.
	master, awaited bool
	// holder says that room is kept for it somewhere, and canReserve that not all of it is.
	holder, canReserve bool
	// unstarted says that its app has yet to get past a limit on running apps.
	unstarted bool
}

func (r *request) shape() shape {
	kept := int64(len(r.reservations)) + r.claimed
	sh := shape{
		leaf: r.tenancy.leaf, size: &r.size, runtimeMS: r.Spec.MaxRuntimeMS, master: r.master, awaited: r.awaitedByWork(),
		holder: kept > 0, canReserve: kept < r.ready, unstarted: r.app.queue.capsRunning && r.app.StartedAt == 0,
	}
	if r.Spec.Gang {
		sh.members = r.ready
	}
	return sh
}

// classShape rounds the runtime limit down to a power of two, so that there are few classes. What
// cannot be placed with the shorter limit cannot be placed with its own.
func (r *request) classShape(d *demand) shape {
	sh := r.shape()
	if sh.size = &d.size; sh.runtimeMS > 0 {
		sh.runtimeMS = 1 << (bits.Len64(uint64(sh.runtimeMS)) - 1)
	}
	return sh
}

type class struct {
	shape
	demand              *demand
	requests            int
	anywhere, undecided *bucket
	local               map[place]*bucket
}

type bucket struct {
	place place
	// fronts holds each user's first lane, so that a user at its limit is passed over in one step.
	fronts *set[*lane]
	lanes  int
	// version changes whenever something enters.
	version int64
}

func (leaf *share) demandFor(size *resource.Vector) *demand {
	d := leaf.bySize[*size]
	if d == nil {
		if leaf.bySize == nil {
			leaf.bySize = map[resource.Vector]*demand{}
		}
		d = &demand{size: *size}
		leaf.bySize[*size], leaf.demands = d, append(leaf.demands, d)
		leaf.pool.sizes[*size]++
	}
	return d
}

func (d *demand) classFor(sh shape) *class {
	for _, c := range d.classes {
		if c.shape == sh {
			return c
		}
	}
	c := &class{shape: sh, demand: d, anywhere: &bucket{place: place{kind: anyNode}}, undecided: &bucket{place: place{kind: undecided}}}
	d.classes = append(d.classes, c)
	return c
}

func (c *class) bucketFor(at place) *bucket {
	switch at.kind {
	case anyNode:
		return c.anywhere
	case undecided:
		return c.undecided
	}
	b := c.local[at]
	if b == nil {
		if c.local == nil {
			c.local = map[place]*bucket{}
		}
		b = &bucket{place: at}
		c.local[at] = b
	}
	return b
}

// tidy drops the classes and demands that have emptied. It waits until no search is under way.
func (leaf *share) tidy() {
	leaf.untidy = false
	leaf.demands = slices.DeleteFunc(leaf.demands, func(d *demand) bool {
		empty := func(c *class) bool { return c.requests == 0 }
		if slices.ContainsFunc(d.classes, func(c *class) bool { return !empty(c) }) {
			// A few empty ones stay, since each reservation moves its request to one and back.
			if len(d.classes) > 4 {
				d.classes = slices.DeleteFunc(d.classes, empty)
			}
			return false
		}
		delete(leaf.bySize, d.size)
		if leaf.pool.sizes[d.size]--; leaf.pool.sizes[d.size] == 0 {
			delete(leaf.pool.sizes, d.size)
			leaf.pool.lastSize = resource.Vector{}
		}
		return true
	})
}

// enqueue enters a request that has become ready in every index, and dequeue takes it out.
func (s *Scheduler) enqueue(r *request) {
	t := r.tenancy
	if t.queued.Len() == 0 || r.Spec.Priority > t.topPriority {
		t.topPriority = r.Spec.Priority
	}
	t.queued.Set(r)
	t.headLayout = 0
	if t.notOvertaken != nil {
		t.notOvertaken.Set(r)
	}
	if g := r.pool().gang; g != nil && g.request.tenancy == t {
		// The app's order may now hide its gang.
		s.keptStale = true
	}
	r.countKind(1)
	s.noteNames(r)
	s.locate(r)
	s.file(r, t.leaf.demandFor(&r.size))
}

func (s *Scheduler) dequeue(r *request) {
	t := r.tenancy
	s.unfile(r)
	remove(t.queued, r)
	t.head, t.headLayout = nil, 0
	if t.notOvertaken != nil {
		t.notOvertaken.Delete(r)
	}
	r.countKind(-1)
	s.forgetNames(r)
	s.setAsleep(r, false)
	r.stage, r.urgent, r.overtakenAt = fresh, false, 0
}

func (r *request) countKind(sign int) {
	if r.Spec.Gang {
		r.pool().gangs += sign
	} else if r.hasPreference() {
		r.pool().picky += sign
	}
}

func (s *Scheduler) reclassify(r *request) {
	if r.classShape(r.class.demand) != r.class.shape {
		s.refile(r, func() {})
	}
}

// refile applies a change to what decides where a ready request is filed.
func (s *Scheduler) refile(r *request, change func()) {
	d := r.class.demand
	s.unfile(r)
	change()
	s.file(r, d)
}

func (s *Scheduler) file(r *request, d *demand) {
	t := r.tenancy
	t.restoreLanes()
	r.class = d.classFor(r.classShape(d))
	r.class.requests++
	if r.stage == fresh && r.outgrown {
		// It may never meet a node with room to decline, and can reserve none before its wait is over.
		r.stage, r.waitSince, r.waitAfter = wantsNode, s.now, d.offers
	}
	r.countWaiter(1)
	s.eachPlace(r, func(at place) {
		b := r.class.bucketFor(at)
		l := t.lanes[b]
		if l == nil {
			l = &lane{tenancy: t, bucket: b, requests: newSet(requestBefore)}
			t.lanes[b] = l
			b.lanes++
			l.list()
		}
		l.requests.Set(r)
		b.version++
		r.lanes = append(r.lanes, l)
	})
}

func (s *Scheduler) unfile(r *request) {
	t, c := r.tenancy, r.class
	t.restoreLanes()
	r.countWaiter(-1)
	drain(&r.lanes, func(l *lane) {
		if remove(l.requests, r); l.requests.Len() > 0 {
			return
		}
		l.unlist()
		delete(t.lanes, l.bucket)
		if l.bucket.lanes--; l.bucket.lanes == 0 {
			delete(c.local, l.bucket.place)
		}
	})
	if c.requests--; c.requests == 0 {
		mark(&t.leaf.pool.untidy, &t.leaf.untidy, t.leaf)
	}
	r.class = nil
}
