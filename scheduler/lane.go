package scheduler

// A lane is one app's ready requests in one bucket.
//
// Two things about an app change too often to be carried to all its lanes: its usage, in a fair
// queue, and which of its requests its order lets through. So a lane starts out optimistic, with no
// usage and nothing hidden. A search that meets it corrects it (lifts or parks it), and the
// tenancy undoes the corrections when they may have become too pessimistic.
type lane struct {
	tenancy  *tenancy
	bucket   *bucket
	requests *set[*request]
	// usage is never above the app's real one.
	usage            float64
	parked, adjusted bool
}

func laneBefore(a, b *lane) bool { return appBefore(a.tenancy.app, b.tenancy.app, a.usage, b.usage) }

func (l *lane) list() {
	u, b := l.tenancy.user, l.bucket
	own := u.lanes[b]
	if own == nil {
		own = newSet(laneBefore)
		u.lanes[b] = own
	}
	if b.fronts == nil {
		b.fronts = newSet(laneBefore)
	}
	if front, ok := own.Min(); !ok || laneBefore(l, front) {
		if ok {
			b.fronts.Delete(front)
		}
		b.fronts.Set(l)
	}
	own.Set(l)
	b.version++
}

func (l *lane) unlist() {
	u, b := l.tenancy.user, l.bucket
	own := u.lanes[b]
	remove(own, l)
	next, ok := own.Min()
	if !ok {
		delete(u.lanes, b)
	}
	if !ok || laneBefore(l, next) {
		if remove(b.fronts, l); ok {
			b.fronts.Set(next)
		}
	}
}

// outdated reports whether a search must correct the lane before it can judge its requests.
func (s *Scheduler) outdated(l *lane) bool {
	first, _ := l.requests.Min()
	return l.usage != l.tenancy.usage() || !s.exposed(first)
}

func (s *Scheduler) correct(l *lane) {
	t := l.tenancy
	l.unlist()
	first, _ := l.requests.Min()
	if l.parked = !s.exposed(first); !l.parked {
		l.usage = t.usage()
		l.list()
	}
	if len(t.adjusted) == 0 {
		t.leaf.pool.adjusted[t] = struct{}{}
	}
	mark(&t.adjusted, &l.adjusted, l)
}

// restoreLanes undoes every correction.
func (t *tenancy) restoreLanes() {
	if len(t.adjusted) == 0 {
		return
	}
	delete(t.leaf.pool.adjusted, t)
	drain(&t.adjusted, func(l *lane) {
		if !l.parked {
			l.unlist()
		}
		l.usage, l.parked, l.adjusted = 0, false, false
		l.list()
	})
}
