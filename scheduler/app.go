package scheduler

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
)

type app struct {
	model.App
	queue *queue
	// requests is sorted by key, and includes the master.
	requests  []*request
	byID      map[string]*request
	master    *request
	tenancies []*tenancy

	// open says that requests other than the master may be placed.
	open bool
	// unfinished counts the requests with anything pending or active, and active their containers.
	unfinished, active int
	outcomes           model.Outcomes
	masterReleased     bool
	// brokenGangs holds the gangs whose remaining members settle must stop.
	brokenGangs []*request

	// warned holds the containers that it has been told will be preempted.
	warned map[*container]struct{}

	leasedAt                    model.Time
	alarm                       alarm
	changed, unsettled, retired bool
}

// A tenancy is one app's standing in one pool.
type tenancy struct {
	app  *app
	leaf *share
	user *user
	totals
	order string
	fair  bool
	// queued holds the ready requests by priority and submission. For an app in node-biased order,
	// notOvertaken holds those of them that no lower priority has passed.
	queued, notOvertaken *set[*request]
	// topPriority is at least that of any request in queued.
	topPriority int64
	// head caches the first of queued that is possible, as of headLayout.
	head       *request
	headLayout int64
	lanes      map[*bucket]*lane
	adjusted   []*lane
}

func (s *Scheduler) addApp(record model.App) *app {
	a := &app{App: record, byID: map[string]*request{}, leasedAt: record.SubmittedAt}
	a.alarm.ring = func() { s.applyAppTimeouts(a) }
	s.apps[a.ID] = a
	for _, id := range a.WaitingFor {
		s.dependents[id] = append(s.dependents[id], a)
	}
	return a
}

func (s *Scheduler) findApp(id string) (*app, error) {
	if a := s.apps[id]; a != nil {
		return a, nil
	}
	return nil, model.Missing("app", id)
}

func (s *Scheduler) tenancy(a *app, partition string) *tenancy {
	for _, t := range a.tenancies {
		if t.leaf.pool.name == partition {
			return t
		}
	}
	p := s.pool(partition)
	leaf := p.shares[a.queue]
	if leaf == nil {
		leaf = p.addShare(a.queue)
	}
	t := &tenancy{
		app: a, leaf: leaf, user: leaf.user(a.User), queued: newSet(requestBefore), lanes: map[*bucket]*lane{},
		order: cmp.Or(a.RequestOrder, s.settings.Scheduler.RequestOrder), fair: a.queue.Ordering == config.OrderingFair,
	}
	if t.order == config.OrderNodeBiased && !s.global {
		t.notOvertaken = newSet(requestBefore)
	}
	p.tenancies++
	t.user.tenancies++
	leaf.tenancies[t] = struct{}{}
	a.tenancies = append(a.tenancies, t)
	return t
}

// attach puts an app, with all that it holds and asks for, into a queue.
func (s *Scheduler) attach(a *app, q *queue) {
	a.queue, a.tenancies = q, nil
	q.attached++
	a.countApp(1)
	a.open = a.mayOpen()
	for _, r := range a.requests {
		s.attachRequest(r)
	}
	s.alarms.disarm(&a.alarm)
	if a.LeaseMS > 0 || q.lifetimeMS > 0 {
		s.alarms.arm(&a.alarm, s.now)
	}
}

// detach takes an app out of its queue's totals and indexes. Its reservations stay on their nodes.
func (s *Scheduler) detach(a *app) {
	for _, r := range a.requests {
		s.detachRequest(r)
	}
	for _, t := range a.tenancies {
		delete(t.leaf.tenancies, t)
		if t.user.tenancies--; t.user.tenancies == 0 {
			delete(t.leaf.users, a.User)
		}
		t.leaf.pool.tenancies--
		s.forgetIfUnused(t.leaf.pool, nil)
	}
	a.tenancies = nil
	a.countApp(-1)
	a.queue.attached--
	s.noteIdle(a.queue)
}

func (a *app) mayOpen() bool {
	return len(a.WaitingFor) == 0 &&
		(a.master == nil || len(a.master.active) > 0 && a.master.active[0].State == model.ContainerRunning)
}

func (s *Scheduler) syncRequests(a *app) {
	for _, r := range a.requests {
		s.sync(r)
	}
}

func (s *Scheduler) setAppState(a *app, state model.AppState) {
	a.countApp(-1)
	a.State = state
	a.countApp(1)
	s.recordApp(a, "app_"+string(state))
	if a.queue.capsRunning {
		s.keptStale = true
		for _, p := range s.pools {
			p.stirred, p.arrived = true, true
		}
	}
}

// markStarted notes an app's first container.
func (s *Scheduler) markStarted(a *app) {
	a.StartedAt = s.now
	s.setAppState(a, model.AppRunning)
	if a.queue.capsRunning {
		s.syncRequests(a)
	}
}

func (s *Scheduler) unsettle(a *app) { mark(&s.unsettled, &a.unsettled, a) }

// settleApp works out what the ends and starts of an app's containers mean for the app.
func (s *Scheduler) settleApp(a *app) {
	a.unsettled = false
	drain(&a.brokenGangs, func(r *request) {
		for _, c := range byKey(r.active) {
			s.stop(c, model.ContainerKilled, model.ReasonGangBroken)
		}
	})
	if state, diagnostics := a.outcome(); state != "" && !a.State.Ended() {
		s.finish(a, state, diagnostics)
	}
	if a.State.Ended() {
		if a.unfinished == 0 && !a.retired {
			s.detach(a)
			mark(&s.journal.retired, &a.retired, a)
		}
	} else if open := a.mayOpen(); open != a.open {
		a.open, a.leasedAt = open, s.now
		s.syncRequests(a)
		s.applyAppTimeouts(a)
	}
}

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
