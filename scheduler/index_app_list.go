package scheduler

// An appList is one app's ready requests in one bucket.
//
// Two things about an app change too often to be carried to all its lists: its key in the leaf's
// order, and which of its requests are eligible. So a list starts out optimistic, with no usage and
// all its requests taken for eligible. A search that meets it corrects it: it gets the app's real key,
// or is parked if its first request is not eligible. resetLists undoes an app's corrections when they
// may have become too pessimistic.
type appList struct {
	owner    *partitionApp
	bucket   *bucket
	requests *set[*request]
	// appKey is the app's own part of its key, and never above the real one. userKey is the same for
	// the user's part, and holds only while the list is among its bucket's fronts.
	appKey, userKey   float64
	parked, corrected bool
	// passedIn is the sweep in which the offer was of no use to any of its requests.
	passedIn passMark
}

func listBefore(a, b *appList) bool {
	return appComesFirst(a.owner.app, b.owner.app, a.appKey, b.appKey)
}

// lowestAppKey is the list's appKey with no usage.
func (l *appList) lowestAppKey() float64 {
	return l.owner.app.workKey(l.bucket.location == forBackfill)
}

func (l *appList) realAppKey() float64 { return l.lowestAppKey() + l.owner.usageKey() }

// listIn returns the app's list in a bucket. It makes an empty one if there is none.
func (pa *partitionApp) listIn(b *bucket) *appList {
	lists := pa.listsAt(b.location)
	l := lists[b]
	if l == nil {
		l = reuse(&pa.leaf.partition.index.spareList, func() *appList { return &appList{requests: newSet(requestBefore)} })
		*l = appList{owner: pa, bucket: b, requests: l.requests}
		l.appKey, lists[b] = l.lowestAppKey(), l
		b.addList(pa.user)
		l.show()
	}
	return l
}

func (pa *partitionApp) listsAt(at location) map[*bucket]*appList {
	if at.proximity != undecided {
		return pa.lists
	}
	if pa.undecidedLists == nil {
		pa.undecidedLists = map[*bucket]*appList{}
	}
	return pa.undecidedLists
}

func (l *appList) first() *request {
	first, _ := l.requests.Min()
	return first
}

func (l *appList) turnOf(r *request) turn {
	return turnOf(r, l.appKey+l.owner.app.userKey(), l.bucket.location.proximity)
}

func (l *appList) add(r *request) {
	l.requests.Set(r)
	l.bucket.admit(l.turnOf(r))
}

// remove takes out a request, and the list itself if that was its last.
func (l *appList) remove(r *request) {
	l.requests.Delete(r)
	if l.requests.Len() == 0 {
		l.hide()
		delete(l.owner.listsAt(l.bucket.location), l.bucket)
		l.bucket.lists--
	}
}

// show enters the list in its user's order and, if it is the user's first, in its bucket's.
func (l *appList) show() {
	u, b := l.owner.user, l.bucket
	own := u.lists[b]
	if own == nil {
		own = newSet(listBefore)
		u.lists[b] = own
	}
	if front, ok := own.Min(); !ok || listBefore(l, front) {
		if ok {
			b.fronts.Delete(front.asFront())
		}
		l.enterFronts()
	}
	own.Set(l)
}

func (l *appList) hide() {
	u, b := l.owner.user, l.bucket
	own := u.lists[b]
	own.Delete(l)
	next, ok := own.Min()
	if !ok {
		delete(u.lists, b)
	}
	if !ok || listBefore(l, next) {
		b.fronts.Delete(l.asFront())
		if ok {
			next.enterFronts()
		}
	}
}

// outdated reports whether a search must correct the list before it can go through its requests.
func (l *appList) outdated() bool { return l.appKey != l.realAppKey() || !l.first().eligible() }

func (x *requestIndex) correct(l *appList) {
	pa := l.owner
	l.hide()
	l.parked = !l.first().eligible()
	if !l.parked {
		l.appKey = l.realAppKey()
		pa.highestListKey = max(pa.highestListKey, pa.usageKey())
		l.show()
	}
	if len(pa.correctedLists) == 0 {
		x.corrected[pa] = struct{}{}
	}
	mark(&pa.correctedLists, &l.corrected, l)
}

// resetLists undoes every correction of an app's lists.
func (x *requestIndex) resetLists(pa *partitionApp) {
	if len(pa.correctedLists) == 0 {
		return
	}
	delete(x.corrected, pa)
	pa.highestListKey = 0
	drain(&pa.correctedLists, (*appList).reset)
}

func (l *appList) reset() {
	if !l.parked {
		l.hide()
	}
	l.appKey, l.parked, l.corrected = l.lowestAppKey(), false, false
	l.show()
	l.bucket.admit(l.turnOf(l.first()))
}

// reorder must follow any change to an app's workKey, and any fall of its userKey.
func (x *requestIndex) reorder(pa *partitionApp) {
	x.resetLists(pa)
	for _, l := range pa.lists {
		l.reset()
	}
	for _, l := range pa.undecidedLists {
		l.reset()
	}
}

func (x *requestIndex) resetAllLists() {
	for pa := range x.corrected {
		x.resetLists(pa)
	}
}

// usageChanged must follow any change that can lower an app's usageKey. That may rise unannounced.
func (x *requestIndex) usageChanged(pa *partitionApp) {
	if pa.highestListKey > 0 && pa.usageKey() < pa.highestListKey {
		x.resetLists(pa)
	}
}
