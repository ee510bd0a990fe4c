package scheduler

// A front is one user's first list in a bucket. It holds copies of what orders it, since a bucket may have
// thousands, and a comparison that followed pointers would spend its time on waiting for memory.
type front struct {
	appPriority int64
	// appKey and userKey are the two parts of the order's key. Neither is above the real one.
	appKey, userKey float64
	submission      int64
	history         *userHistory
	list            *appList
}

func (f *front) orderKey() float64 { return f.appKey + f.userKey }

func frontBefore(a, b front) bool {
	if a.appPriority != b.appPriority {
		return a.appPriority > b.appPriority
	}
	keyA, keyB := a.orderKey(), b.orderKey()
	return keyA < keyB || keyA == keyB && a.submission < b.submission
}

// isAfter reports whether every request of this list and of later ones comes after t.
func (f *front) isAfter(t *turn) bool {
	return frontBefore(front{appPriority: t.appPriority, appKey: t.orderKey, submission: t.appKey}, *f)
}

// userKeyRose reports whether a search must correct the front before it can go through its user's lists.
func (f *front) userKeyRose() bool { return f.history != nil && f.history.key != f.userKey }

// asFront returns the entry that the list has, if it is its user's first.
func (l *appList) asFront() front {
	a := l.owner.app
	return front{a.Priority, l.appKey, l.userKey, a.Key, a.history, l}
}

func (l *appList) enterFronts() {
	l.userKey = l.owner.app.userKey()
	l.bucket.fronts.Set(l.asFront())
}

// correctFront gives a front its user's present key.
func (b *bucket) correctFront(f front) {
	b.fronts.Delete(f)
	f.userKey, f.list.userKey = f.history.key, f.history.key
	b.fronts.Set(f)
}
