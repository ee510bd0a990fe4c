package scheduler

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/bobbin/scheduler/model"
)

type container struct {
	model.Container
	request *request
	node    *node
	// deadline is when its runtime limit ends it, or 0.
	deadline model.Time
	// warnedAt is when its app was warned that it will be preempted, or 0.
	warnedAt model.Time
	// listedIn is the last of its node's reports that listed it as running.
	listedIn int64
	// onNode and inRequest are its places in node.containers and request.active.
	onNode, inRequest int32
	leaving, changed  bool
}

func compareKeys(a, b *container) int { return cmp.Compare(a.Key, b.Key) }

// byKey returns a sorted copy, which stays whole while its containers end.
func byKey(containers []*container) []*container {
	sorted := slices.Clone(containers)
	slices.SortFunc(sorted, compareKeys)
	return sorted
}

func deadlineBefore(a, b *container) bool {
	return a.deadline < b.deadline || a.deadline == b.deadline && a.Key < b.Key
}

func (c *container) view() model.ContainerView {
	r := c.request
	return model.ContainerView{Container: c.Container, Spec: r.Spec, AppID: r.app.ID, User: r.app.User, Count: r.WholeCount()}
}

func (c *container) become(state model.ContainerState) {
	if !c.State.CanBecome(state) {
		panic(fmt.Sprintf("container %s cannot go from %s to %s", c.ID, c.State, state))
	}
	if c.State != model.ContainerRunning {
		c.node.awaited--
	}
	if c.State = state; state == model.ContainerStopping {
		c.node.awaited++
	}
}

// link enters an active container in the lists of its node and request, but in no total.
func (s *Scheduler) link(c *container) {
	r, n := c.request, c.node
	s.containers[c.ID] = c
	r.app.active++
	if n.containers == nil {
		n.containers = make([]*container, 0, 8)
	}
	c.onNode, c.inRequest = int32(len(n.containers)), int32(len(r.active))
	n.containers, r.active = append(n.containers, c), append(r.active, c)
	if c.State != model.ContainerRunning {
		n.awaited++
	}
	if r.perNode != nil {
		r.perNode[n]++
	}
	if limit := r.Spec.MaxRuntimeMS; limit > 0 {
		c.deadline = c.AssignedAt.Add(limit)
		s.deadlines.Set(c)
	}
}

func (s *Scheduler) unlink(c *container) {
	r, n := c.request, c.node
	delete(s.containers, c.ID)
	r.app.active--
	n.containers[len(n.containers)-1].onNode = c.onNode
	n.containers = swapOut(n.containers, c.onNode)
	r.active[len(r.active)-1].inRequest = c.inRequest
	r.active = swapOut(r.active, c.inRequest)
	if r.perNode != nil {
		n.barren = nil
		if r.perNode[n]--; r.perNode[n] == 0 {
			delete(r.perNode, n)
		}
	}
	if c.deadline != 0 {
		s.deadlines.Delete(c)
	}
}

// swapOut removes an item by moving the last one into its place.
func swapOut(list []*container, i int32) []*container {
	last := len(list) - 1
	list[i], list[last] = list[last], nil
	return list[:last]
}

// occupy adds a container to the totals of its node, request and queues, or takes it out again.
func (s *Scheduler) occupy(c *container, sign int64) {
	r, n := c.request, c.node
	r.charge(allocated, sign)
	s.demanded.Add(&r.size, sign)
	n.allocated.Add(&r.size, sign)
	if r.master {
		n.masters.Add(&r.size, sign)
		s.keptStale = s.keptStale || sign > 0
	}
	s.refresh(n)
	s.measureKind(n, scalingLoad)
}

func (c *container) setLeaving(leaving bool) {
	if c.leaving == leaving {
		return
	}
	sign := int64(-1)
	if c.leaving = leaving; leaving {
		sign = 1
	}
	c.node.leaving.Add(&c.request.size, sign)
	c.request.chargeLeaving(sign)
}

// assign gives a request's next index a container on n. The caller syncs the request afterwards.
func (s *Scheduler) assign(r *request, n *node) *container {
	counters, index := &s.journal.counters, r.takeIndex()
	counters.Container++
	c := &container{request: r, node: n, Container: model.Container{
		Key: counters.Container, ID: model.ContainerID(s.idPrefix, counters.Container),
		AppKey: r.AppKey, RequestKey: r.Key, NodeID: n.ID,
		Index: r.Spec.FirstIndex + index.Index, Attempt: index.Attempt, Failures: index.Failures,
		Locality: r.localityOn(n), State: model.ContainerAssigned, AssignedAt: s.now,
	}}
	s.link(c)
	s.occupy(c, 1)
	s.recordContainer(c)
	s.alarms.arm(&n.alarm, s.now.Add(s.settings.Heartbeat.LaunchTimeoutMS))
	if c.deadline != 0 {
		s.alarms.arm(&n.alarm, c.deadline)
	}
	s.wake(n)
	s.budget--
	switch c.Locality {
	case model.NodeLocal:
		s.stats.NodeLocal++
	case model.RackLocal:
		s.stats.RackLocal++
	case model.OffSwitch:
		s.stats.OffSwitch++
	}
	return c
}

// start notes that the node has acknowledged an assignment.
func (s *Scheduler) start(c *container) {
	c.become(model.ContainerRunning)
	c.StartedAt = s.now
	s.recordContainer(c)
	if c.request.master {
		s.unsettle(c.request.app)
	}
}

// stop orders a container's node to end it, unless that has been done. It keeps its room meanwhile.
func (s *Scheduler) stop(c *container, as model.ContainerState, reason string) {
	if c.State == model.ContainerStopping {
		return
	}
	c.become(model.ContainerStopping)
	c.StopAs, c.Reason = as, reason
	c.unwarn()
	c.setLeaving(true)
	s.recordContainer(c)
	s.wake(c.node)
	if c.request.master {
		s.unsettle(c.request.app)
	}
}

func (s *Scheduler) release(c *container) {
	if c.StopAs == model.ContainerPreempted || c.StopAs == model.ContainerFailed {
		// It would be asked for again otherwise.
		c.StopAs, c.Reason = model.ContainerReleased, model.ReasonReleased
		s.recordContainer(c)
	}
	s.stop(c, model.ContainerReleased, model.ReasonReleased)
}

func (s *Scheduler) complete(c *container, report *model.Completion) {
	c.ExitCode, c.Diagnostics = new(report.ExitCode), report.Diagnostics
	if c.State == model.ContainerAssigned {
		// It ran between two heartbeats.
		c.StartedAt = c.AssignedAt
	}
	state := model.ContainerFailed
	if report.ExitCode == 0 && (report.Reason == "" || report.Reason == model.ReasonExited) {
		state = model.ContainerSucceeded
	}
	s.end(c, state, cmp.Or(report.Reason, model.ReasonExited))
}

// end frees a container's room. One that was stopping ends in the state that the stop was for.
func (s *Scheduler) end(c *container, state model.ContainerState, reason string) {
	r, n := c.request, c.node
	if c.State == model.ContainerStopping {
		state, reason = c.StopAs, c.Reason
	}
	c.become(state)
	c.Reason, c.FinishedAt, c.StopAs = reason, s.now, ""
	c.unwarn()
	c.setLeaving(false)
	s.unlink(c)
	s.occupy(c, -1)
	s.recordContainer(c)
	s.account(c)
	if !r.app.State.Ended() {
		r.conclude(c)
	}
	s.saveRequest(r)
	s.sync(r)
	if m := r.app.master; m != nil && m != r && m.ready > 0 && !m.awaitedByWork() {
		// It waits its turn from now on, and may have lost the right to its reservation.
		s.sync(m)
		s.keptStale = true
	}
	s.unsettle(r.app)
	s.roomAppeared(n)
	s.restate(n)
}
