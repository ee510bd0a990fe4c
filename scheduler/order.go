package scheduler

import (
	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
)

// appBefore orders the apps of a leaf, given their usage.
func appBefore(a, b *app, usageA, usageB float64) bool {
	if a.Priority != b.Priority {
		return a.Priority > b.Priority
	}
	return usageA < usageB || usageA == usageB && a.Key < b.Key
}

func tenancyBefore(a, b *tenancy) bool { return appBefore(a.app, b.app, a.usage(), b.usage()) }

func compareTenancies(a, b *tenancy) int {
	if tenancyBefore(a, b) {
		return -1
	}
	return 1
}

// usage is the app's dominant share of the pool in a fair queue, and 0 in any other.
func (t *tenancy) usage() float64 {
	if !t.fair {
		return 0
	}
	used := t.used()
	return used.ShareOf(&t.leaf.pool.total)
}

// requestBefore orders the requests of one app.
func requestBefore(a, b *request) bool {
	if a.urgent != b.urgent {
		return a.urgent
	}
	if a.Spec.Priority != b.Spec.Priority {
		return a.Spec.Priority > b.Spec.Priority
	}
	return a.Key < b.Key
}

// exposed reports whether the app's request order lets r be considered now.
func (s *Scheduler) exposed(r *request) bool {
	t := r.tenancy
	if t.order == config.OrderNodeBiased || t.order == config.OrderWithinPriority && r.Spec.Priority == t.topPriority {
		return true
	}
	if first, _ := t.queued.Min(); !first.hides(r) {
		return true
	}
	head := s.head(t)
	return head == nil || !head.hides(r)
}

// hides reports whether r keeps another request of its app waiting, in an order that is not node-biased.
func (r *request) hides(other *request) bool {
	if r.tenancy.order == config.OrderStrict {
		return requestBefore(r, other)
	}
	return r.Spec.Priority > other.Spec.Priority
}

// head is the app's first request that could ever be placed. Those before it hide nothing.
func (s *Scheduler) head(t *tenancy) *request {
	if layout := t.leaf.pool.layout; t.headLayout != layout {
		t.head, t.headLayout = nil, layout
		t.queued.Scan(func(r *request) bool {
			if s.possible(r) {
				t.head = r
			}
			return t.head == nil
		})
	}
	return t.head
}

// An overtaking is the moment at which a lower priority first passed a request.
type overtaking struct {
	request *request
	at      model.Time
}

// noteOvertaken starts the clock of the requests that a lower priority has just passed.
func (s *Scheduler) noteOvertaken(by *request) {
	passed := by.tenancy.notOvertaken
	for passed != nil {
		r, ok := passed.Min()
		if !ok || r.Spec.Priority <= by.Spec.Priority {
			return
		}
		passed.Delete(r)
		r.overtakenAt = s.now
		s.overtaken = append(s.overtaken, overtaking{r, s.now})
	}
}

// promoteOvertaken puts first the requests that have been overtaken for max_locality_wait_ms.
func (s *Scheduler) promoteOvertaken() {
	for len(s.overtaken) > 0 && s.now >= s.overtaken[0].at.Add(s.settings.Scheduler.MaxLocalityWaitMS) {
		r, at := s.overtaken[0].request, s.overtaken[0].at
		s.overtaken[0].request, s.overtaken = nil, s.overtaken[1:]
		if r.overtakenAt != at {
			continue
		}
		s.refile(r, func() {
			r.tenancy.queued.Delete(r)
			r.urgent, r.stage = true, max(r.stage, takesAny)
			r.tenancy.queued.Set(r)
		})
	}
}
