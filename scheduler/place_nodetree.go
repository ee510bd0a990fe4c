package scheduler

import "example.com/bobbin/scheduler/resource"

// A nodeTree finds the least (or most) allocated schedulable node with a given amount of space, in
// logarithmic time. It is a treap in placement order whose entries know the most space below them.
// Changes are applied only when it is searched, so a cluster that never searches it pays little.
type nodeTree struct {
	root    *treeEntry
	touched []*treeEntry
	pack    bool
	kinds   int
}

// A space is one of the two amounts by which nodes are searched.
type space int

const (
	// freeRoom is a node's room.
	freeRoom space = iota
	// roomToReserve is the capacity, less masters, of a node on which no room is kept.
	roomToReserve
)

type treeEntry struct {
	left, right      *treeEntry
	load             float64
	key              int64
	heapOrder        uint64
	present, touched bool
	// spaces has an entry for each resource, from the first time that the tree is searched.
	spaces []spaces
	node   *node
}

// spaces holds an entry's own two spaces in one resource, and the most in its subtree.
type spaces struct{ own, most [2]int64 }

func (e *treeEntry) before(other *treeEntry) bool {
	return e.load < other.load || e.load == other.load && e.key < other.key
}

func (t *nodeTree) add(e *treeEntry, n *node) {
	*e = treeEntry{node: n, key: n.Key, heapOrder: heapOrder(n.Key)}
}

// drop takes out the entry of a node that is not schedulable any more.
func (t *nodeTree) drop(e *treeEntry) {
	if e.present {
		t.root = t.remove(t.root, e)
	}
	if e.touched {
		t.flush()
	}
}

func (t *nodeTree) touch(e *treeEntry) { mark(&t.touched, &e.touched, e) }

// loadOf is a node's place in the order. To spread work it is the reported load plus what has been
// placed since. The load counts for a little less than that, so that allocation decides between equal loads.
func (t *nodeTree) loadOf(n *node) float64 {
	allocated := n.allocated.ShareOf(&n.capacity)
	if t.pack {
		return -allocated
	}
	return allocated + n.unallocatedLoad*loadSteps/(loadSteps+1)
}

func (t *nodeTree) flush() {
	drain(&t.touched, func(e *treeEntry) {
		e.touched = false
		if e.present {
			t.root = t.remove(t.root, e)
		}
		n := e.node
		if !n.schedulable {
			return
		}
		e.load, e.present = t.loadOf(n), true
		if e.spaces == nil {
			e.spaces = make([]spaces, t.kinds)
		}
		reservable := n.space(roomToReserve)
		for i := range t.kinds {
			e.spaces[i].own = [2]int64{n.room[i], reservable[i]}
		}
		t.root = t.insert(t.root, e)
	})
}

func (n *node) space(kind space) resource.Vector {
	switch {
	case kind == freeRoom:
		return n.room
	case !n.keepsRoom():
		return n.capacityLessMasters()
	default:
		return resource.Vector{}
	}
}

// couldReserve reports whether a size fits in the node's roomToReserve.
func (n *node) couldReserve(size *resource.Vector) bool {
	for i := range n.partition.names {
		if size[i] > 0 && size[i] > n.capacity[i]-n.masters[i] {
			return false
		}
	}
	return !n.keepsRoom()
}

func (t *nodeTree) summarize(e *treeEntry) *treeEntry {
	for i := range t.kinds {
		most := e.spaces[i].own
		for _, child := range [2]*treeEntry{e.left, e.right} {
			if child != nil {
				below := &child.spaces[i].most
				most = [2]int64{max(most[0], below[0]), max(most[1], below[1])}
			}
		}
		e.spaces[i].most = most
	}
	return e
}

func (t *nodeTree) insert(at, e *treeEntry) *treeEntry {
	if at == nil || e.heapOrder > at.heapOrder {
		e.left, e.right = t.split(at, e)
		return t.summarize(e)
	}
	// An insertion only raises what is above it, so the siblings need not be read.
	for i := range t.kinds {
		most, own := &at.spaces[i].most, &e.spaces[i].own
		most[0], most[1] = max(most[0], own[0]), max(most[1], own[1])
	}
	if e.before(at) {
		at.left = t.insert(at.left, e)
	} else {
		at.right = t.insert(at.right, e)
	}
	return at
}

func (t *nodeTree) split(at, pivot *treeEntry) (low, high *treeEntry) {
	switch {
	case at == nil:
		return nil, nil
	case at.before(pivot):
		at.right, high = t.split(at.right, pivot)
		return t.summarize(at), high
	default:
		low, at.left = t.split(at.left, pivot)
		return low, t.summarize(at)
	}
}

func (t *nodeTree) remove(at, e *treeEntry) *treeEntry {
	switch {
	case at == e:
		e.present = false
		return t.merge(e.left, e.right)
	case e.before(at):
		at.left = t.remove(at.left, e)
	default:
		at.right = t.remove(at.right, e)
	}
	return t.summarize(at)
}

func (t *nodeTree) merge(low, high *treeEntry) *treeEntry {
	switch {
	case low == nil:
		return high
	case high == nil:
		return low
	case low.heapOrder > high.heapOrder:
		low.right = t.merge(low.right, high)
		return t.summarize(low)
	default:
		high.left = t.merge(low, high.left)
		return t.summarize(high)
	}
}

// most is the most of each resource that any node has of a space.
func (t *nodeTree) most(kind space) (most resource.Vector) {
	t.flush()
	for i := 0; i < t.kinds && t.root != nil; i++ {
		most[i] = t.root.spaces[i].most[kind]
	}
	return most
}

// first returns the first node, in placement order, whose space holds size and that accept takes.
func (t *nodeTree) first(kind space, size *resource.Vector, accept func(*node) bool) *node {
	t.flush()
	return t.search(t.root, kind, size, accept)
}

func (t *nodeTree) search(e *treeEntry, kind space, size *resource.Vector, accept func(*node) bool) *node {
	for ; e != nil; e = e.right {
		fits := true
		for i := range t.kinds {
			if size[i] > 0 {
				if size[i] > e.spaces[i].most[kind] {
					return nil
				}
				fits = fits && size[i] <= e.spaces[i].own[kind]
			}
		}
		if n := t.search(e.left, kind, size, accept); n != nil {
			return n
		}
		if fits && accept(e.node) {
			return e.node
		}
	}
	return nil
}
