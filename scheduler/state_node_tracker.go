package scheduler

import (
	"slices"

	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
)

// A nodeTracker is the scheduler's side of the exchange with nodes. It applies what they report,
// tells them what to start and stop, and gives up on those that fall silent.
type nodeTracker struct {
	settings   *config.Settings
	clock      *clock
	journal    *journal
	nodes      *nodeTable
	containers *containerTable
	waiting    *waitingNodes
	allowance  *allowance
}

// add enters a node that is in no partition yet.
func (t *nodeTracker) add(record model.Node) *node {
	n := &node{Node: record, intervalMS: t.settings.Heartbeat.IntervalMS}
	n.timer.fire = func() { t.applyTimeouts(n) }
	t.nodes.byID[n.ID] = n
	t.nodes.byKey.Set(n)
	return n
}

// report applies a heartbeat, unless it is a replay of one that has been applied.
func (t *nodeTracker) report(beat *model.Heartbeat) (n *node, replay bool, err error) {
	n, err = t.nodes.findLive(beat.NodeID)
	if err != nil {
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
	n.lastHeartbeat = t.clock.now
	t.waiting.remove(n)
	outstanding := n.orders
	t.containers.acknowledgeSignals(n, beat.Signalled)
	t.reportHealth(n, beat, t.reportContainers(n, beat))
	t.nodes.loads.report(n, &beat.Utilization)
	if n.backlogged && n.orders < outstanding {
		n.progressAt = t.clock.now
	}
	n.backlogged = n.backlogged && n.orders > 0
	return n, false, nil
}

// saveSeq stores a heartbeat's number, if anything has happened on its node since the given event.
func (t *nodeTracker) saveSeq(n *node, beat *model.Heartbeat, before int64) {
	if beat.Seq != nil && n.lastEvent > before {
		t.journal.saveSeq(n)
	}
}

// reportContainers applies what a node says of its containers, and returns the ids that it runs
// but should not.
func (t *nodeTracker) reportContainers(n *node, beat *model.Heartbeat) (strays []string) {
	n.reports++
	listed := 0
	for _, id := range beat.Running {
		c := t.containers.find(id)
		if c == nil || c.node != n {
			strays = append(strays, id)
		} else if c.listedIn != n.reports {
			c.listedIn = n.reports
			listed++
			if c.State == model.ContainerAssigned {
				t.containers.start(c)
			}
		}
	}
	for _, report := range beat.Used {
		if c := t.containers.find(report.ID); c != nil && c.node == n {
			c.Used = model.Used{PeakMemoryMB: max(c.Used.PeakMemoryMB, report.PeakMemoryMB), CPUMS: max(c.Used.CPUMS, report.CPUMS)}
		}
	}
	anyUnlisted := beat.Running != nil && listed < len(n.containers)
	for i := range beat.Completed {
		if c := t.containers.find(beat.Completed[i].ID); c != nil && c.node == n {
			t.containers.complete(c, &beat.Completed[i])
		}
	}
	if anyUnlisted {
		t.loseUnlisted(n, beat.AgentStopped)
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

func (t *nodeTracker) loseUnlisted(n *node, agentStopped bool) {
	reason := model.ReasonVanished
	if agentStopped {
		reason = model.ReasonAgentStopped
	}
	var unlisted []*container
	for _, c := range n.containers {
		if c.listedIn != n.reports && c.State != model.ContainerAssigned {
			unlisted = append(unlisted, c)
		}
	}
	for _, c := range byKey(unlisted) {
		t.containers.end(c, model.ContainerLost, reason)
	}
}

// reportHealth applies what decides whether the node gets work: its health and its strays.
func (t *nodeTracker) reportHealth(n *node, beat *model.Heartbeat, strays []string) {
	unhealthy, healthReport := n.Unhealthy, n.HealthReport
	if beat.Healthy != nil {
		unhealthy = !*beat.Healthy
		if n.Unhealthy && !unhealthy {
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
	t.nodes.update(n, event, func() {
		n.Unhealthy, n.HealthReport, n.AwaitingReport, n.Strays = unhealthy, healthReport, false, strays
	})
}
