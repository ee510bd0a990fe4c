package scheduler

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

// nodeAt is a pivot for the sets of nodes.
func nodeAt(key int64) *node { return &node{Node: model.Node{Key: key}} }

// Node describes one node.
func (s *Scheduler) Node(id string) (model.NodeView, error) {
	n, err := s.findNode(id)
	if err != nil {
		return model.NodeView{}, err
	}
	return s.nodeView(n), nil
}

// Nodes returns up to limit nodes with a key above after, by key.
func (s *Scheduler) Nodes(filter model.NodeFilter, after int64, limit int) (views []model.NodeView) {
	s.nodesByKey.Ascend(nodeAt(after), func(n *node) bool {
		if n.Key > after && (filter.State == "" || filter.State == n.State) && (filter.Rack == "" || filter.Rack == n.Rack) {
			views = append(views, s.nodeView(n))
		}
		return len(views) < limit
	})
	return views
}

func (s *Scheduler) nodeView(n *node) model.NodeView {
	var kept resource.Vector
	if n.reservation != nil {
		kept = n.reservation.request.size
	}
	return model.NodeView{
		Node: n.Node, Allocated: s.names.Map(n.allocated), Reserved: s.names.Map(kept), Containers: int64(len(n.containers)),
		Utilization: n.utilization, LastHeartbeatAt: n.lastHeartbeat, NextHeartbeatMS: n.intervalMS,
	}
}

// Racks lists the racks that have a running node, sorted.
func (s *Scheduler) Racks() []string {
	var names []string
	for _, p := range s.pools {
		for name, k := range p.racks {
			if k.running > 0 {
				names = append(names, name)
			}
		}
	}
	return model.SortedSet(names)
}

// Reservations returns up to limit reservations on nodes with a key above after, by that key.
func (s *Scheduler) Reservations(after int64, limit int) (views []model.ReservationView) {
	s.reservedNodes.Ascend(nodeAt(after), func(n *node) bool {
		if r := n.reservation.request; n.Key > after {
			views = append(views, model.ReservationView{
				Reservation: n.reservation.record(), NodeID: n.ID, AppID: r.app.ID, RequestID: r.Spec.ID, Resources: r.Spec.Resources,
			})
		}
		return len(views) < limit
	})
	return views
}

// App describes one app. An ended app stays known until the TakeChanges that retires it.
func (s *Scheduler) App(id string) (model.AppView, error) {
	a, err := s.findApp(id)
	if err != nil {
		return model.AppView{}, err
	}
	var sum totals
	for _, t := range a.tenancies {
		sum.include(&t.totals)
	}
	view := model.AppView{
		App: a.App, Allocated: s.names.Map(sum.amount[allocated]), Reserved: s.names.Map(sum.amount[reserved]),
		Pending: s.names.Map(sum.amount[pending]), Containers: model.ContainerCounts{Pending: sum.count[pending], Active: sum.count[allocated]},
	}
	if a.master != nil {
		view.Master = a.master.Spec
	}
	a.outcomes.Fill(&view)
	return view, nil
}

// Requests returns up to limit of an app's requests with a key above after, by key, without the master.
func (s *Scheduler) Requests(appID string, after int64, limit int) (views []model.RequestView, err error) {
	a, err := s.findApp(appID)
	if err != nil {
		return nil, err
	}
	from, _ := slices.BinarySearchFunc(a.requests, after, func(r *request, key int64) int { return cmp.Compare(r.Key, key) })
	for _, r := range a.requests[from:] {
		if len(views) == limit {
			break
		}
		if r.Key > after && !r.master {
			views = append(views, model.RequestView{Request: r.record(), Pending: r.pending, Active: int64(len(r.active))})
		}
	}
	return views, nil
}

// Container describes one active container.
func (s *Scheduler) Container(id string) (model.ContainerView, error) {
	if c := s.containers[id]; c != nil {
		return c.view(), nil
	}
	return model.ContainerView{}, model.Missing("container", id)
}

// Outlook tells a framework how much more it could get, and what it is about to lose.
func (s *Scheduler) Outlook(appID string) (model.Outlook, error) {
	a, err := s.findApp(appID)
	if err != nil {
		return model.Outlook{}, err
	}
	var headroom resource.Vector
	if !a.State.Ended() {
		headroom = s.pools[0].headroomOf(a)
	}
	outlook := model.Outlook{Headroom: s.names.Map(headroom)}
	for _, c := range slices.SortedFunc(maps.Keys(a.warned), compareKeys) {
		outlook.Preempting = append(outlook.Preempting, c.ID)
	}
	return outlook, nil
}

func (p *pool) headroomOf(a *app) (headroom resource.Vector) {
	p.prepare()
	leaf := p.shares[a.queue]
	var used resource.Vector
	if u := leaf.users[a.User]; u != nil {
		used = u.used()
	}
	for i := range headroom {
		headroom[i] = int64(math.Min(leaf.hardCap(i), resource.MaxTotal)) - used[i]
	}
	for sh := leaf; sh != nil; sh = sh.parent {
		for i, room := range sh.headroom(0) {
			headroom[i] = max(min(headroom[i], room), 0)
		}
	}
	return headroom
}

// Cluster sums up the cluster.
func (s *Scheduler) Cluster() model.ClusterView {
	var sum totals
	var available resource.Vector
	for _, p := range s.pools {
		sum.include(&p.root.totals)
		available.Add(&p.available, 1)
	}
	view := model.ClusterView{
		Nodes: map[model.NodeState]int64{}, AppsPending: s.root.appsPending, AppsRunning: s.root.appsRunning,
		Resources: s.names.Map(s.capacity()), Available: s.names.Map(available), Allocated: s.names.Map(sum.amount[allocated]),
		Reserved: s.names.Map(sum.amount[reserved]), Pending: s.names.Map(sum.amount[pending]),
		ContainersActive: sum.count[allocated], ContainersPending: sum.count[pending], ContainersReserved: sum.count[reserved],
	}
	for _, state := range model.NodeStates {
		view.Nodes[state] = s.nodeStates[state]
	}
	view.CPU, _ = s.loads.means[cpuLoad].Value()
	view.Memory, _ = s.loads.means[memoryLoad].Value()
	return view
}
