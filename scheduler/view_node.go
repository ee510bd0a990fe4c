package scheduler

import (
	"cmp"
	"slices"

	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

// Node describes one node.
func (s *Scheduler) Node(id string) (model.NodeView, error) {
	n, err := s.nodes.find(id)
	if err != nil {
		return model.NodeView{}, err
	}
	return s.nodeView(n), nil
}

// Nodes returns up to limit nodes with a key above after, by key.
func (s *Scheduler) Nodes(filter model.NodeFilter, after int64, limit int) (views []model.NodeView) {
	views = slices.Grow(views, min(limit, s.nodes.byKey.Len()))
	s.nodes.byKey.Ascend(nodeAt(after), func(n *node) bool {
		if n.Key > after && filter.Selects(&n.Node) {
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
		Node: n.Node, Allocated: n.partition.names.Map(n.allocated), Reserved: n.partition.names.Map(kept), Containers: int64(len(n.containers)),
		Utilization: n.utilization, LastHeartbeatAt: n.lastHeartbeat, NextHeartbeatMS: n.intervalMS, AvoidedBy: s.apps.avoiderIDs(n.ID),
	}
}

// NodeContainers returns up to limit of a node's active containers with a key above after, by key.
// A state that is not empty selects those in it.
func (s *Scheduler) NodeContainers(id string, state model.ContainerState, after int64, limit int) (views []model.ContainerView, err error) {
	n, err := s.nodes.find(id)
	if err != nil {
		return nil, err
	}
	for _, c := range byKey(n.containers) {
		if len(views) < limit && c.Key > after && (state == "" || c.State == state) {
			views = append(views, c.view())
		}
	}
	return views, nil
}

// Racks lists the racks that have a running node, sorted.
func (s *Scheduler) Racks() []string {
	var names []string
	for _, p := range s.partitions.all {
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
	var reserved []*node
	for _, p := range s.partitions.all {
		others := len(reserved)
		p.kept.reservedNodes.Ascend(nodeAt(after), func(n *node) bool {
			if n.Key > after {
				reserved = append(reserved, n)
			}
			return len(reserved)-others < limit
		})
	}
	slices.SortFunc(reserved, func(a, b *node) int { return cmp.Compare(a.Key, b.Key) })
	for _, n := range reserved[:min(len(reserved), limit)] {
		r := n.reservation.request
		views = append(views, model.ReservationView{
			Reservation: n.reservation.record(), NodeID: n.ID, AppID: r.app.ID, RequestID: r.Spec.ID, Resources: r.Spec.Resources,
		})
	}
	return views
}
