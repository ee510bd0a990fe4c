package scheduler

import (
	"fmt"
	"slices"

	"example.com/bobbin/scheduler/model"
)

// outcome returns the state in which an app ends by itself now, if it does.
func (a *app) outcome() (model.AppState, string) {
	switch m := a.master; {
	case m != nil && m.Succeeded > 0:
		return model.AppSucceeded, ""
	case m != nil && m.GivenUp > 0:
		return model.AppFailed, fmt.Sprintf("the master failed %d of %d attempts%s", m.Failed, m.Spec.MaxRetries+1, m.lastFailure)
	case a.masterReleased:
		return model.AppKilled, "the master was released"
	case !a.AutoFinish || a.unfinished > 0 || len(a.requests) == 0 || len(a.WaitingFor) > 0:
		return "", ""
	}
	for _, r := range a.requests {
		if r.GivenUp > 0 {
			return model.AppFailed, fmt.Sprintf("%d of the %d indexes of %s failed for good%s", r.GivenUp, max(r.Count, r.Issued), r.Spec.ID, r.lastFailure)
		}
	}
	return model.AppSucceeded, ""
}

// finish ends an app: its requests and reservations go, and its containers are stopped.
func (s *Scheduler) finish(a *app, state model.AppState, diagnostics string) {
	s.stopWaitingForApps(a)
	a.FinishedAt, a.Diagnostics = s.now, diagnostics
	s.setAppState(a, state)
	s.alarms.disarm(&a.alarm)
	reason := model.ReasonAppFinished
	if state == model.AppKilled {
		reason = model.ReasonKilled
	}
	for _, r := range a.requests {
		s.sync(r)
		for _, c := range byKey(r.active) {
			s.stop(c, model.ContainerKilled, reason)
		}
	}
	s.unsettle(a)

	dependents := s.dependents[a.ID]
	delete(s.dependents, a.ID)
	for _, dependent := range dependents {
		s.resolveDependency(dependent, a.ID, state)
	}
}

func (s *Scheduler) resolveDependency(a *app, id string, state model.AppState) {
	if a.State.Ended() {
		return
	}
	if state != model.AppSucceeded {
		s.finish(a, model.AppFailed, fmt.Sprintf("it depends on app %s, which ended as %s", id, state))
		return
	}
	if a.WaitingFor = without(slices.Clone(a.WaitingFor), id); len(a.WaitingFor) == 0 {
		a.WaitingFor = nil
		s.syncRequests(a)
	}
	s.recordApp(a, "app_updated")
	s.unsettle(a)
}

func (s *Scheduler) stopWaitingForApps(a *app) {
	for _, id := range a.WaitingFor {
		if s.dependents[id] = without(s.dependents[id], a); len(s.dependents[id]) == 0 {
			delete(s.dependents, id)
		}
	}
	a.WaitingFor = nil
}

// applyAppTimeouts rings for an app's lifetime and lease. The lease of an app with a master runs only
// while the master does, since nobody else could renew it.
func (s *Scheduler) applyAppTimeouts(a *app) {
	switch lifetimeMS := a.queue.lifetimeMS; {
	case a.State.Ended():
	case lifetimeMS > 0 && s.due(&a.alarm, a.SubmittedAt.Add(lifetimeMS)):
		s.finish(a, model.AppKilled, fmt.Sprintf("it passed the max_app_lifetime_ms of %d of its queue", lifetimeMS))
	case a.LeaseMS > 0 && (a.master == nil || a.open) && s.due(&a.alarm, s.timeout(a.leasedAt, a.LeaseMS)):
		s.finish(a, model.AppFailed, fmt.Sprintf("its lease ran out: no allocate call for %d ms", a.LeaseMS))
	}
}
