package scheduler

import (
	"maps"
	"slices"

	"example.com/bobbin/scheduler/model"
)

// A need is a leaf below its guarantee, with the work that it has yet to find room for in this round.
type need struct {
	leaf *share
	// apps and requests are what is left to look at. overLimit marks the second pass over the apps,
	// in which users above their share are served too.
	apps      []*tenancy
	requests  []*request
	passes    int
	overLimit bool
	// gangFrom is where the victims of the gang being served begin among the round's.
	gangFrom int
}

// needs lists the starved leaves in the order in which they are served, and finds the donors.
func (s *Scheduler) needs(rd *round) (needs []*need) {
	if !s.settings.Preemption.Enabled {
		return nil
	}
	for _, p := range s.pools {
		p.prepare()
		anyDonor := false
		for _, sh := range p.shares {
			kept := sh.amount[allocated].Minus(sh.leaving)
			over := sh.guaranteedShare == 0 || sh.fullness(&kept) > 1+s.settings.Preemption.DeadZone+tolerance
			if sh.queue.leaf && sh.queue.preemptable && sh.count[allocated] > 0 && over {
				rd.donors[sh], anyDonor = true, true
			}
		}
		if anyDonor || len(rd.promised) > 0 {
			needs = appendStarved(needs, p.root)
		}
	}
	return needs
}

func appendStarved(needs []*need, sh *share) []*need {
	if !sh.queue.leaf {
		sh.hungry.Scan(func(child *share) bool {
			needs = appendStarved(needs, child)
			return true
		})
	} else if sh.starved() {
		needs = append(needs, &need{leaf: sh})
	}
	return needs
}

func (leaf *share) starved() bool {
	coming := leaf.amount[allocated].Plus(leaf.amount[claimed])
	return leaf.guaranteedShare > 0 && leaf.fullness(&coming) < 1-tolerance
}

// serve does one piece of work for a starved leaf, and reports whether it is done with it.
func (s *Scheduler) serve(rd *round, nd *need) (done bool) {
	leaf := nd.leaf
	leaf.pool.prepare()
	switch {
	case len(nd.requests) > 0:
		r := nd.requests[0]
		midGang := r.Spec.Gang && r.claimed > 0 && r.claimed < r.ready
		if !midGang && !leaf.starved() {
			return true
		}
		if !midGang {
			nd.gangFrom = len(rd.chosen)
		}
		if r.ready <= r.claimed || r.tenancy.leaf != leaf || !midGang && !s.deserves(rd, r, nd.overLimit) {
			nd.requests = nd.requests[1:]
		} else if s.claimRoom(rd, r) == noRoom {
			nd.requests = nd.requests[1:]
			s.abandonGang(rd, r, nd.gangFrom)
		}
	case len(nd.apps) > 0:
		nd.requests, nd.apps = nd.apps[0].queued.Items(), nd.apps[1:]
	case nd.passes == 0 || nd.passes == 1 && leaf.queue.dividesAmongUsers():
		nd.overLimit = nd.passes > 0
		nd.passes++
		nd.apps = slices.SortedFunc(maps.Keys(leaf.tenancies), compareTenancies)
		rd.work += len(nd.apps)
	default:
		return true
	}
	return false
}

// abandonGang takes back the victims and claims of a gang for which only some room was found.
func (s *Scheduler) abandonGang(rd *round, r *request, victimsFrom int) {
	if !r.Spec.Gang || r.claimed == 0 {
		return
	}
	for _, c := range rd.chosen[victimsFrom:] {
		c.spare()
	}
	rd.chosen = rd.chosen[:victimsFrom]
	s.dropClaims(r, 0)
	s.sync(r)
	// Nodes that the hunts have given up on may be of use again.
	clear(rd.hunts)
}

// deserves reports whether r could start if it had room, counting what is already claimed.
func (s *Scheduler) deserves(rd *round, r *request, overLimit bool) bool {
	shape, u := r.shape(), r.tenancy.user
	amount := r.atOnce()
	ownRoom := shape.leaf.maximum.Minus(shape.leaf.amount[allocated]).Minus(shape.leaf.amount[claimed])
	used := u.amount[allocated].Plus(u.amount[claimed])
	standing := u.standing(&shape, &used)
	if !amount.FitsIn(&ownRoom) || standing.capped || standing.overShare && !overLimit || !s.possible(r) ||
		shape.overMasterLimit(len(r.reservations) == 0) >= 0 || !s.exposedOnceClaimed(r) {
		return false
	}
	for q := r.app.queue; shape.unstarted && !rd.started[r.app] && q != nil; q = q.parent {
		if !q.mayRunMore(rd.starting[q]) {
			return false
		}
	}
	return true
}

// exposedOnceClaimed is exposed, but for requests before r that have all their room claimed.
func (s *Scheduler) exposedOnceClaimed(r *request) bool {
	if s.exposed(r) {
		return true
	}
	exposed := true
	r.tenancy.queued.Descend(r, func(earlier *request) bool {
		if earlier.hides(r) && s.possible(earlier) {
			// It was served before r, and only if it was exposed in its turn.
			exposed = earlier.claimed == earlier.ready
			return false
		}
		return true
	})
	return exposed
}

// noteClaimant records that the round has kept room for r.
func (rd *round) noteClaimant(r *request) {
	if last := len(rd.claimants) - 1; last < 0 || rd.claimants[last] != r {
		rd.claimants = append(rd.claimants, r)
	}
	if a := r.app; a.State == model.AppPending && a.queue.capsRunning && !rd.started[a] {
		rd.started[a] = true
		for q := a.queue; q != nil; q = q.parent {
			rd.starting[q]++
		}
	}
}
