package scheduler

import (
	"math"

	"example.com/bobbin/scheduler/resource"
)

// tolerance absorbs rounding where fractions are compared: a third of 12 is 4.
const tolerance = 1e-9

// A share is one queue's standing in one pool. Its totals include those of the shares below it.
type share struct {
	queue  *queue
	pool   *pool
	parent *share
	totals
	limits
	// masters is what masters have been allocated, and mastersKept what is reserved or claimed for them.
	masters, mastersKept resource.Vector
	// leaving is the part of allocated that is being stopped or has been chosen for preemption.
	leaving resource.Vector
	// ready counts the pending containers that wait only for room and their turn.
	ready int64

	// hungry holds the children with anything ready, in the order in which they are served.
	hungry            *set[*share]
	rank              rank
	listed, misranked bool
	// held is room under the maximum that an earlier request holds back during the walk heldIn.
	held   resource.Vector
	heldIn int64

	leafIndex
	users     map[string]*user
	tenancies map[*tenancy]struct{}
	// activeWeight and activeUse sum over the users with anything ready.
	activeWeight int64
	activeUse    resource.Vector
}

// rank orders siblings: the least used for its guarantee first, and those with none last.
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

func servedBefore(a, b *share) bool {
	switch {
	case a.rank.use != b.rank.use || a.rank.unguaranteed != b.rank.unguaranteed:
		return a.rank.lessUsed(b.rank)
	case a.rank.size != b.rank.size:
		return a.rank.size > b.rank.size
	default:
		return a.queue.Name < b.queue.Name
	}
}

// addShare gives a queue, and all below it, a share of the pool.
func (p *pool) addShare(q *queue) *share {
	sh := &share{queue: q, pool: p, parent: p.shares[q.parent]}
	p.shares[q] = sh
	if !q.leaf {
		sh.hungry = newSet(servedBefore)
	}
	for _, child := range q.children {
		p.addShare(child)
	}
	p.invalidate()
	return sh
}

func (p *pool) removeShare(q *queue) {
	p.prepare()
	delete(p.shares, q)
	p.invalidate()
}

// fullness is the dominant part of the guarantee that amount takes. It is 0 without a guarantee.
func (sh *share) fullness(amount *resource.Vector) float64 {
	fullness := 0.0
	for i, guaranteed := range &sh.guaranteed {
		if guaranteed > 0 {
			fullness = max(fullness, float64(amount[i])/guaranteed)
		}
	}
	return fullness
}

func (sh *share) currentRank() rank {
	used := sh.used()
	if sh.guaranteedShare == 0 {
		return rank{unguaranteed: true, use: used.ShareOf(&sh.pool.total)}
	}
	return rank{use: coarse(sh.fullness(&used)), size: coarse(sh.guaranteedShare)}
}

// coarse rounds away the last digits, so that fractions that are equal on paper tie.
func coarse(x float64) float64 { return math.Round(x / tolerance) }

func (sh *share) noteMisranked() { mark(&sh.pool.misranked, &sh.misranked, sh) }

func (sh *share) rerank() {
	if sh.misranked = false; sh.parent == nil {
		return
	}
	if sh.listed {
		remove(sh.parent.hungry, sh)
	}
	sh.rank = sh.currentRank()
	if sh.listed = sh.ready > 0; sh.listed {
		sh.parent.hungry.Set(sh)
	}
}

// ahead reports whether the walk reaches the leaf a before the leaf b on usage alone, ties aside.
func (a *share) ahead(b *share) bool {
	for ; a.parent != nil; a = a.parent {
		for other := b; other.parent != nil; other = other.parent {
			if other.parent == a.parent {
				return a.rank.lessUsed(other.rank)
			}
		}
	}
	return false
}
