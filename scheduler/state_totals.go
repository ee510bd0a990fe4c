package scheduler

import "example.com/bobbin/scheduler/resource"

// A ledger is one kind of total. Every app, user and queue of a partition has all of them.
type ledger int

const (
	// allocated is what active containers hold.
	allocated ledger = iota
	// reserved is what reservations on nodes wait for.
	reserved
	// claimed is room that preemption is freeing for a request.
	claimed
	// pending is what is asked for and not yet assigned. It includes what is reserved and claimed.
	pending
	ledgers
)

// totals holds, in each ledger, an amount and the containers that make it up.
type totals struct {
	amount [ledgers]resource.Vector
	count  [ledgers]int64
}

func (t *totals) add(l ledger, size *resource.Vector, n int64) {
	t.amount[l].Add(size, n)
	t.count[l] += n
}

func (t *totals) include(other *totals) {
	for l := range ledgers {
		t.amount[l].Add(&other.amount[l], 1)
		t.count[l] += other.count[l]
	}
}

// used is what counts as usage in orders and user limits. Each placement asks, and Plus would cost it more copies.
func (t *totals) used() (used resource.Vector) {
	used = t.amount[allocated]
	used.Add(&t.amount[reserved], 1)
	return used
}

// amount sums one of the app's ledgers over its partitions.
func (a *app) amount(l ledger) (sum resource.Vector) {
	for _, pa := range a.partitions {
		sum.Add(&pa.amount[l], 1)
	}
	return sum
}

// charge adds n of a request's containers to one ledger of its app, its user and its queues.
func (r *request) charge(l ledger, n int64) {
	if n == 0 {
		return
	}
	pa, size := r.owner, &r.size
	pa.add(l, size, n)
	pa.user.add(l, size, n)
	if (l == allocated || l == reserved) && pa.user.ready > 0 {
		pa.leaf.activeUse.Add(size, n)
	}
	if l == allocated {
		r.app.history.hold(size, n)
	}
	if r.master && l == allocated {
		pa.user.masters.Add(size, n)
	}
	for pq := pa.leaf; pq != nil; pq = pq.parent {
		pq.add(l, size, n)
		if r.master && l == allocated {
			pq.masters.Add(size, n)
		} else if r.master && l != pending {
			pq.mastersKept.Add(size, n)
		}
	}
	r.partition().chargeChanged(r, l, n)
}

// chargeReady adds n to the ready containers of a request, its user and its queues.
func (r *request) chargeReady(n int64) {
	if n == 0 {
		return
	}
	r.ready += n
	r.owner.user.addReady(n)
	for pq := r.owner.leaf; pq != nil; pq = pq.parent {
		pq.ready += n
	}
	r.partition().readyChanged(r, n)
}

// chargeLeaving adds n of a request's containers to what is leaving its queues.
func (r *request) chargeLeaving(n int64) {
	for pq := r.owner.leaf; pq != nil; pq = pq.parent {
		pq.leaving.Add(&r.size, n)
	}
}
