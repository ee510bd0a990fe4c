package scheduler

import (
	"slices"

	"example.com/bobbin/scheduler/model"
)

// Heartbeat applies a node's report, offers it work and returns its orders. If beat.Wait is set and
// the orders are empty and no replay, the node is waiting: it is offered work as that arrives,
// until it has orders, sends a newer heartbeat, or EndWait is called.
func (s *Scheduler) Heartbeat(now model.Time, beat *model.Heartbeat) (model.Orders, error) {
	before := s.Seq()
	n, replay, err := s.report(now, beat)
	if err != nil {
		return model.Orders{}, err
	}
	var limitHit int64
	if !replay {
		if s.global {
			s.fillPool(n.pool)
		} else {
			limitHit = s.offerNode(n, beat.Wait)
		}
		n.intervalMS = s.interval(n)
		s.saveSeq(n, beat, before)
	}
	orders := s.orders(n)
	orders.Replay, orders.OffSwitchLimitHit = replay, limitHit
	if beat.Wait && !replay && orders.Empty() {
		s.beginWait(n)
	}
	return orders, nil
}

// Report applies a heartbeat's report and places nothing, so that several can land in one step.
func (s *Scheduler) Report(now model.Time, beat *model.Heartbeat) error {
	before := s.Seq()
	n, replay, err := s.report(now, beat)
	if err == nil && !replay {
		s.saveSeq(n, beat, before)
	}
	return err
}

// saveSeq stores a heartbeat's number with whatever it changed on its node after the given event.
func (s *Scheduler) saveSeq(n *node, beat *model.Heartbeat, before int64) {
	if beat.Seq != nil && n.lastEvent > before {
		mark(&s.journal.nodes, &n.changed, n)
	}
}

func (s *Scheduler) liveNode(id string) (*node, error) {
	n, err := s.findNode(id)
	if err == nil && n.State == model.NodeLost {
		return nil, model.Errorf(model.Conflict, "node_lost", "node %s was silent for too long and is lost; register it again", id)
	}
	return n, err
}

func (s *Scheduler) report(now model.Time, beat *model.Heartbeat) (n *node, replay bool, err error) {
	s.begin(now)
	if n, err = s.liveNode(beat.NodeID); err != nil {
		return nil, false, err
	}
	if beat.Incarnation != nil && *beat.Incarnation != n.Incarnation {
		return nil, false, model.Errorf(model.Conflict, "stale_incarnation",
			"node %s is at incarnation %d, not %d: it has been registered again since", n.ID, n.Incarnation, *beat.Incarnation)
	}
	if beat.Seq != nil {
		if *beat.Seq <= n.Seq {
			return n, true, nil
		}
		n.Seq = *beat.Seq
	}
	n.lastHeartbeat = s.now
	s.stopWaiting(n)
	s.reportUtilization(n, &beat.Utilization)
	s.reportStanding(n, beat, s.reportContainers(n, beat))
	s.settle()
	return n, false, nil
}

// reportContainers applies what a node says of its containers, and returns the ids that it runs
// but should not.
func (s *Scheduler) reportContainers(n *node, beat *model.Heartbeat) (strays []string) {
	n.reports++
	listed := 0
	for _, id := range beat.Running {
		c := s.containers[id]
		if c == nil || c.node != n {
			strays = append(strays, id)
		} else if c.listedIn != n.reports {
			c.listedIn = n.reports
			listed++
			if c.State == model.ContainerAssigned {
				s.start(c)
			}
		}
	}
	anyUnlisted := beat.Running != nil && listed < len(n.containers)
	for i := range beat.Completed {
		if c := s.containers[beat.Completed[i].ID]; c != nil && c.node == n {
			s.complete(c, &beat.Completed[i])
		}
	}
	if anyUnlisted {
		s.loseUnlisted(n)
	}
	if beat.Running == nil {
		strays = slices.Clone(n.Strays)
	}
	if len(strays) == 0 {
		return nil
	}
	completed := map[string]bool{}
	for _, completion := range beat.Completed {
		completed[completion.ID] = true
	}
	return slices.DeleteFunc(model.SortedSet(strays), func(id string) bool { return completed[id] })
}

func (s *Scheduler) loseUnlisted(n *node) {
	var unlisted []*container
	for _, c := range n.containers {
		if c.listedIn != n.reports && c.State != model.ContainerAssigned {
			unlisted = append(unlisted, c)
		}
	}
	for _, c := range byKey(unlisted) {
		s.end(c, model.ContainerLost, model.ReasonVanished)
	}
}

// reportStanding applies what decides whether the node gets work: its health and its strays.
func (s *Scheduler) reportStanding(n *node, beat *model.Heartbeat, strays []string) {
	unhealthy, healthReport := n.Unhealthy, n.HealthReport
	if beat.Healthy != nil {
		if unhealthy = !*beat.Healthy; n.Unhealthy && !unhealthy {
			healthReport = ""
		}
	}
	if beat.HealthReport != nil {
		healthReport = *beat.HealthReport
	}
	if unhealthy == n.Unhealthy && healthReport == n.HealthReport && !n.AwaitingReport && slices.Equal(strays, n.Strays) {
		return
	}
	event := "node_updated"
	if unhealthy && !n.Unhealthy {
		event = "node_unhealthy"
	} else if n.Unhealthy && !unhealthy {
		event = "node_healthy"
	}
	if len(strays) == 0 {
		strays = nil
	}
	s.alter(n, event, func() {
		n.Unhealthy, n.HealthReport, n.AwaitingReport, n.Strays = unhealthy, healthReport, false, strays
	})
}

// orders lists everything that the node has yet to start or stop.
func (s *Scheduler) orders(n *node) model.Orders {
	orders := model.Orders{NextHeartbeatMS: n.intervalMS, AsOf: max(n.lastEvent, s.journal.settingsSeq)}
	graceMS := s.settings.Heartbeat.StopGraceMS
	if n.awaited > 0 {
		awaited := make([]*container, 0, n.awaited)
		for _, c := range n.containers {
			if c.State != model.ContainerRunning {
				awaited = append(awaited, c)
			}
		}
		slices.SortFunc(awaited, compareKeys)
		orders.Assignments = make([]model.ContainerView, 0, len(awaited))
		for _, c := range awaited {
			if c.State == model.ContainerStopping {
				orders.Stop = append(orders.Stop, model.Stop{ID: c.ID, Reason: c.Reason, GraceMS: graceMS})
				continue
			}
			view := c.view()
			view.Peers = c.request.peers()
			orders.Assignments = append(orders.Assignments, view)
		}
	}
	for _, id := range n.Strays {
		orders.Stop = append(orders.Stop, model.Stop{ID: id, Reason: model.ReasonUnknown, GraceMS: graceMS})
	}
	return orders
}
