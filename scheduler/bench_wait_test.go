package scheduler

import (
	"fmt"
	"testing"

	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
)

const (
	waitingRigNodes = 5000
	tomorrow        = epoch + 24*60*60*1000
)

// compareWaiting reports the cost of one step with the given number of apps of ten requests that wait, and
// how many times its cost with ten apps that is. fill adds the apps.
func compareWaiting(b *testing.B, unit string, apps, steps int, fill func(r *rig, apps int), step func(r *rig, i int)) {
	rate := func(apps int) float64 {
		r := newRig(b, waitingRigNodes, 8, func(*config.Settings) {})
		fill(r, apps)
		placed := r.containers.byKey.count
		step(r, 0)
		defer func() {
			if r.containers.byKey.count != placed {
				b.Fatal("something was placed")
			}
		}()
		return best(40, func() float64 {
			return float64(steps) / r.timed(func() {
				for i := range steps {
					step(r, i)
				}
			})
		})
	}
	for b.Loop() {
		few, many := rate(10), rate(apps)
		b.ReportMetric(1e9/many, "ns/"+unit)
		b.ReportMetric(few/many, "times-the-cost")
	}
}

func fillWith(spec model.AppSpec) func(r *rig, apps int) {
	return func(r *rig, apps int) {
		for range apps {
			r.submit(spec, 10, nil)
		}
	}
}

// fillAvoiding has one app avoid n0, which therefore stays empty.
func fillAvoiding(r *rig, apps int) {
	r.submit(model.AppSpec{}, 1, func(_ int, ask *model.Ask) { ask.Resources, ask.Count = units(8), minStreak+1 })
	a := r.apps.byKey()[0]
	runOn := func(node int, exitCode int64) {
		r.beat(node)
		id := r.beats[node].NodeID
		_, err := r.Heartbeat(epoch, &model.Heartbeat{NodeID: id, Completed: []model.Completion{{ID: r.nodes.byID[id].containers[0].ID, ExitCode: exitCode}}})
		r.must(err)
	}
	r.beat(1)
	for range minStreak {
		runOn(0, 1)
	}
	runOn(1, 0)
	r.Tick(epoch + minSearchPauseMS)
	asks := make([]model.Ask, apps*10)
	for i := range asks {
		asks[i] = model.Ask{RequestSpec: model.RequestSpec{ID: fmt.Sprint("more", i), Resources: units(1)}, Count: 1}
	}
	r.must(r.Allocate(epoch, a.ID, asks, nil))
	if len(a.Avoided) != 1 {
		r.b.Fatal("the app avoids nothing")
	}
}

// BenchmarkHeartbeatWhileAppsWait has nodes with room report, while no app may start on them.
func BenchmarkHeartbeatWhileAppsWait(b *testing.B) {
	const offering = 100
	for name, fill := range map[string]func(r *rig, apps int){
		"held":    fillWith(model.AppSpec{Held: true}),
		"delayed": fillWith(model.AppSpec{NotBefore: tomorrow}),
		"planned-drain": func(r *rig, apps int) {
			for _, beat := range r.beats[:offering] {
				r.must(r.DrainNode(epoch, beat.NodeID, model.DrainOrder{At: tomorrow}))
			}
			fillWith(model.AppSpec{})(r, apps)
		},
	} {
		b.Run(name, func(b *testing.B) {
			compareWaiting(b, "heartbeat", 10_000, 1000, fill, func(r *rig, i int) { r.beat(i % offering) })
		})
	}
}

// BenchmarkWhileANodeIsAvoided has all the requests, 9,000 at most, in one app that avoids n0.
func BenchmarkWhileANodeIsAvoided(b *testing.B) {
	b.Run("its-heartbeat", func(b *testing.B) {
		compareWaiting(b, "heartbeat", 900, 1000, fillAvoiding, func(r *rig, _ int) { r.beat(0) })
	})
	b.Run("another-registers", func(b *testing.B) {
		compareWaiting(b, "registration", 900, 1, fillAvoiding, func(r *rig, i int) {
			_, err := r.RegisterNode(epoch, r.nodes.byID[r.beats[i+2].NodeID].NodeSpec)
			r.must(err)
		})
	})
}
