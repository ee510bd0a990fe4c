package scheduler

import (
	"cmp"
	"slices"

	"example.com/bobbin/scheduler/model"
)

// usualOrders is as many containers as orders sorts without an allocation.
const usualOrders = 32

// orders lists what the node has yet to start or stop, as far as one reply holds it.
func (t *nodeTracker) orders(n *node) model.Orders {
	orders := model.Orders{NextHeartbeatMS: n.intervalMS, AsOf: max(n.lastEvent, t.journal.settingsSeq)}
	graceMS := t.settings.Heartbeat.StopGraceMS
	if n.orders > 0 {
		ordered := make([]*container, 0, usualOrders)
		for _, c := range n.containers {
			if c.State != model.ContainerRunning {
				ordered = append(ordered, c)
			}
		}
		slices.SortFunc(ordered, compareKeys)
		assigned := ordered[:0]
		for _, c := range ordered {
			if c.State == model.ContainerAssigned {
				assigned = append(assigned, c)
			} else if len(orders.Stop) < maxStops {
				orders.Stop = append(orders.Stop, model.Stop{ID: c.ID, Reason: c.Reason, GraceMS: cmp.Or(c.request.Spec.StopGraceMS, graceMS)})
			}
		}
		orders.Assignments = n.assignments(assigned)
	}
	for _, id := range n.Strays[:min(len(n.Strays), maxStops)] {
		orders.Stop = append(orders.Stop, model.Stop{ID: id, Reason: model.ReasonUnknown, GraceMS: graceMS})
	}
	orders.Signals = n.signalOrders(t.clock.now)
	return orders
}

// applyTimeouts is what a node's timer fires: its expiry, its drain's start and deadline, its containers'
// launches, warnings and runtime limits, and the next offer while it waits.
func (t *nodeTracker) applyTimeouts(n *node) {
	t.advancePlannedDrain(n)
	if n.State == model.NodeLost {
		return
	}
	settings := &t.settings.Heartbeat
	due := func(at model.Time) bool { return t.clock.due(&n.timer, at) }
	if due(t.clock.timeout(max(n.lastHeartbeat, n.RegisteredAt), settings.NodeExpiryMS)) {
		t.nodes.update(n, "node_lost", func() { n.State, n.AwaitingReport, n.Strays = model.NodeLost, true, nil })
		t.allowance.left -= len(n.containers)
		t.loseAll(n, model.ReasonNodeLost)
		return
	}
	drainDue := n.Drain != nil && n.Drain.Deadline != 0 && due(n.Drain.Deadline)
	before := t.journal.counters.Event
	changes := func() int { return int(t.journal.counters.Event - before) }
	for _, c := range t.allowance.inOrder(n.containers) {
		if changes() > max(t.allowance.left, 0) {
			t.clock.arm(&n.timer, t.clock.now)
			break
		}
		switch {
		case c.State == model.ContainerStopping:
		case c.State == model.ContainerAssigned && due(t.clock.timeout(max(c.AssignedAt, n.progressAt), settings.LaunchTimeoutMS)):
			t.containers.end(c, model.ContainerLost, model.ReasonLaunchTimeout)
		case c.deadline != 0 && due(c.deadline):
			t.containers.stop(c, model.ContainerFailed, model.ReasonTimeout)
		case drainDue:
			t.containers.stop(c, model.ContainerPreempted, model.ReasonDrained)
		default:
			t.containers.warnOfDeadline(c)
		}
	}
	t.allowance.left -= changes()
	if p := n.partition; n.waiting && !p.global && p.root.ready > 0 && due(n.window.until) {
		p.offers.due.Set(n)
	}
}

// loseAll ends the containers of a node that is gone.
func (t *nodeTracker) loseAll(n *node, reason string) {
	for _, c := range byKey(n.containers) {
		t.containers.end(c, model.ContainerLost, reason)
	}
	n.utilization = model.Utilization{}
	t.nodes.loads.measure(n)
	t.waiting.wake(n)
}

// loseUnsupported takes back the assignments that need a feature which the node no longer declares,
// since an agent of an earlier release would run the wrong thing.
func (t *nodeTracker) loseUnsupported(n *node) {
	for _, c := range byKey(n.containers) {
		if c.State == model.ContainerAssigned && !n.HasFeatures(c.request.Spec.Features()) {
			t.containers.end(c, model.ContainerLost, model.ReasonAgentStopped)
		}
	}
}
