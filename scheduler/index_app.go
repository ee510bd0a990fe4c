package scheduler

import (
	"cmp"

	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
)

// An appIndex is one app's part of the index. It knows which of the app's requests may be considered
// under its request order.
type appIndex struct {
	appOrder
	requestOrder string
	// queued holds the ready requests in order. For an app in node-biased order, notOvertaken holds
	// those of them that no lower priority has passed.
	queued, notOvertaken *set[*request]
	// topPriority is at least that of any request in queued.
	topPriority int64
	// yieldingSince is when a later app was first given a node ahead of it for being more local, or 0.
	yieldingSince model.Time
	// firstPossible caches firstPossibleRequest, as of the layout version firstPossibleAt.
	firstPossible   *request
	firstPossibleAt int64

	lists, undecidedLists map[*bucket]*appList
	// correctedLists holds the lists that a search has corrected, and highestListKey their highest usageKey.
	correctedLists []*appList
	highestListKey float64
}

func newAppIndex(a *app, p *partition) appIndex {
	x := appIndex{
		appOrder: a.queue.order, requestOrder: cmp.Or(a.RequestOrder, p.settings.Scheduler.RequestOrder),
		queued: newSet(requestBefore), lists: map[*bucket]*appList{},
	}
	if x.requestOrder == config.OrderNodeBiased {
		x.notOvertaken = newSet(requestBefore)
	}
	return x
}

func (pa *partitionApp) enqueue(r *request) {
	x, leaf := &pa.appIndex, pa.leaf
	if leaf.appsWithDemand == nil {
		leaf.appsWithDemand = map[*partitionApp]struct{}{}
	}
	if x.queued.Len() == 0 {
		leaf.appsWithDemand[pa] = struct{}{}
		if leaf.partition.global {
			pa.stopYielding()
		}
	}
	leaf.requests++
	if x.queued.Len() == 0 || r.Spec.Priority > x.topPriority {
		x.topPriority = r.Spec.Priority
	}
	x.queued.Set(r)
	if x.notOvertaken != nil {
		x.notOvertaken.Set(r)
	}
}

func (pa *partitionApp) dequeue(r *request) {
	x := &pa.appIndex
	x.queued.Delete(r)
	pa.leaf.requests--
	if x.queued.Len() == 0 {
		delete(pa.leaf.appsWithDemand, pa)
		if pa.leaf.partition.global {
			pa.leaf.notYielding.Delete(pa)
		}
	}
	if x.notOvertaken != nil {
		x.notOvertaken.Delete(r)
	}
}

// eligible reports whether the app's request order lets r be considered now.
func (r *request) eligible() bool {
	pa := r.owner
	if pa.requestOrder == config.OrderWithinPriority && r.Spec.Priority == pa.topPriority || pa.requestOrder == config.OrderNodeBiased {
		return true
	}
	if first, _ := pa.queued.Min(); !first.blocks(r) {
		return true
	}
	first := pa.firstPossibleRequest()
	return first == nil || !first.blocks(r)
}

// blocks reports whether r keeps another request of its app waiting, in an order that is not node-biased.
func (r *request) blocks(other *request) bool {
	if r.owner.requestOrder == config.OrderStrict {
		return requestBefore(r, other)
	}
	return r.Spec.Priority > other.Spec.Priority
}

// firstPossibleRequest is the app's first request that could ever be placed, or nil. Those before it
// block nothing.
func (pa *partitionApp) firstPossibleRequest() *request {
	if version := pa.leaf.partition.stale.layoutVersion; pa.firstPossibleAt != version {
		pa.firstPossible, pa.firstPossibleAt = nil, version
		pa.queued.Scan(func(r *request) bool {
			if r.possible() {
				pa.firstPossible = r
			}
			return pa.firstPossible == nil
		})
	}
	return pa.firstPossible
}

// An overtaking is the moment at which a lower priority first passed a request.
type overtaking struct {
	request *request
	at      model.Time
}

// noteOvertaken starts the clock of the requests that a lower priority has just passed.
func (x *requestIndex) noteOvertaken(by *request) {
	passed, now := by.owner.notOvertaken, x.partition.clock.now
	for passed != nil {
		r, ok := passed.Min()
		if !ok || r.Spec.Priority <= by.Spec.Priority {
			return
		}
		passed.Delete(r)
		r.overtakenAt = now
		x.overtaken = append(x.overtaken, overtaking{r, now})
	}
}

// promoteOvertaken puts first the requests that have been overtaken for max_locality_wait_ms.
func (x *requestIndex) promoteOvertaken() {
	p := x.partition
	for len(x.overtaken) > 0 && x.filingsLeft > 0 && p.clock.now >= x.overtaken[0].at.Add(p.settings.Scheduler.MaxLocalityWaitMS) {
		r, at := x.overtaken[0].request, x.overtaken[0].at
		x.overtaken[0].request, x.overtaken = nil, x.overtaken[1:]
		if r.overtakenAt != at {
			// It has left the index since.
			continue
		}
		x.refile(r, func() {
			r.owner.queued.Delete(r)
			r.promoted, r.stage = true, max(r.stage, takesAny)
			r.owner.queued.Set(r)
		})
	}
}
