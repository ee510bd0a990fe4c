package engine

import (
	"database/sql"
	"fmt"
	"runtime"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/bobbin/scheduler"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
	"example.com/bobbin/scheduler/testkit"
	"example.com/bobbin/store"
	"example.com/bobbin/store/storetest"
)

const (
	benchNodes   = 500
	benchApps    = 50
	benchClients = 64
)

func benchCluster(b *testing.B, target string, vcores int64) *fixture {
	b.Helper()
	f := start(b, target, Options{})
	f.patch(`{"scheduler": {"max_offswitch_assignments_per_heartbeat": -1, "max_assignments_per_heartbeat": -1}}`)
	testkit.Check(b, f.do(b.Context(), func(s *scheduler.Scheduler, now model.Time) (err error) {
		for node := 0; node < benchNodes && err == nil; node++ {
			_, err = s.RegisterNode(now, model.NodeSpec{ID: strconv.Itoa(node), Rack: model.DefaultRack, Resources: resource.Map{"vcores": vcores}})
		}
		return err
	}))
	return f
}

// eachNode calls visit for every node, from several clients at once.
func (f *fixture) eachNode(visit func(nodeID string) error) {
	var clients errgroup.Group
	clients.SetLimit(benchClients)
	for node := range benchNodes {
		clients.Go(func() error { return visit(strconv.Itoa(node)) })
	}
	testkit.Check(f.t, clients.Wait())
}

// placementRate times the placing and committing of 10,000 separate requests.
func placementRate(b *testing.B, target string) float64 {
	b.Helper()
	const total = 10_000
	f := benchCluster(b, target, total/benchNodes)
	defer f.shutDown()
	for range benchApps {
		sub := job(1)
		for i := 1; i < total/benchApps; i++ {
			ask := sub.Requests[0]
			ask.ID = fmt.Sprint("r", i)
			sub.Requests = append(sub.Requests, ask)
		}
		f.submit(sub)
	}
	started := time.Now()
	f.eachNode(func(nodeID string) error {
		_, err := f.Heartbeat(b.Context(), &model.Heartbeat{NodeID: nodeID}, 0)
		return err
	})
	took := time.Since(started)
	cluster, err := f.Cluster(b.Context())
	testkit.Check(b, err)
	testkit.Equal(b, cluster.ContainersActive, total)
	return total / took.Seconds()
}

func BenchmarkPlacementOnSQLite(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(placementRate(b, storetest.SQLite(b)), "placed/s")
	}
}

func BenchmarkPlacementOnPostgresAgainstSQLite(b *testing.B) {
	const runs = 3
	for b.Loop() {
		var postgres, sqlite float64
		for range runs {
			postgres += placementRate(b, storetest.Postgres(b)) / runs
			sqlite += placementRate(b, storetest.SQLite(b)) / runs
		}
		b.ReportMetric(postgres, "postgres-placed/s")
		b.ReportMetric(sqlite, "sqlite-placed/s")
		b.ReportMetric(postgres/sqlite, "postgres/sqlite")
	}
}

// lifeRate times containers through assignment, running and ending.
func (f *fixture) lifeRate() float64 {
	const rounds, perNode = 5, 10
	for range benchApps {
		f.submit(job(rounds * perNode * benchNodes / benchApps))
	}
	started := time.Now()
	f.eachNode(func(nodeID string) error {
		for report := (model.Heartbeat{NodeID: nodeID}); ; {
			orders, err := f.Heartbeat(f.t.Context(), &report, 0)
			if err != nil || orders.Empty() {
				return err
			}
			running := model.Heartbeat{NodeID: nodeID}
			report.Completed = nil
			for _, c := range orders.Assignments {
				running.Running, report.Completed = append(running.Running, c.ID), append(report.Completed, model.Completion{ID: c.ID})
			}
			if _, err := f.Heartbeat(f.t.Context(), &running, 0); err != nil {
				return err
			}
		}
	})
	return rounds * perNode * benchNodes / time.Since(started).Seconds()
}

const million = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000) `

// The history is full, so every container and event that is added also prunes one.
func BenchmarkLivesWithAMillionEnded(b *testing.B) {
	for b.Loop() {
		empty := benchCluster(b, storetest.SQLite(b), 10).lifeRate()
		f := benchCluster(b, storetest.SQLite(b), 10)
		f.shutDown()
		storetest.Exec(b, f.target, million+`INSERT INTO ended_containers SELECT i, i, 'c-0123456789-' || i, -1000 + i / 1000, 0, i % 500,
			i % 1000, 1, 0, 'off_switch', 'succeeded', '', 0, 'exited', '', 1700000000000, 1700000000000, 1700000000000, i, NULL FROM n;
			DELETE FROM events; `+million+`INSERT INTO events SELECT i, 1700000000000, 'container_succeeded', i % 500, 'a-0123456789-1', 'r',
			'c-0123456789-' || i, 'root.default' FROM n;
			UPDATE bobbin SET last_container = 1000000, ended_containers = 1000000, last_event = 1000000`)
		full := f.restart(Options{}).lifeRate()
		b.ReportMetric(empty, "empty-lives/s")
		b.ReportMetric(full, "full-lives/s")
		b.ReportMetric(full/empty, "full/empty")
	}
}

func heapBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func BenchmarkRestartWithAMillionActive(b *testing.B) {
	const total = 1_000_000
	for b.Loop() {
		f := benchCluster(b, storetest.SQLite(b), total/benchNodes)
		for range benchApps {
			f.submit(job(total / benchApps))
		}
		f.shutDown()
		storetest.Exec(b, f.target, million+`INSERT INTO active_containers SELECT i, 'c-0123456789-' || i, 1 + (i - 1) / 20000, 1 + (i - 1) / 20000,
			i % 500, (i - 1) % 20000, 1, 0, 'off_switch', 'running', '', NULL, '', '', 1700000000000, 1700000000000, 0, 1, NULL FROM n;
			UPDATE bobbin SET last_container = 1000000; UPDATE apps SET state = 'running', started_at = 1700000000000`)
		before, started := heapBytes(), time.Now()
		f = f.restart(Options{})
		restart := time.Since(started)
		b.ReportMetric((heapBytes()-before)/total, "heap-B/container")
		f.until(func(t *term) bool { return t.core.Cluster().ContainersActive == total })
		bare := f.readBare()
		b.ReportMetric(restart.Seconds(), "restart-s")
		b.ReportMetric(bare.Seconds(), "bare-read-s")
		b.ReportMetric(restart.Seconds()/bare.Seconds(), "restart/bare")
	}
}

// readBare times reading the active containers' rows, with nothing made of them.
func (f *fixture) readBare() time.Duration {
	started := time.Now()
	testkit.Check(f.t, f.db.Read(f.t.Context(), func(tx *store.Tx) error {
		_, err := store.Select(tx, func(*sql.Rows, *struct{}) error { return nil }, `SELECT * FROM active_containers`)
		return err
	}))
	return time.Since(started)
}
