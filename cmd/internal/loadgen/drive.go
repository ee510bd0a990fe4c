package loadgen

import (
	"context"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// line is a connection with the nodes that report over it. One goroutine uses it at a time.
type line struct {
	*conn
	nodes []*node
	// turn counts its calls, so that each run goes on with the next node.
	turn int
}

type lines []*line

// connect deals the nodes out over at most count connections, each of which has had one call.
func (c *cluster) connect(ctx context.Context, count int) (lines, error) {
	all := make(lines, min(count, len(c.nodes)))
	health := c.endpoint.head(http.MethodGet, "/healthz")
	err := c.inParallel(ctx, len(all), "opening %d connections", func(ctx context.Context, i int) error {
		opened, err := c.endpoint.dial(ctx)
		if err != nil {
			return err
		}
		all[i] = &line{conn: opened}
		for n := i; n < len(c.nodes); n += len(all) {
			all[i].nodes = append(all[i].nodes, c.nodes[n])
		}
		_, err = opened.call(health, nil)
		return err
	})
	if err != nil {
		all.close()
		return nil, err
	}
	return all, nil
}

func (all lines) close() {
	for _, l := range all {
		if l != nil {
			_ = l.Close()
		}
	}
}

func (l *line) nextNode() *node {
	l.turn++
	return l.nodes[(l.turn-1)%len(l.nodes)]
}

// run is the measure of some calls.
type run struct {
	took, serverCPU time.Duration
	latencies       latencies
}

func (r *run) add(other run) {
	r.took, r.serverCPU, r.latencies = r.took+other.took, r.serverCPU+other.serverCPU, append(r.latencies, other.latencies...)
}

func (r *run) rate(count int) float64 { return float64(count) / r.took.Seconds() }

// cpuEach returns microseconds.
func (r *run) cpuEach(count int) float64 {
	return float64(r.serverCPU.Microseconds()) / float64(max(count, 1))
}

// saturate has each line make call after call, the first at once and the rest for as long as more
// says. A call is due when the one before it has been answered.
func (c *cluster) saturate(ctx context.Context, all lines, more func(now time.Time) bool, call func(l *line, now time.Time) error) (run, error) {
	each := make([]latencies, len(all))
	callers, ctx := errgroup.WithContext(ctx)
	cpu, start := c.scratch.cpu(), time.Now()
	for i, l := range all {
		callers.Go(func() error {
			for due := start; ctx.Err() == nil; {
				if err := call(l, due); err != nil {
					return err
				}
				now := time.Now()
				if each[i], due = append(each[i], now.Sub(due)), now; !more(now) {
					break
				}
			}
			return ctx.Err()
		})
	}
	err := callers.Wait()
	return run{took: time.Since(start), serverCPU: c.scratch.cpu() - cpu, latencies: slices.Concat(each...)}, err
}
