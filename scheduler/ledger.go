package scheduler

import "example.com/bobbin/scheduler/resource"

// A ledger is one kind of total.
type ledger int

const (
	allocated ledger = iota
	reserved
	// claimed is room that preemption is freeing for a request.
	claimed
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

// used is what counts as usage in orders and user limits.
func (t *totals) used() resource.Vector { return t.amount[allocated].Plus(t.amount[reserved]) }

// charge adds n of a request's containers to one ledger of its app, its user and its queues.
func (r *request) charge(l ledger, n int64) {
	if n == 0 {
		return
	}
	t, size := r.tenancy, &r.size
	t.add(l, size, n)
	t.user.add(l, size, n)
	isUse := l == allocated || l == reserved
	if isUse && t.user.ready > 0 {
		t.leaf.activeUse.Add(size, n)
	}
	if isUse && n < 0 && t.fair {
		t.restoreLanes()
	}
	if r.master && l == allocated {
		t.leaf.pool.mastersVersion++
		t.user.masters.Add(size, n)
	}
	for sh := t.leaf; sh != nil; sh = sh.parent {
		sh.add(l, size, n)
		if r.master && l == allocated {
			sh.masters.Add(size, n)
		} else if r.master && l != pending {
			sh.mastersKept.Add(size, n)
		}
		if isUse {
			sh.noteMisranked()
		}
	}
	if n < 0 && l != pending {
		t.leaf.pool.stirred = true
	}
}

// chargeReady adds n to the ready containers of a request's user and queues.
func (r *request) chargeReady(n int64) {
	if n == 0 {
		return
	}
	t := r.tenancy
	t.user.addReady(n)
	for sh := t.leaf; sh != nil; sh = sh.parent {
		if sh.ready += n; sh.listed != (sh.ready > 0) {
			sh.noteMisranked()
		}
	}
	p := t.leaf.pool
	p.stirred = true
	p.arrived = p.arrived || n > 0
}

// chargeLeaving adds n of a request's containers to what is leaving its queues.
func (r *request) chargeLeaving(n int64) {
	r.leaving += n
	for sh := r.tenancy.leaf; sh != nil; sh = sh.parent {
		sh.leaving.Add(&r.size, n)
	}
}
