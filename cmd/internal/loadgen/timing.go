package loadgen

import (
	"context"
	"slices"
	"time"

	"example.com/bobbin/scheduler/sim"
)

// stallTimeout is how long a scenario waits for a server that places nothing.
const stallTimeout = 30 * time.Second

type latencies []time.Duration

// percentile returns milliseconds. It sorts l.
func (l latencies) percentile(percent int) float64 {
	slices.Sort(l)
	return sim.Percentile(l, percent).Seconds() * 1000
}

// lasting is true for length from the call.
func lasting(length time.Duration) func(now time.Time) bool { return time.Now().Add(length).After }

// sleepUntil returns ctx's error if that ends first.
func sleepUntil(ctx context.Context, due time.Time) error {
	// Plain sleeps, since thousands of nodes that selected on one ctx would queue for its lock.
	for ctx.Err() == nil && time.Until(due) > 0 {
		time.Sleep(min(time.Until(due), time.Second))
	}
	return ctx.Err()
}

// every calls act on a timetable until ctx ends. A late call puts off no later one, and is told when
// it was due: a stall then counts against every heartbeat that it delayed.
func every(ctx context.Context, due time.Time, period time.Duration, act func(due time.Time) error) error {
	for ; sleepUntil(ctx, due) == nil; due = due.Add(period) {
		if err := act(due); err != nil {
			return err
		}
	}
	return nil
}
