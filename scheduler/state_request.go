package scheduler

import (
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

type request struct {
	model.Request
	app *app
	// owner is the app in the request's partition.
	owner  *partitionApp
	size   resource.Vector
	master bool
	// These come from parts of the spec that never change, so that a placement need not read those.
	hasInputs bool
	specBytes int
	chosen    model.IndexSet
	// pending is how many indexes need a container. ready is how many of those may start, with
	// nothing but room and their turn in the way.
	pending, ready int64
	unfinished     bool
	// toIssue holds the indexes that are to get a container if the count reaches them.
	toIssue model.IndexSet
	// indexes is what the app's outcomes count of it.
	indexes model.IndexCounts
	// counted is the spec with which it is in its app's footprint, or nil.
	counted *model.RequestSpec

	// retries holds the indexes that need another container, in order. It is nil if there are none.
	retries *set[model.Retry]

	active       []*container
	inlineActive [1]*container
	// leaving counts the active containers that are being stopped or have been chosen for preemption.
	leaving int64
	// perNode counts the active containers on each node. It is nil unless max_per_node limits them.
	perNode map[*node]int64

	// These are the room that is kept for it. claimed is the sum of the claims' counts.
	reservations       []*reservation
	inlineReservations [1]*reservation
	claims             []*claim
	claimed            int64
	reversals          reversals

	// chosenNodes holds the nodes of a gang's candidate: one for each member, or those to displace.
	chosenNodes []*node

	// selector is nil unless it needs labels or features.
	selector *selector
	preferences
	indexEntry
	failureRefusals

	// These cache possible, possibleBesideMasters, the last search for a gang's nodes, and layout.
	possibleEver, possibleWithMasters possibility
	gangFailure                       gangFailure
	knownLayout                       *gangLayout
	changed                           bool
}

// addRequest enters a request that is in no partition yet.
func (a *app) addRequest(record model.Request) *request {
	r := &request{Request: record, app: a, master: record.Spec.ID == model.MasterRequestID, preferences: preferencesOf(record.Spec)}
	r.hasInputs, r.specBytes, r.chosen = len(r.Spec.Inputs) > 0, r.Spec.AssignmentBytes(), r.Spec.Chosen()
	r.setSkipped(r.Skipped)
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

func (r *request) setSkipped(skipped model.IndexSet) {
	r.Skipped, r.toIssue = skipped, r.chosen
	if !skipped.IsZero() {
		r.toIssue = r.toIssue.Without(skipped)
	}
}

func (r *request) partition() *partition { return r.owner.leaf.partition }

// isRestartedMaster reports whether r is a master whose last attempt has left work running.
// restartedMasterWaives says what follows from that.
func (r *request) isRestartedMaster() bool { return r.master && r.app.active > len(r.active) }

// isRestartingGang reports whether a gang that is asked for again still has members of its last
// attempt. It keeps its turn meanwhile, but cannot be placed.
func (r *request) isRestartingGang() bool { return r.Spec.Gang && r.pending > 0 && len(r.active) > 0 }

// members is how many containers the request must get in one decision.
func (r *request) members() int64 {
	if r.Spec.Gang {
		return r.Count
	}
	return 1
}

// slotsIn is how many of the members fit into one node's room.
func (r *request) slotsIn(room *resource.Vector) int64 {
	slots := min(r.size.CountIn(room), r.members())
	if r.Spec.MaxPerNode > 0 {
		return min(slots, r.Spec.MaxPerNode)
	}
	return slots
}

// attach adds the request, with all that it holds, to the totals and indexes of a partition.
func (r *request) attach(owner *partitionApp) {
	r.owner = owner
	p := r.partition()
	r.size = p.names.Vector(r.Spec.Resources)
	r.selector = p.useSelector(r.Spec)
	p.requestChanged(r)
	r.judgedCount = 0
	r.charge(allocated, int64(len(r.active)))
	r.chargeLeaving(r.leaving)
	if len(r.active) > 0 {
		p.containersMoved()
	}
	p.kept.attach(r)
	r.update()
}

func (r *request) detach() {
	p := r.partition()
	p.stale.judgedRequests.Delete(r)
	p.kept.detach(r)
	r.setReady(0)
	r.setPending(0)
	r.charge(allocated, -int64(len(r.active)))
	r.chargeLeaving(-r.leaving)
	p.releaseSelector(r.selector)
}

// wanted works out pending and ready from the records.
func (r *request) wanted() (pending, ready int64) {
	a := r.app
	if a.State.Ended() {
		return 0, 0
	}
	pending = r.toIssue.CountIn(r.Unissued()) + int64(r.retriesWanted())
	if !a.mayStart() || !r.master && !a.workMayStart {
		return pending, 0
	}
	return pending, min(pending, r.roomUnderMaxRunning())
}

// roomUnderMaxRunning is how many more containers max_running allows. A gang's count is within it.
func (r *request) roomUnderMaxRunning() int64 {
	if r.Spec.MaxRunning == 0 || r.Spec.Gang {
		return model.MaxCount
	}
	return max(r.Spec.MaxRunning-int64(len(r.active)), 0)
}

// update brings the totals, the kept room and the index in line with the records, after a change to
// anything that wanted or shape reads.
func (r *request) update() {
	pending, ready := r.wanted()
	r.setPending(pending)
	r.partition().kept.trim(r, ready)
	r.setReady(ready)
	r.judgeFailureRefusals()
	unfinished := pending > 0 || len(r.active) > 0
	if unfinished && !r.unfinished {
		r.app.unfinished++
	} else if r.unfinished && !unfinished {
		r.app.unfinished--
	}
	r.unfinished = unfinished
	r.updateFootprint()
	indexes := r.countIndexes()
	r.app.outcomes.Indexes.Exchange(r.indexes, indexes)
	r.indexes = indexes
}

func (r *request) countIndexes() model.IndexCounts {
	return model.IndexCounts{Total: r.chosen.CountIn(r.everAsked()), GivenUp: r.GivenUp}
}

func (r *request) setPending(n int64) {
	r.charge(pending, n-r.pending)
	r.pending = n
}

func (r *request) setReady(n int64) {
	was, p := r.ready, r.partition()
	r.chargeReady(n - was)
	if n != was && p.kept.holdsGangReservation(r) {
		p.kept.endGangReservation()
	}
	switch {
	case was == 0 && n > 0:
		p.index.add(r)
	case was > 0 && n == 0:
		p.index.remove(r)
	default:
		p.index.reclassify(r)
	}
}
