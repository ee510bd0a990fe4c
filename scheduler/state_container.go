package scheduler

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
)

type container struct {
	model.Container
	request *request
	node    *node
	// deadline is when its runtime limit ends it, or 0. expectedEnd is earlier in a queue whose work
	// has been ending before its limits.
	deadline, expectedEnd model.Time
	// warnedAt is when its app was warned that it will be preempted, or 0.
	warnedAt model.Time
	// listedIn is the last of its node's reports that listed it as running.
	listedIn int64
	// onNode and inRequest are its places in node.containers and request.active.
	onNode, inRequest int32
	// leaving says that it is being stopped, or has been chosen for preemption.
	leaving bool
	changed bool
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
	return model.ContainerView{Container: c.Container, Spec: r.Spec, AppID: r.app.ID, User: r.app.User, Count: r.WholeCount(), Input: r.Spec.InputOf(c.Index)}
}

func (c *container) setState(state model.ContainerState) {
	if !c.State.CanBecome(state) {
		panic(fmt.Sprintf("container %s cannot go from %s to %s", c.ID, c.State, state))
	}
	if c.State != model.ContainerRunning {
		c.node.orders--
	}
	c.State = state
	if state == model.ContainerStopping {
		c.node.orders++
	}
}

func (c *container) setLeaving(leaving bool) {
	if c.leaving == leaving {
		return
	}
	c.leaving = leaving
	sign := int64(-1)
	if leaving {
		sign = 1
	}
	c.node.leaving.Add(&c.request.size, sign)
	c.request.leaving += sign
	c.request.chargeLeaving(sign)
}

func (c *container) clearWarning() {
	c.warnedAt = 0
	delete(c.request.app.warned, c)
}

// A containerTable holds the active containers, and takes each from its assignment to its end.
type containerTable struct {
	settings  *config.Settings
	clock     *clock
	journal   *journal
	nodes     *nodeTable
	waiting   *waitingNodes
	unsettled *unsettledApps

	byKey containersByKey
	// deadlines holds those that have a runtime limit, by when it ends them.
	deadlines *set[*container]
}

// find returns the active container with an id, or nil.
func (t *containerTable) find(id string) *container {
	key, _ := model.KeyOf(id)
	if c := t.byKey.get(key); c != nil && c.ID == id {
		return c
	}
	return nil
}

// link enters an active container in the lists of its node and request, but in no total.
func (t *containerTable) link(c *container) {
	r, n := c.request, c.node
	t.byKey.add(c)
	r.app.active++
	c.onNode, c.inRequest = int32(len(n.containers)), int32(len(r.active))
	n.containers, r.active = appendInline(n.inlineContainers[:], n.containers, c), appendInline(r.inlineActive[:], r.active, c)
	if c.State != model.ContainerRunning {
		n.orders++
	}
	n.mayHaveSignals = n.mayHaveSignals || len(c.Signals) > 0
	if r.perNode != nil {
		r.perNode[n]++
	}
	t.enterDeadline(c)
}

func (t *containerTable) enterDeadline(c *container) {
	c.deadline = 0
	if limit := c.request.Spec.MaxRuntimeMS; limit > 0 {
		c.deadline = c.AssignedAt.Add(limit)
		c.expectedEnd = c.AssignedAt.Add(c.request.expectedRuntimeMS())
		t.deadlines.Set(c)
		deadlineChanged(c, 1)
	}
}

func (t *containerTable) dropDeadline(c *container) {
	if c.deadline != 0 {
		t.deadlines.Delete(c)
		deadlineChanged(c, -1)
	}
}

// resetDeadline follows a change to the limit of the container's request.
func (t *containerTable) resetDeadline(c *container) {
	t.dropDeadline(c)
	t.enterDeadline(c)
	t.clock.arm(&c.node.timer, t.clock.now)
	c.node.partition.runtimeLimitChanged(c.node)
}

func (t *containerTable) unlink(c *container) {
	r, n := c.request, c.node
	t.byKey.remove(c)
	r.app.active--
	n.containers[len(n.containers)-1].onNode = c.onNode
	n.containers = swapOut(n.containers, c.onNode)
	r.active[len(r.active)-1].inRequest = c.inRequest
	r.active = swapOut(r.active, c.inRequest)
	if r.perNode != nil {
		r.perNode[n]--
		if r.perNode[n] == 0 {
			delete(r.perNode, n)
		}
		n.partition.refusalLifted(n)
	}
	t.dropDeadline(c)
}

// charge adds a container to the totals of its node, app, user and queues, or takes it out again.
func (t *containerTable) charge(c *container, sign int64) {
	r, n := c.request, c.node
	r.charge(allocated, sign)
	n.allocated.Add(&r.size, sign)
	if r.master {
		n.masters.Add(&r.size, sign)
		n.partition.whatFitsChanged(n)
		n.partition.mastersChanged(sign)
	}
	n.updateRoom()
	t.nodes.loads.measureKind(n, scalingLoad)
}

// assign gives a container on each of the nodes to the request's next indexes, and returns the last.
func (t *containerTable) assign(r *request, nodes ...*node) (last *container) {
	for _, n := range nodes {
		last = t.assignOne(r, n)
	}
	if r.Spec.Gang {
		r.knownLayout = nil
		t.journal.saveRequest(r)
	}
	r.update()
	return last
}

func (t *containerTable) assignOne(r *request, n *node) *container {
	j, now, index := t.journal, t.clock.now, r.takeIndex(t.journal, n)
	j.counters.Container++
	c := &container{request: r, node: n, Container: model.Container{
		Key: j.counters.Container, ID: model.ContainerID(j.idPrefix, j.counters.Container),
		AppKey: r.AppKey, RequestKey: r.Key, NodeID: n.ID,
		Index: r.Spec.FirstIndex + index.Index, Attempt: index.Attempt, Failures: index.Failures, Losses: index.Losses, History: index.History,
		Locality: r.localityOn(n), State: model.ContainerAssigned, AssignedAt: now,
	}}
	t.link(c)
	t.charge(c, 1)
	j.recordContainer(c)
	t.clock.arm(&n.timer, now.Add(t.settings.Heartbeat.LaunchTimeoutMS))
	if c.deadline != 0 {
		t.clock.arm(&n.timer, c.deadline)
	}
	t.waiting.wake(n)
	switch c.Locality {
	case model.NodeLocal:
		j.stats.NodeLocal++
	case model.RackLocal:
		j.stats.RackLocal++
	case model.OffSwitch:
		j.stats.OffSwitch++
	}
	return c
}

// start notes that the node has acknowledged an assignment.
func (t *containerTable) start(c *container) {
	c.setState(model.ContainerRunning)
	c.StartedAt = t.clock.now
	t.journal.recordContainer(c)
	t.warnOfDeadline(c)
	if c.request.master {
		t.unsettled.add(c.request.app)
	}
}
