package scheduler

import (
	"math"

	"example.com/bobbin/scheduler/resource"
)

// tolerance absorbs rounding where fractions are compared: a third of 12 is 4.
const tolerance = 1e-9

// A partitionQueue is one queue in one partition. Its totals include those of the queues below it.
type partitionQueue struct {
	queue     *queue
	partition *partition
	parent    *partitionQueue
	totals
	limits
	// masters is what masters have been allocated, and mastersKept what is reserved or claimed for them.
	masters, mastersKept resource.Vector
	// leaving is the part of allocated that is being stopped or has been chosen for preemption.
	leaving resource.Vector
	// overlap is the part of reserved that is also allocated, to backfilled containers.
	overlap resource.Vector
	// ready counts the pending containers that wait only for room and their turn.
	ready int64

	// childrenWithDemand holds the children with anything ready, in the order in which they are served.
	childrenWithDemand *set[*partitionQueue]
	// rank is the queue's place in its parent's childrenWithDemand, and listed says that it is there.
	rank              rank
	listed, rankStale bool
	// heldBack is the size of an earlier request that waits for room under this queue's maximum, or
	// nil. It is set only during a walk.
	heldBack *resource.Vector
	// lastHeldBackFor is the last request for which it was set.
	lastHeldBackFor *request

	// The rest is for leaves.
	leafIndex
	users map[string]*partitionUser
	apps  map[*partitionApp]struct{}
	// activeWeight and activeUse are sums over the users with anything ready.
	activeWeight int64
	activeUse    resource.Vector
	unusedLimit  unusedLimit
}

// A rank orders siblings: the one that uses the least of its guarantee goes first, and those with no
// guarantee go last.
type rank struct {
	unguaranteed bool
	use          float64
	size         float64
}

func (a rank) lessUsed(b rank) bool {
	if a.unguaranteed != b.unguaranteed {
		return b.unguaranteed
	}
	return a.use < b.use
}

func servedBefore(a, b *partitionQueue) bool {
	switch {
	case a.rank.use != b.rank.use || a.rank.unguaranteed != b.rank.unguaranteed:
		return a.rank.lessUsed(b.rank)
	case a.rank.size != b.rank.size:
		return a.rank.size > b.rank.size
	default:
		return a.queue.Name < b.queue.Name
	}
}

// addQueue enters a queue, and all below it, in the partition.
func (p *partition) addQueue(q *queue) *partitionQueue {
	pq := &partitionQueue{queue: q, partition: p, parent: p.queues[q.parent]}
	p.queues[q] = pq
	if !q.leaf {
		pq.childrenWithDemand = newSet(servedBefore)
	}
	for _, child := range q.children {
		p.addQueue(child)
	}
	p.layoutChanged()
	return pq
}

// removeQueue takes out a leaf that holds nothing.
func (p *partition) removeQueue(q *queue) {
	p.refresh()
	delete(p.queues, q)
	p.layoutChanged()
}

// usedFraction is the part of the guarantee that amount takes, in the resource where that is highest.
// It is 0 without a guarantee.
func (pq *partitionQueue) usedFraction(amount *resource.Vector) float64 {
	fraction := 0.0
	for i, guaranteed := range pq.guaranteed[:len(pq.partition.names)] {
		if guaranteed > 0 {
			fraction = max(fraction, float64(amount[i])/guaranteed)
		}
	}
	return fraction
}

func (pq *partitionQueue) currentRank() rank {
	used := pq.used()
	if pq.guaranteedShare == 0 {
		return rank{unguaranteed: true, use: used.ShareOf(&pq.partition.total)}
	}
	return rank{use: rounded(pq.usedFraction(&used)), size: rounded(pq.guaranteedShare)}
}

// rounded drops the last digits, so that fractions which are equal on paper compare as equal.
func rounded(x float64) float64 { return math.Round(x / tolerance) }

// rerank moves a queue other than the root to its present place among its siblings.
func (pq *partitionQueue) rerank() {
	pq.rankStale = false
	rank, listed := pq.currentRank(), pq.ready > 0
	if rank == pq.rank && listed == pq.listed {
		return
	}
	if pq.listed {
		pq.parent.childrenWithDemand.Delete(pq)
	}
	pq.rank, pq.listed = rank, listed
	if pq.listed {
		pq.parent.childrenWithDemand.Set(pq)
	}
}

// lessUsedThan reports whether a walk reaches this leaf before another on usage alone. It compares
// the two ancestors that are siblings, and a tie is false.
func (pq *partitionQueue) lessUsedThan(leaf *partitionQueue) bool {
	for own := pq; own.parent != nil; own = own.parent {
		for other := leaf; other.parent != nil; other = other.parent {
			if other.parent == own.parent {
				return own.rank.lessUsed(other.rank)
			}
		}
	}
	return false
}

// headroomOf is what the queue's maximum leaves of resource i beside what is allocated, reserved and
// claimed. Claims do not count at the root, because the nodes keep their room.
func (pq *partitionQueue) headroomOf(i int) int64 {
	room := pq.maximum[i] - pq.amount[allocated][i] - pq.amount[reserved][i]
	if pq.parent != nil {
		room -= pq.amount[claimed][i]
	}
	return room
}

func (pq *partitionQueue) headroom() resource.Vector { return resource.Each(pq.headroomOf) }

// headroomForLaterWork is headroomOf with the overlap counted once, less what the walk under way holds
// back for earlier work.
func (pq *partitionQueue) headroomForLaterWork(i int) int64 {
	room := pq.headroomOf(i) + pq.overlap[i]
	if pq.heldBack != nil {
		room -= pq.heldBack[i]
	}
	return room
}

// belowMaximum reports whether the queue has any headroom in each resource that size uses.
func (pq *partitionQueue) belowMaximum(size *resource.Vector) bool {
	for i := range pq.partition.names {
		if size[i] > 0 && pq.headroomForLaterWork(i) <= 0 {
			return false
		}
	}
	return true
}
