package scheduler

import (
	"cmp"
	"slices"

	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

type request struct {
	model.Request
	app     *app
	tenancy *tenancy
	size    resource.Vector
	master  bool
	// pending is how many indexes need a container. ready is the same once nothing but room and its
	// turn stands in the way, and 0 before.
	pending, ready int64
	unfinished     bool

	active []*container
	// leaving counts the active containers that are being stopped or chosen for preemption.
	leaving int64
	// perNode counts the active containers on each node, if max_per_node limits them.
	perNode      map[*node]int64
	reservations []*reservation
	claims       []*claim
	claimed      int64

	preferences
	// class and lanes say where the request stands in its leaf's index.
	class *class
	lanes []*lane
	// urgent marks a request that lower priorities have overtaken for too long, since overtakenAt.
	urgent      bool
	overtakenAt model.Time

	possibility, possibilityBesideMasters possibility
	// unplaced remembers the last failure to find nodes for a gang.
	unplaced gangFailure
	// peerAddresses caches peers, and lastFailure words the last failure for the app's diagnostics.
	peerAddresses []string
	lastFailure   string
	changed       bool
}

func (s *Scheduler) addRequest(a *app, record model.Request) *request {
	r := &request{Request: record, app: a, master: record.Spec.ID == model.MasterRequestID, preferences: preferencesOf(record.Spec)}
	if r.Spec.MaxPerNode > 0 {
		r.perNode = map[*node]int64{}
	}
	if r.master {
		a.master = r
	}
	a.requests = append(a.requests, r)
	a.byID[r.Spec.ID] = r
	return r
}

func (r *request) record() model.Request {
	record := r.Request
	if record.Retries = nil; len(r.Retries) > 0 {
		record.Retries = slices.Clone(r.Retries)
	}
	return record
}

func (r *request) pool() *pool { return r.tenancy.leaf.pool }

// awaitedByWork reports whether r is a master whose last attempt has left work running. That work may
// never end without it, so it must not wait behind anything that may be waiting for that work's room.
func (r *request) awaitedByWork() bool { return r.master && r.app.active > len(r.active) }

// members is how many containers the request must get in one decision.
func (r *request) members() int64 {
	if r.Spec.Gang {
		return r.Count
	}
	return 1
}

// atOnce is the amount that the request must get in one decision.
func (r *request) atOnce() resource.Vector { return r.size.Times(r.members()) }

// slotsIn is how many of the members fit into one node's room.
func (r *request) slotsIn(room *resource.Vector) int64 {
	slots := min(r.size.CountIn(room), r.members())
	if r.Spec.MaxPerNode > 0 {
		return min(slots, r.Spec.MaxPerNode)
	}
	return slots
}

// attachRequest adds a request, with all that it holds, to its tenancy and everything above that.
func (s *Scheduler) attachRequest(r *request) {
	r.size = s.names.Vector(r.Spec.Resources)
	r.tenancy = s.tenancy(r.app, r.Spec.Partition)
	r.forgetVerdicts()
	s.chargeHoldings(r, 1)
	s.sync(r)
}

func (s *Scheduler) detachRequest(r *request) {
	s.dropClaims(r, 0)
	s.setReady(r, 0)
	s.setPending(r, 0)
	s.chargeHoldings(r, -1)
}

func (s *Scheduler) chargeHoldings(r *request, sign int64) {
	r.charge(allocated, sign*int64(len(r.active)))
	r.charge(reserved, sign*int64(len(r.reservations)))
	s.demanded.Add(&r.size, sign*int64(len(r.active)))
	if leaving := r.leaving; leaving > 0 {
		r.chargeLeaving(sign * leaving)
		r.leaving = leaving
	}
}

// retriesWanted counts the retries of indexes that are still below the count.
func (r *request) retriesWanted() int {
	wanted, _ := r.findRetry(r.Count)
	return wanted
}

func (r *request) findRetry(index int64) (int, bool) {
	return slices.BinarySearchFunc(r.Retries, index, func(retry model.Retry, index int64) int { return cmp.Compare(retry.Index, index) })
}

// takeIndex gives out the lowest index that needs a container.
func (r *request) takeIndex() model.Retry {
	if r.retriesWanted() > 0 {
		next := r.Retries[0]
		r.Retries = r.Retries[1:]
		return next
	}
	r.Issued++
	return model.Retry{Index: r.Issued - 1, Attempt: r.GangRestarts + 1, Failures: r.GangFailures}
}

func (r *request) wanted() (pending, ready int64) {
	a := r.app
	if a.State.Ended() {
		return 0, 0
	}
	pending = max(r.Count-r.Issued, 0) + int64(r.retriesWanted())
	if r.master && len(a.WaitingFor) > 0 || !r.master && !a.open {
		return pending, 0
	}
	return pending, pending
}

// sync brings the totals, the reservations and the index in line with a request's record. Whatever
// changes a request or its app's readiness ends by calling it.
func (s *Scheduler) sync(r *request) {
	pending, ready := r.wanted()
	s.setPending(r, pending)
	s.dropClaims(r, ready)
	for int64(len(r.reservations)) > ready {
		s.unreserve(r.reservations[len(r.reservations)-1])
	}
	s.setReady(r, ready)
	if unfinished := pending > 0 || len(r.active) > 0; unfinished != r.unfinished {
		if r.unfinished = unfinished; unfinished {
			r.app.unfinished++
		} else {
			r.app.unfinished--
		}
	}
}

func (s *Scheduler) setPending(r *request, n int64) {
	r.charge(pending, n-r.pending)
	s.demanded.Add(&r.size, n-r.pending)
	r.pending = n
}

func (s *Scheduler) setReady(r *request, n int64) {
	was := r.ready
	r.ready = n
	r.chargeReady(n - was)
	if p := r.pool(); n != was && p.gang != nil && p.gang.request == r {
		p.reserveForGang(nil)
	}
	switch {
	case was == 0 && n > 0:
		s.enqueue(r)
	case was > 0 && n == 0:
		s.dequeue(r)
	case n > 0:
		s.reclassify(r)
	}
}

// peers lists the addresses of a gang's members by index.
func (r *request) peers() []string {
	if r.Spec.Gang && r.peerAddresses == nil {
		r.peerAddresses = make([]string, r.Issued)
		for _, c := range r.active {
			if i := c.Index - r.Spec.FirstIndex; i < r.Issued {
				r.peerAddresses[i] = cmp.Or(c.node.Address, c.node.ID)
			}
		}
	}
	return r.peerAddresses
}
