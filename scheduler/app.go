package scheduler

import (
	"cmp"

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
