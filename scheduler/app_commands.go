package scheduler

import (
	"cmp"
	"slices"

	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

// Submit adds an app and returns its id. An app in DependsOn that is neither in memory nor in
// EndedApps is refused with the code "unknown_dependency".
func (s *Scheduler) Submit(now model.Time, sub *model.Submission) (string, error) {
	s.begin(now)
	spec := sub.AppSpec
	spec.User = cmp.Or(spec.User, model.DefaultUser)
	edits, err := s.checkAsks(&app{}, sub.Master, sub.Requests)
	if err != nil {
		return "", err
	}
	dependencies, err := s.dependencyStates(sub)
	if err != nil {
		return "", err
	}
	q, err := s.admit(s.mappedQueue(&spec), model.Caller{User: spec.User, Admin: sub.Admin}, nil)
	if err != nil {
		return "", err
	}

	q = s.enter(q)
	spec.Queue = q.path
	counters := &s.journal.counters
	counters.App++
	record := model.App{Key: counters.App, ID: model.AppID(s.idPrefix, counters.App), AppSpec: spec, State: model.AppPending, SubmittedAt: s.now}
	for _, id := range model.SortedSet(spec.DependsOn) {
		if !dependencies[id].Ended() {
			record.WaitingFor = append(record.WaitingFor, id)
		}
	}
	a := s.addApp(record)
	a.requests = make([]*request, 0, len(edits))
	for i := range edits {
		s.saveRequest(s.addRequest(a, s.newRequestRecord(a, &edits[i])))
	}
	s.attach(a, q)
	s.recordApp(a, "app_submitted")
	for _, id := range spec.DependsOn {
		if state := dependencies[id]; state.Ended() && state != model.AppSucceeded {
			s.resolveDependency(a, id, state)
		}
	}
	s.unsettle(a)
	s.settle()
	return a.ID, nil
}

func (s *Scheduler) dependencyStates(sub *model.Submission) (map[string]model.AppState, error) {
	states := make(map[string]model.AppState, len(sub.DependsOn))
	for _, id := range sub.DependsOn {
		if a := s.apps[id]; a != nil {
			states[id] = a.State
		} else if states[id] = sub.EndedApps[id]; states[id] == "" {
			refusal := model.InvalidField("depends_on", "there is no app %q", id)
			refusal.Code = "unknown_dependency"
			return nil, refusal
		}
	}
	return states, nil
}

// liveApp finds an app that can still be changed.
func (s *Scheduler) liveApp(id string) (*app, error) {
	a, err := s.findApp(id)
	if err != nil {
		return nil, err
	}
	return a, a.RefuseIfEnded()
}

// UpdateApp changes the priority or the queue, where they are not nil. Unless the caller is an
// admin, it must be allowed to submit to the new queue.
func (s *Scheduler) UpdateApp(now model.Time, caller model.Caller, id string, priority *int64, queueName *string) error {
	s.begin(now)
	a, err := s.liveApp(id)
	if err != nil {
		return err
	}
	q := a.queue
	if queueName != nil {
		if q, err = s.admit(*queueName, caller, a.queue); err != nil {
			return err
		}
		if err := s.checkMove(a, q); err != nil {
			return err
		}
	}
	newPriority := inherit(priority, a.Priority)
	if q == a.queue && newPriority == a.Priority {
		return nil
	}
	q = s.enter(q)
	s.detach(a)
	a.Priority, a.Queue = newPriority, q.path
	s.attach(a, q)
	s.recordApp(a, "app_updated")
	s.keptStale = true
	s.settle()
	return nil
}

// checkMove refuses to move an app to where its containers would pass a maximum or a running limit.
func (s *Scheduler) checkMove(a *app, to *queue) error {
	for q := to; !a.queue.within(q); q = q.parent {
		if a.State == model.AppRunning && !q.mayRunMore(0) {
			return model.Errorf(model.Conflict, "max_running_apps", "the queue %s is at its max_running_apps of %d", q.path, q.MaxRunningApps)
		}
		for _, t := range a.tenancies {
			room := t.leaf.pool.roomUnderMaximum(q)
			if i := t.amount[allocated].Lacking(&room); i >= 0 {
				return model.Errorf(model.Conflict, "queue_maximum", "app %s holds %s, and the maximum of %s leaves %s",
					a.ID, s.names.Amount(i, t.amount[allocated][i]), q.path, s.names.Amount(i, max(room[i], 0)))
			}
		}
	}
	return nil
}

// roomUnderMaximum also takes the draft of a queue that would be made on demand.
func (p *pool) roomUnderMaximum(q *queue) resource.Vector {
	p.prepare()
	sh := p.shares[q]
	if sh == nil {
		sh = &share{pool: p, parent: p.shares[q.parent]}
		sh.takeMaximum(q.ShareIn(p.name))
	}
	return sh.maximum.Minus(sh.amount[allocated])
}

// Ask adds requests to an app, or changes their counts.
func (s *Scheduler) Ask(now model.Time, appID string, asks []model.Ask) error {
	s.begin(now)
	a, err := s.liveApp(appID)
	if err != nil {
		return err
	}
	if err := s.ask(a, asks); err != nil {
		return err
	}
	s.settle()
	return nil
}

// Allocate renews an app's lease, applies asks, and releases containers. Ids that are not active are
// ignored, and another app's are refused. An ended app takes a call that asks and releases nothing.
func (s *Scheduler) Allocate(now model.Time, appID string, asks []model.Ask, release []string) error {
	s.begin(now)
	a, err := s.findApp(appID)
	if err != nil || a.State.Ended() && len(asks)+len(release) == 0 {
		return err
	}
	if err := a.RefuseIfEnded(); err != nil {
		return err
	}
	foreign := func(id string) bool { c := s.containers[id]; return c != nil && c.request.app != a }
	if i := slices.IndexFunc(release, foreign); i >= 0 {
		return model.InvalidField("release", "container %s belongs to another app", release[i])
	}
	if err := s.ask(a, asks); err != nil {
		return err
	}
	a.leasedAt = s.now
	for _, id := range release {
		if c := s.containers[id]; c != nil {
			s.release(c)
		}
	}
	s.settle()
	return nil
}

// EndApp ends an app as succeeded, failed or killed. The same ending again is no error.
func (s *Scheduler) EndApp(now model.Time, id string, state model.AppState, diagnostics string) error {
	s.begin(now)
	a, err := s.findApp(id)
	if err != nil || a.State == state {
		return err
	}
	if err := a.RefuseIfEnded(); err != nil {
		return err
	}
	s.finish(a, state, diagnostics)
	s.settle()
	return nil
}

// Release stops a container, and its index is not asked for again.
func (s *Scheduler) Release(now model.Time, containerID string) error {
	s.begin(now)
	c := s.containers[containerID]
	if c == nil {
		return model.Missing("container", containerID)
	}
	s.release(c)
	s.settle()
	return nil
}
