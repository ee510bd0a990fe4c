package scheduler

import (
	"math/bits"

	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

// A requestIndex files a partition's ready requests so that an offer meets only those that could use
// it. Each leaf has its own levels:
//
//	location  a node, a rack, "gangs", and "any node" and "has not begun to wait", both by label
//	bucket    one class at one location; a class is the requests that share a shape
//	appList   one app's requests in a bucket, in order; a bucket orders its lists user by user
//
// A request is in one class, and in a bucket at each location where it would take an offer.
type requestIndex struct {
	partition *partition
	// naming holds the ready requests that name each node and rack.
	naming map[location]namers
	// overtaken lists requests in the order in which lower priorities first passed them.
	overtaken []overtaking
	// corrected holds the apps that have lists which a search has corrected.
	corrected map[*partitionApp]struct{}
	// dormant holds the classes that the running nodes could not hold.
	dormant map[*class]struct{}
	// filingsLeft is what the walk under way has left of budgets.filings.
	filingsLeft int
	// bucketsMade numbers the buckets, and toReposition is scratch space for a search.
	bucketsMade  int64
	toReposition []*bucket
	// These are the last ones that were dropped, to be used again. A request that leaves the index and
	// enters it again, as under max_running, would otherwise cost one of each.
	spareClass  *class
	spareBucket *bucket
	spareList   *appList

	// The rest tells early that an offer is of no use. sizes counts the leaves that have ready
	// requests of each size, and lastSize is the one that was last of use, or nil.
	sizes                             map[resource.Vector]int
	lastSize                          *resource.Vector
	gangs, withPreferences, suspended int
}

func newRequestIndex(p *partition) requestIndex {
	return requestIndex{
		partition: p, naming: map[location]namers{}, corrected: map[*partitionApp]struct{}{}, sizes: map[resource.Vector]int{},
		dormant: map[*class]struct{}{},
	}
}

// A leafIndex is one leaf's part of the index.
type leafIndex struct {
	// requests counts the ready requests, and appsWithDemand holds the apps that have any.
	requests       int
	appsWithDemand map[*partitionApp]struct{}
	// notYielding holds, in global mode, those of them whose yieldingSince is 0, by submission.
	notYielding *set[*partitionApp]

	sizes   map[resource.Vector]*sizeGroup
	classes map[shape]*class
	// Each location has a tree of its buckets. named holds those of the locations that have a name.
	anywhere, undecided, gangs, backfill bucketTree
	named                                map[location]*bucketTree
	// waitingSizes lists the sizes that have waiters, and advancedFor is the last offer that reached them.
	waitingSizes []*sizeGroup
	advancedFor  int64
	// newHolder is a request that has reserved a node and has yet to be moved to the class for that, or nil.
	newHolder *request
}

// A sizeGroup is a leaf's ready requests of one size.
type sizeGroup struct {
	size     resource.Vector
	requests int
	localityWaits
}

// A class is a leaf's ready requests of one shape.
type class struct {
	shape
	dormancy
	// tooLongMS is a runtime limit with which it was found impossible at the layout version tooLongAt.
	tooLongMS, tooLongAt int64
	need                 sizeBound
	requests             int
	buckets              map[location]*bucket
}

// An indexEntry says where a ready request stands in the index. group is nil for any other.
type indexEntry struct {
	group       *sizeGroup
	class       *class
	lists       []*appList
	inlineLists [1]*appList
	// pastListLimit says that its app had maxListsOfApp when it became ready.
	pastListLimit bool
	// promoted marks a request that lower priorities have overtaken for too long, since overtakenAt.
	promoted    bool
	overtakenAt model.Time
	// yieldingSince is when it first yielded a node since its last container, or 0.
	yieldingSince model.Time
}

// classShape rounds the runtime limit down to a power of two, so that there are few classes. What
// cannot be placed with the shorter limit cannot be placed with its own.
func (r *request) classShape() shape {
	s := r.shape()
	s.size = &r.group.size
	if s.runtimeMS > 0 {
		s.runtimeMS = 1 << (bits.Len64(uint64(s.runtimeMS)) - 1)
	}
	return s
}

// add enters a request that has become ready.
func (x *requestIndex) add(r *request) {
	r.owner.enqueue(r)
	r.pastListLimit = len(r.owner.lists)+len(r.owner.undecidedLists) >= maxListsOfApp
	x.partition.requestQueued(r)
	x.countKind(r, 1)
	x.noteNames(r)
	x.locate(r)
	x.joinGroup(r)
	x.file(r, nil)
}

// remove takes out a request that has nothing ready.
func (x *requestIndex) remove(r *request) {
	x.leaveClass(x.unfile(r))
	x.leaveGroup(r)
	r.owner.dequeue(r)
	x.partition.requestDequeued(r)
	x.countKind(r, -1)
	x.forgetNames(r)
	x.setSuspended(r, false)
	r.stage, r.promoted, r.overtakenAt, r.yieldingSince = fresh, false, 0, 0
}

func (x *requestIndex) countKind(r *request, sign int) {
	if r.Spec.Gang {
		x.gangs += sign
	} else if r.hasPreference() {
		x.withPreferences += sign
	}
}

// reclassify moves a request whose shape has changed. It leaves one that is not filed alone.
func (x *requestIndex) reclassify(r *request) {
	r.owner.leaf.forgetHolder(r)
	if r.class != nil && r.classShape() != r.class.shape {
		x.refile(r, func() {})
	}
}

// noteReservation is reclassify for a request that has just reserved a node. Most start at their next
// turn, so a move that would take a new class waits until searchIndex finds that it is needed.
func (x *requestIndex) noteReservation(r *request) {
	leaf := r.owner.leaf
	if leaf.newHolder != nil {
		x.reclassify(leaf.newHolder)
	}
	if leaf.classes[r.classShape()] == nil {
		leaf.newHolder = r
	} else {
		x.reclassify(r)
	}
}

func (leaf *leafIndex) forgetHolder(r *request) {
	if leaf.newHolder == r {
		leaf.newHolder = nil
	}
}

// refile applies a change to anything that decides where a ready request is filed.
func (x *requestIndex) refile(r *request, change func()) {
	was := x.unfile(r)
	change()
	x.file(r, was)
	x.leaveClass(was)
}

// file puts a request in the lists of its locations. likely is the class that it was in, or nil.
func (x *requestIndex) file(r *request, likely *class) {
	x.resetLists(r.owner)
	x.joinClass(r, likely)
	if r.stage == fresh && r.fitsNoNamedPlace {
		// It may never meet a node with room to decline, and it can reserve none until its wait is over.
		r.stage, r.waitSince, r.waitAfter = wantsNode, x.partition.clock.now, r.group.offers
	}
	r.countWaiter(1)
	r.eachLocation(func(at location) {
		l := r.owner.listIn(x.bucketAt(r.class, at))
		l.add(r)
		r.lists = appendInline(r.inlineLists[:], r.lists, l)
	})
	x.filingsLeft -= len(r.lists) + 1
}

// unfile takes a request out of its lists, and returns the class that the caller must leave.
func (x *requestIndex) unfile(r *request) *class {
	x.resetLists(r.owner)
	r.countWaiter(-1)
	drain(&r.lists, func(l *appList) {
		l.remove(r)
		if l.requests.Len() == 0 {
			x.spareList = l
		}
		if l.bucket.lists == 0 {
			l.bucket.drop()
			x.spareBucket = l.bucket
		}
	})
	r.owner.leaf.forgetHolder(r)
	was := r.class
	r.class = nil
	return was
}

func (x *requestIndex) joinGroup(r *request) {
	leaf := r.owner.leaf
	if leaf.sizes == nil {
		leaf.sizes, leaf.classes, leaf.named = map[resource.Vector]*sizeGroup{}, map[shape]*class{}, map[location]*bucketTree{}
	}
	r.group = leaf.sizes[r.size]
	if r.group == nil {
		r.group = &sizeGroup{size: r.size}
		leaf.sizes[r.size] = r.group
		x.sizes[r.size]++
	}
	r.group.requests++
}

func (x *requestIndex) leaveGroup(r *request) {
	r.group.requests--
	if r.group.requests == 0 {
		delete(r.owner.leaf.sizes, r.size)
		x.sizes[r.size]--
		if x.sizes[r.size] == 0 {
			delete(x.sizes, r.size)
			x.lastSize = nil
		}
	}
	r.group = nil
}

func (x *requestIndex) joinClass(r *request, likely *class) {
	s, classes := r.classShape(), r.owner.leaf.classes
	r.class = likely
	if likely == nil || likely.shape != s {
		r.class = classes[s]
	}
	if r.class == nil {
		r.class = reuse(&x.spareClass, func() *class { return &class{buckets: map[location]*bucket{}} })
		*r.class = class{shape: s, need: boundOf(s.atOnce(), x.partition.largestNode()), buckets: r.class.buckets}
		classes[s] = r.class
	}
	r.class.requests++
}

func (x *requestIndex) leaveClass(c *class) {
	c.requests--
	if c.requests == 0 {
		delete(c.leaf.classes, c.shape)
		delete(x.dormant, c)
		x.spareClass = c
	}
}
