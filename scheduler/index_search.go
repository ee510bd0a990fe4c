package scheduler

import "example.com/bobbin/scheduler/model"

const (
	// minRejections is how many of a bucket's requests must refuse a node before the node remembers it.
	minRejections = 8
	// maxRejectedBuckets bounds what one node remembers. No one user can fill that.
	maxRejectedBuckets = 2 * model.MaxUserRequestKinds
	// minPruned is the smallest subtree of buckets that is worth weighing against the offer as a whole.
	minPruned = 4
	// visitsPerCorrection is about what correcting a list costs, with undoing that later, and
	// visitsPerFront what correcting a user's key does.
	visitsPerCorrection, visitsPerFront = 20, 2
)

// A search looks through one leaf's index for the request whose turn comes first among those that
// can use an offer. It decides on requests exactly as a scan of them all would. It only leaves out
// the visits that could not change the answer.
type search struct {
	offer *offer
	leaf  *partitionQueue
	// best is the best candidate so far, and bestTurn its turn.
	best     candidate
	bestTurn turn
	// unpassed counts the times that it has stopped at a request which may be able to use the offer.
	unpassed int
	// reach is worked out when a subtree first needs it.
	reach      reach
	reachKnown bool
	// pastGang says that every gang that is left to visit is behind the waiting one.
	pastGang bool

	// The rest is about the bucket that is being visited. ahead and behind say whether its class can
	// use the offer, for requests that are ahead of a waiting gang and for those behind it.
	bucket        *bucket
	ahead, behind screening
	// outdated is the list, and risen the front, that must be corrected before the visit can go on.
	outdated *appList
	risen    front
	// rejections counts the requests that refuse the node. It is −1 once one was left for any other reason.
	rejections int
}

type screening uint8

const (
	unscreened screening = iota
	mayUseOffer
	cannotUseOffer
)

// searchIndex returns the leaf's first request for which the offer does anything.
func searchIndex(leaf *partitionQueue, o *offer) candidate {
	x := &o.partition.index
	visits, filingsLeft := o.visits, x.filingsLeft
	if best := searchClasses(leaf, o); leaf.newHolder == nil || best.request == leaf.newHolder {
		return best
	}
	// A holder is let past limits that stop its old class, which may therefore have hidden it. Having
	// put off its move is charged to no budget.
	x.reclassify(leaf.newHolder)
	o.visits, x.filingsLeft = visits, filingsLeft
	return searchClasses(leaf, o)
}

func searchClasses(leaf *partitionQueue, o *offer) candidate {
	var se search
	se.offer, se.leaf = o, leaf
	switch {
	case o.yielded:
		se.visitNamed(o.yieldedTo)
	case o.backfillOnly:
		se.pastGang = true
		se.visitLocation(&leaf.backfill)
	default:
		se.visitAll()
	}
	drain(&o.partition.index.toReposition, (*bucket).reposition)
	return se.best
}

func (se *search) visitAll() {
	leaf, o := se.leaf, se.offer
	if n := o.node; n != nil && len(leaf.named) > 0 {
		se.visitNamed(onNode)
		se.visitNamed(onRack)
		se.visitLabels(n)
	}
	if o.mayBeginWaits() {
		se.visitLocation(&leaf.undecided)
	}
	if !o.localOnly {
		se.visitLocation(&leaf.anywhere)
	}
	se.visitLocation(&leaf.gangs)
}

// visitNamed visits the requests that name the offered node, or those that would take its rack.
func (se *search) visitNamed(near proximity) {
	named, n := se.leaf.named, se.offer.node
	if near == onNode {
		se.visitLocation(named[location{onNode, n.ID}])
		se.visitLocation(named[manyNodes])
	} else {
		se.visitLocation(named[location{onRack, n.Rack}])
		se.visitLocation(named[manyRacks])
	}
}

func (se *search) visitLabels(n *node) {
	if len(n.partition.selectors.byKey) == 0 {
		return
	}
	for _, m := range n.labelGroups {
		if se.offer.mayBeginWaits() {
			se.visitLocation(se.leaf.named[location{undecided, m.group.name}])
		}
		if !se.offer.localOnly {
			se.visitLocation(se.leaf.named[location{anyNode, m.group.name}])
		}
	}
}

func (se *search) visitLocation(tree *bucketTree) {
	if tree != nil && tree.root != nil {
		se.visitSubtree(tree.root)
	}
}

// visitSubtree visits buckets in order, and reports whether later ones may still do better.
func (se *search) visitSubtree(b *bucket) bool {
	if b == nil || se.offer.skips(&b.passedIn) || b.count >= minPruned && (!se.reaches(b) || se.offer.limitsStop(se.leaf, &b.subtree)) {
		return true
	}
	unpassed := se.unpassed
	if !se.visitSubtree(b.left) || se.best.action != pass && se.bestTurn.before(&b.turn) {
		return false
	}
	if g := se.offer.partition.kept.gang; g != nil && b.class.gangSize > 0 && !se.pastGang {
		se.pastGang = g.isAheadOf(se.leaf, &b.turn)
	}
	if !se.pastGang || se.offer.partition.kept.gang.mayLetStart(&b.class.need, b.class.runtimeLimitMS()) {
		se.visitBucket(b)
	}
	if b.tree.root.count > 1 && !b.isInPlace() || b.class.isDormant() {
		x := &se.offer.partition.index
		x.toReposition = append(x.toReposition, b)
	}
	goOn := se.visitSubtree(b.right)
	if goOn && se.unpassed == unpassed {
		se.offer.notePassed(&b.passedIn)
	}
	return goOn
}

// reaches is false only if every size in b's subtree is too large for the offer, or to be backfilled.
func (se *search) reaches(b *bucket) bool {
	if b.class.gangSize > 0 {
		return b.smallest.mayFitIn(&se.leaf.maximum) && (!se.pastGang || se.offer.partition.kept.gang.mayLetStart(&b.smallest, b.shortestMS))
	}
	if !se.reachKnown {
		se.reach, se.reachKnown = se.offer.reachIn(se.leaf), true
	}
	return se.reach.holds(&b.smallest)
}

func (se *search) visitBucket(b *bucket) {
	o, n := se.offer, se.offer.node
	o.visits++
	if n != nil && n.rejectedBuckets != nil && n.rejectedBuckets[b] == b.version {
		return
	}
	if !b.class.nodesCouldHold() || b.location.proximity == undecided && !o.mayBeDeclinedBy(b.class) {
		return
	}
	se.bucket, se.ahead, se.behind = b, unscreened, unscreened
	for {
		se.outdated, se.risen, se.rejections = nil, front{}, 0
		b.fronts.Scan(se.visitUser)
		if se.risen.list != nil {
			b.correctFront(se.risen)
			o.visits += visitsPerFront
			continue
		}
		if se.outdated == nil {
			break
		}
		o.partition.index.correct(se.outdated)
		o.visits += visitsPerCorrection
	}
	if se.rejections >= minRejections {
		if n.rejectedBuckets == nil || len(n.rejectedBuckets) >= maxRejectedBuckets {
			n.rejectedBuckets = map[*bucket]int64{}
		}
		n.rejectedBuckets[b] = b.version
	}
}

// visitUser visits the lists of the user who has the given front, and reports whether to go on.
func (se *search) visitUser(f front) bool {
	if se.best.action != pass && f.isAfter(&se.bestTurn) {
		se.rejections = -1
		se.unpassed++
		return false
	}
	if f.userKeyRose() {
		se.risen = f
		return false
	}
	first := f.list
	if !se.worthVisit(first) {
		return false
	}
	u := first.owner.user
	se.offer.visits++
	if !se.offer.admits(u, &se.bucket.class.shape) {
		se.rejections = -1
		return true
	}
	if !se.visitList(first) {
		return false
	}
	u.lists[se.bucket].Scan(func(l *appList) bool { return l == first || se.worthVisit(l) && se.visitList(l) })
	return se.outdated == nil
}

// worthVisit reports whether the list, or any after it, may still hold a better candidate.
func (se *search) worthVisit(l *appList) bool {
	if l.outdated() {
		se.outdated = l
		return false
	}
	return se.worthDeciding(l, l.first())
}

// worthDeciding reports whether the request, or any after it in the bucket, may be a better candidate.
func (se *search) worthDeciding(l *appList, r *request) bool {
	worth := se.ahead != cannotUseOffer && (se.behind != cannotUseOffer || !r.isBehindGang())
	if worth && se.best.action != pass {
		own := l.turnOf(r)
		if se.bestTurn.before(&own) {
			worth = false
			se.unpassed++
		}
	}
	if !worth {
		se.rejections = -1
	}
	return worth
}

// visitList decides on a list's requests in order, and reports whether later lists may do better.
func (se *search) visitList(l *appList) (goOn bool) {
	se.offer.visits++
	if se.offer.skips(&l.passedIn) {
		se.rejections = -1
		return true
	}
	goOn = true
	unpassed := se.unpassed
	l.requests.Scan(func(r *request) bool {
		goOn = se.worthDeciding(l, r)
		if !goOn {
			return false
		}
		if !r.eligible() {
			se.rejections = -1
			se.unpassed++
			return false
		}
		se.offer.visits++
		c := se.offer.decide(r, se.bucket.location.proximity)
		if c.action == pass {
			se.notePassed(r, c.cause)
			return true
		}
		se.best, se.bestTurn, se.rejections, goOn = c, l.turnOf(r), -1, false
		se.unpassed++
		return false
	})
	if goOn && se.unpassed == unpassed {
		se.offer.notePassed(&l.passedIn)
	}
	return goOn
}

// notePassed asks, the first time that a request is passed over, whether its whole class would be.
func (se *search) notePassed(r *request, why cause) {
	if why&nodeRefusals == 0 || se.offer.node == nil {
		se.rejections = -1
	} else if se.rejections >= 0 {
		se.rejections++
	}
	known, behindGang := &se.ahead, r.isBehindGang()
	if behindGang {
		known = &se.behind
	}
	if *known == unscreened {
		*known = cannotUseOffer
		if se.offer.mayPlaceClass(&se.bucket.class.shape, behindGang) {
			*known = mayUseOffer
		}
	}
}
