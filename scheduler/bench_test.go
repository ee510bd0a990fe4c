package scheduler

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

// A rig builds the clusters of the benchmarks. Every container is one unit: 1,024 MB and a vcore.
type rig struct {
	*Scheduler
	b     testing.TB
	beats []*model.Heartbeat
}

func units(n int) resource.Map { return resource.Map{"memory_mb": int64(n) * 1024, "vcores": int64(n)} }

func newRig(b testing.TB, nodes, unitsEach int, tune func(*config.Settings)) *rig {
	settings := config.Default()
	settings.Scheduler.MaxAssignments, settings.Scheduler.MaxOffSwitchAssignments = config.NoLimit, config.NoLimit
	settings.Queues[0].MaxApps = new(int64(config.NoLimit))
	tune(&settings)
	r := &rig{Scheduler: mustLoad(b, settings), b: b}
	for i := range nodes {
		id := fmt.Sprintf("n%d", i)
		_, err := r.RegisterNode(epoch, model.NodeSpec{ID: id, Rack: fmt.Sprintf("/r%d", i/40), Resources: units(unitsEach)})
		r.must(err)
		r.beats = append(r.beats, &model.Heartbeat{NodeID: id})
	}
	return r
}

func (r *rig) must(err error) {
	if err != nil {
		r.b.Fatal(err)
	}
}

func leaves(count int) func(*config.Settings) {
	return func(s *config.Settings) {
		s.Queues = nil
		for i := range count {
			s.Queues = append(s.Queues, config.NewQueue(fmt.Sprintf("q%d", i)))
		}
	}
}

// submit adds an app of separate requests for one unit each, which edit may change.
func (r *rig) submit(spec model.AppSpec, requests int, edit func(i int, ask *model.Ask)) {
	sub := &model.Submission{AppSpec: spec, Requests: make([]model.Ask, requests)}
	for i := range sub.Requests {
		sub.Requests[i] = model.Ask{RequestSpec: model.RequestSpec{ID: fmt.Sprintf("r%d", i), Resources: units(1)}, Count: 1}
		if edit != nil {
			edit(i, &sub.Requests[i])
		}
	}
	_, err := r.Submit(epoch, sub)
	r.must(err)
}

// timed returns the seconds that work takes, after what came before it has been cleared away.
func (r *rig) timed(work func()) float64 {
	r.TakeChanges()
	runtime.GC()
	start := time.Now()
	work()
	return time.Since(start).Seconds()
}

func (r *rig) beat(i int) {
	_, err := r.Heartbeat(epoch, r.beats[i%len(r.beats)])
	r.must(err)
}

// placeAll has the nodes report in turn until nothing is pending, and returns the containers placed
// a second. It takes the changes as a server would, so that their cost is included.
func (r *rig) placeAll() float64 {
	total := r.Cluster().ContainersPending
	return float64(total) / r.timed(func() {
		for i := 0; r.partitions.all[0].root.ready > 0; i++ {
			if r.beat(i); i%64 == 0 {
				r.TakeChanges()
			}
		}
		r.TakeChanges()
	})
}

// best takes the best of a few runs, since a run lasts only milliseconds.
func best(runs int, rate func() float64) (highest float64) {
	for range runs {
		highest = max(highest, rate())
	}
	return highest
}

func placementRate(b *testing.B, nodes, queues, apps, requests int, edit func(*config.Queue)) float64 {
	return best(5, func() float64 {
		r := newRig(b, nodes, requests/nodes+1, func(s *config.Settings) {
			leaves(queues)(s)
			for i := 0; edit != nil && i < queues; i++ {
				edit(&s.Queues[i])
			}
		})
		for i := range apps {
			r.submit(model.AppSpec{Queue: fmt.Sprintf("q%d", i%queues), User: fmt.Sprintf("u%d", i%1000)}, requests/apps, nil)
		}
		return r.placeAll()
	})
}

func BenchmarkPlacement(b *testing.B) {
	for _, shape := range [][3]int{{500, 2, 10_000}, {5000, 2, 10_000}, {5000, 50, 10_000}, {5000, 1000, 10_000}, {5000, 100, 100_000}, {50_000, 500, 100_000}} {
		b.Run(fmt.Sprintf("nodes=%d/apps=%d/requests=%d", shape[0], shape[1], shape[2]), func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(placementRate(b, shape[0], 2, shape[1], shape[2], nil), "placed/s")
			}
		})
	}
}

func BenchmarkThousandQueuesAndUsers(b *testing.B) {
	limitUsers := func(q *config.Queue) { q.MinUserLimitPercent, q.UserLimitFactor = 25, 4 }
	for b.Loop() {
		two, thousand := placementRate(b, 500, 2, 50, 10_000, nil), placementRate(b, 500, 1000, 1000, 10_000, limitUsers)
		b.ReportMetric(thousand, "placed/s")
		b.ReportMetric(thousand/two, "of-two-queue-rate")
	}
}

// BenchmarkFruitlessHeartbeat compares heartbeats on which nothing can be placed, with 100,000
// requests pending in 10,000 apps and with 100 in 10.
func BenchmarkFruitlessHeartbeat(b *testing.B) {
	const nodes, offering, beats = 5000, 100, 4000
	elsewhere := func(i int) []string { return []string{fmt.Sprintf("n%d", offering+i%(nodes-offering))} }
	for name, edit := range map[string]func(i int, ask *model.Ask){
		"pinned":  func(i int, ask *model.Ask) { ask.Nodes, ask.Pinned = elsewhere(i), true },
		"waiting": func(i int, ask *model.Ask) { ask.Nodes = elsewhere(i) },
		"one-label": func(_ int, ask *model.Ask) {
			ask.Constraints = map[string][]string{"os": {"linux"}, "host": elsewhere(0)}
		},
		"many-labels": func(i int, ask *model.Ask) {
			ask.Constraints = map[string][]string{"os": {"linux"}, "host": elsewhere(i)}
		},
		"absent-labels-gangs": func(i int, ask *model.Ask) {
			ask.Gang, ask.Constraints = true, map[string][]string{"host": {fmt.Sprint("absent", i)}}
		},
		"many-sizes": func(i int, ask *model.Ask) { ask.Resources = units(64 + i) },
		"too-large":  func(_ int, ask *model.Ask) { ask.Resources = units(64) },
	} {
		rate := func(apps int) float64 {
			return best(3, func() float64 {
				r := newRig(b, nodes, 8, func(s *config.Settings) { s.Scheduler.NodeLocalityDelay = nodes })
				for i := 0; i < nodes && strings.Contains(name, "label"); i++ {
					spec := r.nodes.byID[fmt.Sprint("n", i)].NodeSpec
					spec.Labels = map[string]string{"os": "linux", "arch": "amd64", "host": spec.ID}
					_, err := r.RegisterNode(epoch, spec)
					r.must(err)
				}
				for app := range apps {
					r.submit(model.AppSpec{}, 10, func(i int, ask *model.Ask) { edit(app*10+i, ask) })
				}
				// The first round begins the waits, once for each request.
				for i := range offering {
					r.beat(i)
				}
				seconds := r.timed(func() {
					for i := range beats {
						r.beat(i % offering)
					}
				})
				if r.containers.byKey.count > 0 {
					b.Fatal("something was placed")
				}
				return beats / seconds
			})
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				few, many := rate(10), rate(10_000)
				b.ReportMetric(1e9/many, "ns/heartbeat")
				b.ReportMetric(few/many, "times-the-cost")
			}
		})
	}
}

// BenchmarkNodeBiasedAgainstNaiveScan has 10,000 requests in one app, each preferring its own node.
// The naive scan would take minutes, so it is timed on every hundredth heartbeat of such a run.
func BenchmarkNodeBiasedAgainstNaiveScan(b *testing.B) {
	const nodes, every = 10_000, 100
	build := func() *rig {
		r := newRig(b, nodes, 1, func(s *config.Settings) { s.Scheduler.RequestOrder = config.OrderNodeBiased })
		r.submit(model.AppSpec{}, nodes, func(i int, ask *model.Ask) { ask.Nodes = []string{fmt.Sprintf("n%d", i*7919%nodes)} })
		return r
	}
	for b.Loop() {
		indexed := best(3, func() float64 { return build().placeAll() })
		r, naive := build(), time.Duration(0)
		for i := range nodes {
			r.placer.bestIn = searchIndex
			if i%every != every/2 {
				r.beat(i)
				continue
			}
			r.placer.bestIn = scanLeaf
			start := time.Now()
			r.beat(i)
			naive += time.Since(start)
		}
		if r.Stats().NodeLocal != nodes {
			b.Fatalf("only %d were node-local", r.Stats().NodeLocal)
		}
		b.ReportMetric(indexed, "placed/s")
		b.ReportMetric(indexed/(nodes/every/naive.Seconds()), "times-as-fast")
	}
}

func BenchmarkGlobalPlacement(b *testing.B) {
	const containers = 100_000
	for _, placement := range []string{config.PlacementSpread, config.PlacementPack} {
		rate := func(nodes int) float64 {
			return best(3, func() float64 {
				r := newRig(b, nodes, containers/nodes+1, func(s *config.Settings) {
					s.Scheduler.Mode, s.Scheduler.Placement = config.ModeGlobal, placement
				})
				r.submit(model.AppSpec{}, 1, nil)
				r.Schedule(epoch)
				r.submit(model.AppSpec{}, 1, func(_ int, ask *model.Ask) { ask.Count = containers })
				return containers / r.timed(func() {
					for r.Schedule(epoch) {
						r.TakeChanges()
					}
				})
			})
		}
		b.Run(placement, func(b *testing.B) {
			for b.Loop() {
				few, many := rate(500), rate(50_000)
				b.ReportMetric(many, "placed/s")
				b.ReportMetric(few/many, "times-the-cost")
			}
		})
	}
}

// BenchmarkPreemptionPlanning has one queue hold all 100,000 containers of 5,000 nodes when another
// asks for its half, and reports the longest single call until 50,000 have been told to stop.
func BenchmarkPreemptionPlanning(b *testing.B) {
	for b.Loop() {
		r := newRig(b, 5000, 20, func(s *config.Settings) { leaves(2)(s); s.Preemption.Enabled = true })
		many := func(_ int, ask *model.Ask) { ask.Count = 100_000 }
		r.submit(model.AppSpec{Queue: "q0"}, 1, many)
		r.placeAll()
		r.submit(model.AppSpec{Queue: "q1"}, 1, many)
		var longest time.Duration
		seconds := r.timed(func() {
			for now := epoch; r.Stats().Preemptions == 0; now = now.Add(1000) {
				for more := true; more; {
					start := time.Now()
					r.Tick(now)
					more = r.Schedule(now)
					r.TakeChanges()
					longest = max(longest, time.Since(start))
				}
			}
		})
		if r.Stats().Preemptions != 50_000 {
			b.Fatalf("%d were preempted", r.Stats().Preemptions)
		}
		b.ReportMetric(float64(longest.Microseconds())/1000, "longest-ms")
		b.ReportMetric(seconds, "total-s")
	}
}

// BenchmarkHeartbeatAtMaximum compares heartbeats with 100,000 and with 100 requests pending in a full
// queue. They have preferences, and their waits never begin.
func BenchmarkHeartbeatAtMaximum(b *testing.B) {
	const beats = 200
	seconds := func(apps int) float64 {
		r := newRig(b, 2, 8, func(s *config.Settings) { s.Queues[0].Maximum = units(1) })
		r.submit(model.AppSpec{}, 1, nil)
		r.beat(0)
		for range apps {
			r.submit(model.AppSpec{}, 10, func(_ int, ask *model.Ask) { ask.Nodes = []string{"n0"} })
		}
		r.beat(1)
		return r.timed(func() {
			for range beats {
				r.beat(1)
			}
		})
	}
	for b.Loop() {
		few, many := seconds(10), seconds(10_000)
		b.ReportMetric(1e9*many/beats, "ns/heartbeat")
		b.ReportMetric(many/few, "times-the-cost")
	}
}

// BenchmarkHeartbeatBehindGang compares heartbeats that end one container and backfill another, while a
// gang waits for 50,000 containers with time limits and for 500.
func BenchmarkHeartbeatBehindGang(b *testing.B) {
	const beats, unitsEach = 2000, 100
	seconds := func(nodes int) float64 {
		r := newRig(b, nodes, unitsEach, func(*config.Settings) {})
		limited := func(count int, ms int64) func(int, *model.Ask) {
			return func(_ int, ask *model.Ask) { ask.Count, ask.MaxRuntimeMS = int64(count), ms }
		}
		r.submit(model.AppSpec{}, 1, limited(nodes*unitsEach, 3_600_000))
		r.placeAll()
		r.submit(model.AppSpec{}, 1, func(_ int, ask *model.Ask) { ask.Gang, ask.Count, ask.Resources = true, int64(nodes), units(unitsEach) })
		r.submit(model.AppSpec{}, 1, limited(beats+1, 1000))
		n := r.nodes.byID["n0"]
		replaceOne := func() {
			_, err := r.Heartbeat(epoch, &model.Heartbeat{NodeID: n.ID, Completed: []model.Completion{{ID: n.containers[unitsEach-1].ID}}})
			r.must(err)
			r.TakeChanges()
		}
		replaceOne()
		if n.partition.kept.gang == nil {
			b.Fatal("the gang does not wait")
		}
		return r.timed(func() {
			for range beats {
				replaceOne()
			}
		})
	}
	for b.Loop() {
		few, many := seconds(5), seconds(500)
		b.ReportMetric(1e9*many/beats, "ns/heartbeat")
		b.ReportMetric(many/few, "times-the-cost")
	}
}
