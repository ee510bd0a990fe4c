package scheduler

import (
	"cmp"

	"example.com/bobbin/scheduler/resource"
)

// A shape is what a verdict needs to know of a request, apart from its user and the nodes that it
// names. Many requests share one, so the index can ask about all of them at once.
type shape struct {
	leaf      *partitionQueue
	size      *resource.Vector
	selector  *selector
	runtimeMS int64
	// gangSize is 0 except for a gang, and gangPerNode is the most of its members that may share a node.
	gangSize, gangPerNode int64
	// exempt holds the causes that never count against it.
	exempt cause
	master bool
	// holder says that room is kept for it somewhere, and canReserve that it needs more than that.
	holder, canReserve bool
}

// restartedMasterWaives is what does not hold for a master whose last attempt has left work running.
// That work may never end without it, so it must not wait for anything that may be waiting for the
// work's room. Queues' maxima and the claims of preemption still hold.
const restartedMasterWaives = masterLimit | userLimits | roomReserved | gangAhead

func (r *request) shape() (s shape) {
	s.takeFrom(r)
	return s
}

// takeFrom fills in an empty shape.
func (s *shape) takeFrom(r *request) {
	kept := int64(len(r.reservations)) + r.claimed
	s.leaf, s.size, s.selector, s.runtimeMS = r.owner.leaf, &r.size, r.selector, r.Spec.MaxRuntimeMS
	s.exempt, s.master, s.holder, s.canReserve = r.exemptions(), r.master, kept > 0, kept < r.readyToReserve()
	if r.Spec.Gang {
		s.gangSize, s.gangPerNode = r.Count, min(cmp.Or(r.Spec.MaxPerNode, r.Count), r.Count)
	}
}

func (r *request) exemptions() (exempt cause) {
	a := r.app
	switch {
	case !r.master:
		exempt = masterLimit
	case r.isRestartedMaster():
		exempt = restartedMasterWaives
	}
	if a.StartedAt != 0 || !a.queue.limitsRunning {
		exempt |= runningLimits
	}
	if !a.queue.limitsUsers() {
		exempt |= userLimits
	}
	return exempt
}

// question asks about every request of the shape, as things are now.
func (s *shape) question(behindGang bool) question {
	q := question{shape: *s, waived: s.exempt}
	if !behindGang {
		q.waived |= gangAhead
	}
	return q
}

func (s *shape) runtimeLimitMS() int64 { return cmp.Or(s.runtimeMS, noRuntimeLimit) }

// atOnce is the amount that must be given in one decision.
func (s *shape) atOnce() resource.Vector {
	if s.gangSize > 0 {
		return s.size.Times(s.gangSize)
	}
	return *s.size
}

// mayKeepRoom reports whether the shape may make reservations, and hold back later work.
func (s *shape) mayKeepRoom() bool {
	q := question{shape: *s, horizon: besideMasters}
	return s.leaf.queue.reserves && q.byMaximum(nil).cause == none
}
