package scheduler

import (
	"maps"
	"slices"

	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
)

// Queues lists the tree depth first, from the root.
func (s *Scheduler) Queues() []model.QueueView {
	views := make([]model.QueueView, 0, len(s.queues))
	var visit func(*queue)
	visit = func(q *queue) {
		views = append(views, s.queueView(q))
		for _, child := range q.children {
			visit(child)
		}
	}
	visit(s.root)
	return views
}

// Queue takes a path or a leaf's name, where that is unique.
func (s *Scheduler) Queue(name string) (model.QueueView, error) {
	q, err := s.findQueue(name)
	if err != nil {
		return model.QueueView{}, err
	}
	if q == nil {
		return model.QueueView{}, model.Missing("queue", name)
	}
	return s.queueView(q), nil
}

// QueueSettings returns the settings in force for a path that Queues has listed: its template's if it
// was made on demand, and with what it inherits filled in.
func (s *Scheduler) QueueSettings(path string) config.Queue {
	q := s.queues[path]
	settings := q.Queue
	settings.ReservationsEnabled, settings.Preemptable, settings.MaxAppLifetimeMS = new(q.reserves), new(q.preemptable), new(q.lifetimeMS)
	return settings
}

func (s *Scheduler) queueView(q *queue) model.QueueView {
	view := model.QueueView{
		Path: q.path, Leaf: q.leaf, Stopped: q.stopped, AutoCreated: q.onDemand, AppsPending: q.appsPending, AppsRunning: q.appsRunning,
	}
	var sum totals
	for _, p := range s.pools {
		p.prepare()
		sh := p.shares[q]
		sum.include(&sh.totals)
		view.Shares = append(view.Shares, model.ShareView{
			Partition: p.name, GuaranteedFraction: sh.guaranteedFraction, MaximumFraction: sh.maximumFraction,
			Guaranteed: s.names.Map(sh.guaranteed.floor()), Maximum: s.names.Map(sh.maximum), Masters: s.names.Map(sh.masters),
			Allocated: s.names.Map(sh.amount[allocated]), Reserved: s.names.Map(sh.amount[reserved]), Pending: s.names.Map(sh.amount[pending]),
		})
	}
	view.Allocated, view.Reserved, view.Pending = s.names.Map(sum.amount[allocated]), s.names.Map(sum.amount[reserved]), s.names.Map(sum.amount[pending])
	view.ContainersActive, view.ContainersReserved, view.ContainersPending = sum.count[allocated], sum.count[reserved], sum.count[pending]
	for _, name := range slices.Sorted(maps.Keys(q.userApps)) {
		view.Users = append(view.Users, s.userView(q, name))
	}
	return view
}

func (s *Scheduler) userView(q *queue, name string) model.UserView {
	var sum totals
	for _, p := range s.pools {
		if u := p.shares[q].users[name]; u != nil {
			sum.include(&u.totals)
		}
	}
	return model.UserView{
		Name: name, Allocated: s.names.Map(sum.amount[allocated]), Pending: s.names.Map(sum.amount[pending]),
		AppsPending: q.userApps[name].pending, AppsRunning: q.userApps[name].running,
	}
}
