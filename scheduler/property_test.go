package scheduler

import (
	"slices"
	"testing"

	"example.com/bobbin/scheduler/model"
)

func TestRandomHistories(t *testing.T) {
	seen := map[string]int{}
	eachSeed(t, *histories, func(t *testing.T, seed uint64) {
		w := newWorld(t, seed, seen)
		w.playHistory(func() {})
	}, 1798713231106, 1798713231458, 1798713231509)
	requireCases(t, seen,
		"container_preempted", "container_lost", "preemption_cancelled", "reservation_made", "queue_removed", "node_lost",
		"node_drain_begun", "node_avoided", "placed behind a gang", "command in a paused round", "placed as explained",
		"explained as about to start", "more local request found", "backfilled on a node")
}

// playHistory makes random things happen, and then lets the cluster come to rest and run empty.
// Half of the histories have tiny budgets, and give commands while Schedule has work left.
func (w *world) playHistory(afterStep func()) {
	if d := w.dice; d.chance(50) {
		tiny := defaultBudgets
		tiny.placements, tiny.offers, tiny.preemption = 1+d.IntN(3), 1+d.IntN(2), oneOf(d, 1, 3, 10)
		w.indexed.budgets, w.naive.budgets, w.interrupts = tiny, tiny, true
	}
	for range 300 {
		w.step()
		if w.dice.chance(10) {
			w.checkWaitsAreExplained()
		}
		afterStep()
	}
	w.interrupts, w.indexed.budgets, w.naive.budgets = false, defaultBudgets, defaultBudgets
	w.checkPreemptionRests()
	w.checkEverythingIsServed()
	w.checkNothingIsLeft()
}

// round lets a second pass and every node report. Containers end when told to, or if ends says so.
func (w *world) round(ends func(*container) bool) {
	w.now = w.now.Add(1000)
	w.tick()
	for _, n := range w.indexed.nodes.byKey.Items() {
		if n.State == model.NodeLost {
			continue
		}
		beat := &model.Heartbeat{NodeID: n.ID, Running: []string{}, Healthy: new(true)}
		for _, c := range byKey(n.containers) {
			if c.State == model.ContainerStopping || ends(c) {
				beat.Completed = append(beat.Completed, model.Completion{ID: c.ID})
			} else {
				beat.Running = append(beat.Running, c.ID)
			}
		}
		w.beat(beat, false)
	}
}

// checkPreemptionRests runs until a stretch passes in which nothing happens but, perhaps, preemption
// and what it brings about. In such a stretch preemption must die down.
func (w *world) checkPreemptionRests() {
	const stretch = 25
	quiet, lastPreemption := 0, 0
	others := func() [2]int {
		// An index that stops waiting for another node may begin to preempt.
		retryWaits := 0
		for _, a := range w.indexed.apps.byID {
			if a.failures != nil {
				retryWaits += a.failures.waits.Len()
			}
		}
		return [2]int{retryWaits, w.seen["container_failed"] + w.seen["app_killed"] + w.seen["app_failed"] + w.seen["node_drain_begun"]}
	}
	for quiet < stretch && w.indexed.settings.Preemption.Enabled {
		othersBefore, preemptionsBefore := others(), w.indexed.Stats().Preemptions
		w.round(func(*container) bool { return false })
		if quiet++; others() != othersBefore {
			quiet, lastPreemption = 0, 0
		} else if w.indexed.Stats().Preemptions != preemptionsBefore {
			lastPreemption = quiet
		}
	}
	if lastPreemption > stretch-5 {
		w.fatalf("preemption goes on although nothing else happens")
	}
}

// checkEverythingIsServed lets all work end. A master ends after its app's other work, which ends only
// while the master runs. Whenever that comes to a halt, whatever still waits must be unable to fit;
// then one app is killed.
func (w *world) checkEverythingIsServed() {
	s := w.indexed
	for idle := 0; len(s.apps.byID) > 0; {
		before := s.Seq()
		w.round(func(c *container) bool {
			return c.request.app.workMayStart && (!c.request.master || c.request.app.unfinished == 1)
		})
		if idle++; s.Seq() != before {
			idle = 0
		}
		// A request may be overtaken for max_locality_wait_ms, and then wait as long again for its nodes.
		if idle < 8 {
			continue
		}
		apps, mustStart := s.apps.byKey(), couldStart
		if stranded := slices.DeleteFunc(slices.Clone(apps), func(a *app) bool { return a.workMayStart || a.active == 0 }); len(stranded) > 0 {
			apps, mustStart = stranded, hasFreeRoom
		}
		for _, a := range apps {
			for _, r := range a.requests {
				if mustStart(r) {
					explanation, _ := s.Explain(w.now, a.ID)
					w.fatalf("%s/%s %+v could fit, and waits in an idle cluster: %+v", a.ID, r.Spec.ID, r.Spec, explanation.Reasons)
				}
			}
		}
		w.kill(apps[0].ID)
		idle = 3
	}
}

// couldStart is for a cluster in which only masters run.
func couldStart(r *request) bool {
	if r.ready == 0 {
		return false
	}
	q := r.question(rightNow)
	admitted := q.about(admissionLimits).allows(nil)
	// Only what is allocated counts against the user of a holder.
	q.holder = true
	return r.possibleBesideMasters() && r.eligible() && admitted && q.about(userCap).allows(nil)
}

// hasFreeRoom is for the master of an app whose work waits for it.
func hasFreeRoom(r *request) bool {
	for pq := r.owner.leaf; pq != nil; pq = pq.parent {
		if room := pq.maximum.Minus(pq.amount[allocated]); !r.size.FitsIn(&room) {
			return false
		}
	}
	return r.ready > 0 && slices.ContainsFunc(r.partition().nodes.Items(), func(n *node) bool { return n.schedulable && r.size.FitsIn(&n.free) })
}

func (w *world) checkNothingIsLeft() {
	s := w.indexed
	for _, p := range s.partitions.all {
		x := &p.index
		if p.root.totals != (totals{}) || p.apps+x.gangs+x.withPreferences+len(x.sizes)+len(x.corrected)+len(x.naming)+len(p.selectors.byKey)+p.kept.reservedNodes.Len() != 0 || p.kept.gang != nil {
			w.fatalf("partition %q is not empty: %+v", p.name, p.root.totals)
		}
	}
	if s.containers.byKey.count+len(s.apps.dependents) != 0 {
		w.fatalf("something is left after every app has ended")
	}
}
