package scheduler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
	"example.com/bobbin/scheduler/testkit"
)

func queueViews(s *Scheduler) (views []model.QueueView) {
	for _, path := range s.QueuePaths() {
		view, _ := s.Queue(path)
		views = append(views, view)
	}
	return views
}

// A cluster gives commands to a scheduler that places without limits, and checks it after each.
type cluster struct {
	*Scheduler
	t   *testing.T
	now model.Time
}

func newCluster(t *testing.T) *cluster {
	settings := config.Default()
	settings.Scheduler.MaxAssignments, settings.Scheduler.MaxOffSwitchAssignments = config.NoLimit, config.NoLimit
	settings.Heartbeat.LaunchTimeoutMS = 10_000
	return &cluster{mustLoad(t, settings), t, epoch}
}

func (c *cluster) checked(err error) {
	c.t.Helper()
	testkit.Check(c.t, cmp.Or(err, c.Check()))
}

func (c *cluster) join(spec model.NodeSpec) {
	c.t.Helper()
	spec.Resources = resource.Map{resource.MemoryName: 1 << 20}
	_, err := c.RegisterNode(c.now, spec)
	c.checked(err)
}

func (c *cluster) submit(asks ...model.Ask) string {
	c.t.Helper()
	id, err := c.Submit(c.now, &model.Submission{Requests: asks})
	c.checked(err)
	return id
}

func (c *cluster) beat(beat model.Heartbeat) []model.Assignment {
	c.t.Helper()
	c.Tick(c.now)
	orders, err := c.Heartbeat(c.now, &beat)
	c.checked(err)
	return orders.Assignments
}

func askFor(id string, count int64) model.Ask {
	return model.Ask{Count: count, Given: []string{"count"}, RequestSpec: model.RequestSpec{ID: id, Resources: resource.Map{resource.MemoryName: 1}}}
}

func TestABoundedReplyDelaysNoOtherAppAndLosesNothing(t *testing.T) {
	c := newCluster(t)
	c.join(model.NodeSpec{ID: "n1"})
	large := askFor("large", 20)
	large.Env = map[string]string{"A": strings.Repeat("x", model.OrdersBytes/2)}
	c.submit(large)
	small := c.submit(askFor("small", 1))
	running := []string{}
	for len(running) < 21 {
		assigned := c.beat(model.Heartbeat{NodeID: "n1", Running: running})
		if len(assigned) == 0 || len(assigned) > 3 || len(running) == 0 && assigned[0].AppID != small {
			t.Fatalf("after %d containers, a reply has %d", len(running), len(assigned))
		}
		for _, container := range assigned {
			testkit.Equal(t, container.Attempt, 1)
			running = append(running, container.ID)
		}
		c.now = c.now.Add(c.settings.Heartbeat.LaunchTimeoutMS / 2)
	}
	if c.now < epoch.Add(c.settings.Heartbeat.LaunchTimeoutMS) {
		t.Fatal("the delivery was too quick to show anything")
	}
}

func TestANodeThatCanShareGetsALargeProgramOnce(t *testing.T) {
	c := newCluster(t)
	c.join(model.NodeSpec{ID: "n1", Features: []string{model.FeatureSameAs}})
	gang := askFor("gang", 3000)
	gang.Gang = true
	c.submit(gang)
	assigned := c.beat(model.Heartbeat{NodeID: "n1"})
	testkit.Equal(t, []any{len(assigned), assigned[0].SameAs, assigned[2999].SameAs}, []any{3000, "", assigned[0].ID})
}

func TestAbsentPartitionsCostLittleAndKeepNobodyOut(t *testing.T) {
	c := newCluster(t)
	var asks []model.Ask
	for i := range 2 * maxPartitions {
		asks = append(asks, askFor(fmt.Sprint("r", i), 1))
		asks[i].Partition = fmt.Sprint("p", i)
	}
	c.submit(asks...)
	testkit.Equal(t, len(c.partitions.all), maxAbsentPartitions+2)
	for _, name := range []string{"0", "500"} {
		c.join(model.NodeSpec{ID: "n" + name, Partition: "p" + name})
		assigned := c.beat(model.Heartbeat{NodeID: "n" + name})
		testkit.Equal(t, []any{len(assigned), assigned[0].Spec.ID}, []any{1, "r" + name})
	}
}

func TestHeadroomIsThatOfTheWorksPartition(t *testing.T) {
	c := newCluster(t)
	c.join(model.NodeSpec{ID: "g1", Partition: "gpu"})
	ask := askFor("w", 0)
	ask.Partition = "gpu"
	outlook, err := c.Outlook(c.submit(ask))
	testkit.Check(t, err)
	testkit.Equal(t, outlook.Headroom[resource.MemoryName], 1<<20)
}

func TestHugeDemandsLeaveRoomForOrdinaryOnes(t *testing.T) {
	c := newCluster(t)
	for count := int64(model.MaxCount); count > 0; {
		huge := askFor("huge", count)
		huge.Resources[resource.MemoryName] = resource.MaxValue
		if _, err := c.Submit(c.now, &model.Submission{Requests: []model.Ask{huge}}); err != nil || count*resource.MaxValue <= ordinaryDemand {
			count /= 2
		}
	}
	ordinary := askFor("ordinary", model.MaxCount)
	ordinary.Resources[resource.MemoryName] = 1 << 20
	c.submit(ordinary)
}

func TestAnAppNamesABoundedNumberOfNodesAtOnce(t *testing.T) {
	c := newCluster(t)
	first, second := askFor("first", 1), askFor("second", 1)
	first.Nodes, second.Racks = slices.Repeat([]string{"n1"}, model.MaxNamedLocations), []string{"/r1"}
	id := c.submit(first)
	testkit.Refused(t, c.Ask(c.now, id, []model.Ask{second}), model.Invalid)
	c.checked(c.Ask(c.now, id, []model.Ask{askFor("first", 0)}))
	c.checked(c.Ask(c.now, id, []model.Ask{second}))
}

func TestAnAppHasFewKindsOfRequestsThatChooseTheirNodes(t *testing.T) {
	c := newCluster(t)
	ofSize := func(memoryMB int64) model.Ask {
		ask := askFor(fmt.Sprint("r", memoryMB), 1)
		ask.Resources[resource.MemoryName], ask.ExcludeNodes = memoryMB, []string{"n1"}
		return ask
	}
	var asks []model.Ask
	for i := range int64(model.MaxRequestKinds) {
		asks = append(asks, ofSize(i+1))
	}
	id, further, again, free := c.submit(asks...), ofSize(1000), ofSize(1), ofSize(2000)
	again.ID, free.ExcludeNodes = "again", nil
	testkit.Refused(t, c.Ask(c.now, id, []model.Ask{further}), model.Invalid)
	c.checked(c.Ask(c.now, id, []model.Ask{again, free, askFor("r2", 0)}))
	c.checked(c.Ask(c.now, id, []model.Ask{further}))
}

func TestAUserCannotSpreadItsKindsOverManyApps(t *testing.T) {
	c := newCluster(t)
	submit := func(user string, firstMB int64) (string, error) {
		sub := &model.Submission{AppSpec: model.AppSpec{User: user}}
		for i := range int64(model.MaxRequestKinds) {
			ask := askFor(fmt.Sprint("r", i), 1)
			ask.Resources[resource.MemoryName], ask.MaxPerNode = firstMB+i, 1
			sub.Requests = append(sub.Requests, ask)
		}
		return c.Submit(c.now, sub)
	}
	var last string
	for mb := int64(1); mb <= model.MaxUserRequestKinds; mb += model.MaxRequestKinds {
		last = testkit.Must(submit("ann", mb))
	}
	_, err := submit("ann", 5000)
	testkit.Refused(t, err, model.Invalid)
	testkit.Must(submit("ann", 1))
	testkit.Must(submit("bob", 5000))
	c.checked(c.EndApp(c.now, last, model.AppKilled, ""))
	testkit.Must(submit("ann", 5000))
}

func TestStoredWorkPastTheLimitsLoadsAndRuns(t *testing.T) {
	c := newCluster(t)
	state := &model.State{
		Apps:     []model.App{{Key: 1, ID: "a-t-1", State: model.AppPending, AppSpec: model.AppSpec{Queue: "root.default"}}},
		Counters: model.Counters{App: 1, Request: 2 * model.MaxRequestKinds},
	}
	for key := int64(1); key <= state.Counters.Request; key++ {
		spec := askFor(fmt.Sprint("r", key), 1).RequestSpec
		spec.Resources[resource.MemoryName], spec.Nodes = key, slices.Repeat([]string{"n1"}, model.MaxNamedLocations/model.MaxRequestKinds)
		state.Requests = append(state.Requests, model.Request{Key: key, AppKey: 1, Spec: &spec, Count: 1})
	}
	var err error
	c.Scheduler, err = Load(c.now, "t", c.settings, state)
	c.checked(err)
	c.checked(c.Ask(c.now, "a-t-1", []model.Ask{askFor("r1", 2), askFor("plain", 1)}))
	c.join(model.NodeSpec{ID: "n1"})
	testkit.Equal(t, len(c.beat(model.Heartbeat{NodeID: "n1"})), 2*model.MaxRequestKinds+2)
}

// Each case has 2,000 requests that cannot start, ahead of another user's 100 containers.
func TestRequestsThatCannotStartAreNotVisitedForEachContainer(t *testing.T) {
	const waiting = 2000
	for name, change := range map[string]func(i int64, ask *model.Ask){
		"too large in either resource": func(i int64, ask *model.Ask) {
			ask.Resources = [...]resource.Map{{"memory_mb": 1<<30 + i, "vcores": 1}, {"memory_mb": 1, "vcores": 2000 + i}}[i%2]
		},
		"gangs too wide":       func(i int64, ask *model.Ask) { ask.Gang, ask.Count, ask.MaxPerNode = true, 2+i, 1 },
		"labels that none has": func(i int64, ask *model.Ask) { ask.Constraints = map[string][]string{"k": {fmt.Sprint(i)}} },
		"at the user's limit":  func(i int64, ask *model.Ask) { ask.Resources = resource.Map{"memory_mb": 300_000 + i} },
		"the node excluded":    func(_ int64, ask *model.Ask) { ask.ExcludeNodes = []string{"n0"} },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1, 1000, func(s *config.Settings) { s.Queues[0].UserLimitFactor = 0.25 })
			r.submit(model.AppSpec{User: "ann"}, waiting, func(i int, ask *model.Ask) { change(int64(i), ask) })
			r.beat(0)
			r.submit(model.AppSpec{User: "bob"}, 1, func(_ int, ask *model.Ask) { ask.Count = 100 })
			before := r.Cluster().ContainersActive
			r.beat(0)
			r.must(r.Check())
			if placed := r.Cluster().ContainersActive - before; placed != 100 || r.placer.visits > 3*waiting {
				t.Fatalf("%d containers took %d visits", placed, r.placer.visits)
			}
		})
	}
}

func TestSignalsBeyondOneReplyFollowInOrder(t *testing.T) {
	c := newCluster(t)
	c.join(model.NodeSpec{ID: "n1", Features: []string{model.FeatureSignals}})
	c.submit(askFor("w", 1000))
	var ids []string
	for _, assigned := range c.beat(model.Heartbeat{NodeID: "n1"}) {
		ids = append(ids, assigned.ID)
	}
	c.beat(model.Heartbeat{NodeID: "n1", Running: ids})
	var result model.SignalResult
	for _, name := range model.SignalNames {
		c.Signal(c.now, ids, name, &result)
	}
	var received, last int64
	for received < result.Signalled {
		orders, err := c.Heartbeat(c.now, &model.Heartbeat{NodeID: "n1", Signalled: last})
		c.checked(err)
		testkit.Equal(t, int64(len(orders.Signals)), min(result.Signalled-received, maxSignals))
		received, last = received+int64(len(orders.Signals)), orders.Signals[len(orders.Signals)-1].Number
	}
	testkit.Equal(t, received > 2*maxSignals, true)
}

func TestAnAppPastItsListsStillRunsWhereItAsks(t *testing.T) {
	c := newCluster(t)
	const requests = maxListsOfApp/maxFilingLabels + 10
	var asks []model.Ask
	for i := range requests {
		ask := askFor(fmt.Sprint("r", i), 1)
		for value := range maxFilingLabels {
			ask.Constraints = map[string][]string{"k": append(ask.Constraints["k"], fmt.Sprint(i, "-", value))}
		}
		asks = append(asks, ask)
	}
	pinned := askFor("pinned", 1)
	pinned.Nodes, pinned.Pinned = []string{"n2"}, true
	id := c.submit(append(asks, pinned)...)
	if lists := len(c.apps.byID[id].partitions[0].lists); lists > maxListsOfApp+20 {
		t.Fatalf("the app has %d lists", lists)
	}
	c.join(model.NodeSpec{ID: "n1", Labels: map[string]string{"k": fmt.Sprint(requests-1, "-3")}})
	c.join(model.NodeSpec{ID: "n2"})
	for node, want := range map[string]string{"n1": asks[requests-1].ID, "n2": "pinned"} {
		assigned := c.beat(model.Heartbeat{NodeID: node})
		testkit.Equal(t, []any{len(assigned), assigned[0].Spec.ID}, []any{1, want})
	}
}
