package scheduler

import (
	"fmt"

	"example.com/bobbin/scheduler/model"
)

// unsettledApps lists the apps whose containers or requests the running command has changed.
type unsettledApps struct{ list []*app }

func (u *unsettledApps) add(a *app) { mark(&u.list, &a.unsettled, a) }

// settle ends every command. It works out the consequences once all direct changes are in, so that
// they do not depend on the order of, say, the completions within one heartbeat.
func (t *appTable) settle() {
	// Settling one app can add others, such as those that depend on it.
	t.tellDependents()
	for i := 0; i < len(t.unsettled.list); i++ {
		t.settleApp(t.unsettled.list[i])
		t.tellDependents()
	}
	clear(t.unsettled.list)
	t.unsettled.list = t.unsettled.list[:0]
	for _, p := range t.partitions.all {
		if p.stale.capacity {
			p.stale.capacity = false
			t.reweighOrders()
		}
		p.rejudgeFailureRefusals()
		p.kept.dropInvalidReservations()
	}
}

// settleApp works out what the starts and ends of an app's containers mean for the app.
func (t *appTable) settleApp(a *app) {
	a.unsettled = false
	t.reviewFailures(a)
	drain(&a.brokenGangs, func(r *request) { t.kill(r, model.ReasonGangBroken) })
	if state, diagnostics := a.outcome(); state != "" && !a.State.Ended() {
		t.finish(a, state, diagnostics)
	}
	t.reviseExpectation(a)
	if a.State.Ended() {
		if a.unfinished == 0 && t.dependents[a.ID] != nil {
			t.announceEnd(a)
		} else if a.unfinished == 0 && !a.retired {
			a.noteRunTime()
			t.detach(a)
			t.journal.saveRetirement(a)
		}
	} else if ready := a.readyForWork(); ready != a.workMayStart {
		a.workMayStart, a.leasedAt = ready, t.clock.now
		if a.master != nil && a.master.Spec.Hadoop && !a.masterRuns() {
			t.dropHadoopWork(a)
		}
		a.updateRequests()
		t.applyTimeouts(a)
	}
}

// dropHadoopWork stops what a Hadoop master has left behind, and cancels what it was waiting for. Its
// next attempt starts afresh, and could neither use nor stop those containers.
func (t *appTable) dropHadoopWork(a *app) {
	for _, r := range a.requests {
		if r.master || !r.Spec.Hadoop {
			continue
		}
		t.kill(r, model.ReasonMasterEnded)
		if r.Count > r.Issued {
			r.Count = r.Issued
			r.partition().requestChanged(r)
			t.journal.recordRequest(r, "request_changed")
		}
	}
}

// outcome returns the state in which an app ends by itself now, if it does.
func (a *app) outcome() (model.AppState, string) {
	switch m := a.master; {
	case m != nil && m.Succeeded > 0:
		return model.AppSucceeded, ""
	case m != nil && m.GivenUp > 0:
		return model.AppFailed, fmt.Sprintf("the master failed %d of %d attempts%s", m.Failed, m.Spec.MaxRetries+1, m.LastFailure)
	case a.masterReleased:
		return model.AppKilled, "the master was released"
	case !a.AutoFinish || a.unfinished > 0 || len(a.requests) == 0 || len(a.WaitingFor) > 0:
		return "", ""
	}
	for _, r := range a.requests {
		if r.GivenUp > 0 {
			return model.AppFailed, fmt.Sprintf("%d of the %d indexes of %s failed for good%s", r.GivenUp, r.countIndexes().Total, r.Spec.ID, r.LastFailure)
		}
	}
	return model.AppSucceeded, ""
}

// finish ends an app: its requests and reservations go, and its containers are stopped.
func (t *appTable) finish(a *app, state model.AppState, diagnostics string) {
	t.stopWaitingForApps(a)
	a.FinishedAt, a.Diagnostics = t.clock.now, diagnostics
	t.setState(a, state)
	t.reviewFailures(a)
	t.clock.disarm(&a.timer)
	for _, r := range a.requests {
		r.update()
		t.kill(r, stopReasonOf(state))
	}
	t.allowance.left -= len(a.requests)
	t.unsettled.add(a)
	t.announceEnd(a)
}

// applyTimeouts lets an app start whose not_before has come, and ends one whose lifetime or lease has run out.
// The lease of an app with a master runs only while the master does, since nobody else could renew it.
func (t *appTable) applyTimeouts(a *app) {
	t.reviewFailures(a)
	t.reviseExpectation(a)
	if a.beforeStart && !a.State.Ended() && t.clock.due(&a.timer, a.NotBefore) {
		a.beforeStart = false
		a.updateRequests()
		t.allowance.left -= len(a.requests)
	}
	switch lifetimeMS := a.queue.lifetimeMS; {
	case a.State.Ended():
	case lifetimeMS > 0 && t.clock.due(&a.timer, a.SubmittedAt.Add(lifetimeMS)):
		t.finish(a, model.AppKilled, fmt.Sprintf("it passed the max_app_lifetime_ms of %d of its queue", lifetimeMS))
	case a.LeaseMS > 0 && (a.master == nil || a.workMayStart) && t.clock.due(&a.timer, t.clock.timeout(a.leasedAt, a.LeaseMS)):
		t.finish(a, model.AppFailed, fmt.Sprintf("its lease ran out: no allocate call for %d ms", a.LeaseMS))
	}
}
