package scheduler

import (
	"fmt"
	"slices"

	"example.com/bobbin/scheduler/heartbeat"
	"example.com/bobbin/scheduler/model"
)

// An audit works every total out again from the records, and keeps the first difference that it finds.
type audit struct {
	// deferred holds the containers whose stop is left to Schedule.
	deferred map[*container]bool
	err      error

	// These are the sums so far. A queue or a user maps to a blank one that collects its totals.
	queues                              map[*partitionQueue]*partitionQueue
	users                               map[*partitionUser]*partitionUser
	apps                                map[*queue]appCounts
	containers, deadlines, reservations int
	index                               indexCounts
}

func same[T comparable](au *audit, kept, derived T, what string, of any) {
	if kept != derived && au.err == nil {
		au.err = fmt.Errorf("%s of %v is %v, and should be %v", what, of, kept, derived)
	}
}

func (au *audit) require(holds bool, what string, of any) {
	same(au, holds, true, "“"+what+"”", of)
}

// Check works out every total, cache and index again from the records, and reports the first that is
// wrong. It is slow, and is for tests.
func (s *Scheduler) Check() error {
	au := &audit{
		queues: map[*partitionQueue]*partitionQueue{}, users: map[*partitionUser]*partitionUser{}, apps: map[*queue]appCounts{},
		index: newIndexCounts(), deferred: map[*container]bool{},
	}
	for _, stop := range s.apps.later.stops {
		au.deferred[stop.container] = true
	}
	for _, p := range s.partitions.all {
		p.refresh()
		for _, pq := range p.queues {
			au.queues[pq] = &partitionQueue{}
		}
	}
	for _, a := range s.apps.byID {
		au.checkApp(a, s.apps)
	}
	reservedNodes := 0
	for _, p := range s.partitions.all {
		au.checkPartition(p)
		au.checkIndex(p)
		for _, pq := range p.queues {
			au.checkQueue(pq)
		}
		reservedNodes += p.kept.reservedNodes.Len()
	}
	for _, q := range s.queues.byPath {
		same(au, appCounts{q.appsPending, q.appsRunning}, au.apps[q], "the count of apps", q.path)
	}
	au.checkMeans(s.nodes)
	au.checkHistories(s.apps)
	au.checkAvoiders(s.apps)
	same(au, s.containers.byKey.count, au.containers, "the count of containers", "the cluster")
	same(au, s.containers.deadlines.Len(), au.deadlines, "the count of deadlines", "the cluster")
	same(au, reservedNodes, au.reservations, "the count of reservations", "the cluster")
	return au.err
}

func (au *audit) checkApp(a *app, apps *appTable) {
	if a.retired {
		au.require(a.State.Ended() && len(a.partitions) == 0, "holds nothing once retired", a.ID)
		return
	}
	for q := a.queue; q != nil && !a.State.Ended(); q = q.parent {
		counts := au.apps[q]
		if a.State == model.AppPending {
			counts.pending++
		} else {
			counts.running++
		}
		au.apps[q] = counts
	}
	own, queued, unfinished, active := map[*partitionApp]*totals{}, map[*partitionApp]int{}, 0, 0
	for _, pa := range a.partitions {
		own[pa] = &totals{}
	}
	indexes := a.Archive.Indexes
	for _, r := range a.requests {
		indexes.Exchange(model.IndexCounts{}, r.countIndexes())
		au.checkContainers(r, apps.containers)
		au.checkRequest(r, own[r.owner])
		active += len(r.active)
		if r.pending > 0 || len(r.active) > 0 {
			unfinished++
		}
		if r.ready > 0 {
			queued[r.owner]++
		}
	}
	for _, pa := range a.partitions {
		same(au, pa.totals, *own[pa], "the totals", a.ID)
		same(au, pa.queued.Len(), queued[pa], "the count of ready requests", a.ID)
		au.checkLists(pa)
	}
	same(au, a.outcomes.Indexes, indexes, "the counts of indexes", a.ID)
	same(au, [2]int{a.unfinished, a.active}, [2]int{unfinished, active}, "unfinished requests and active containers", a.ID)
	au.require(a.State.Ended() || a.workMayStart == a.readyForWork(), "lets its work start when its master runs", a.ID)
	au.require(!a.State.Ended() || active > 0 || slices.Contains(apps.later.ended, a), "is retired once ended and empty", a.ID)
	au.require(a.awaited == len(apps.awaitedBy(a)) && (a.awaited > 0) == (len(a.WaitingFor) > 0), "waits for its dependencies", a.ID)
}

func (au *audit) checkContainers(r *request, table *containerTable) {
	var leaving int64
	indexes := map[int64]bool{}
	for i, c := range r.active {
		au.require(table.find(c.ID) == c && int(c.inRequest) == i && c.node.containers[c.onNode] == c, "is linked", c.ID)
		au.require(c.State.Active() && (c.leaving || c.State != model.ContainerStopping), "is active, and leaving if stopping", c.ID)
		au.require(c.overdueStop() == "" || au.deferred[c], "is stopped once its app, gang or master has ended", c.ID)
		au.require(!indexes[c.Index], "is alone on its index", c.ID)
		indexes[c.Index] = true
		if c.leaving {
			leaving++
		}
		if c.deadline != 0 {
			au.deadlines++
		}
	}
	au.containers += len(r.active)
	same(au, r.leaving, leaving, "the count of leaving containers", r.app.ID+"/"+r.Spec.ID)
}

// checkRequest also adds the request to the sums of its app, which are in own, its user and its queues.
func (au *audit) checkRequest(r *request, own *totals) {
	name := r.app.ID + "/" + r.Spec.ID
	wantPending, wantReady := r.wanted()
	same(au, [2]int64{r.pending, r.ready}, [2]int64{wantPending, wantReady}, "pending and ready", name)
	au.require(int64(len(r.reservations)) <= r.readyToReserve() && r.claimed <= r.ready, "keeps no more room than it needs", name)
	var claims int64
	for _, cl := range r.claims {
		claims += cl.count
	}
	same(au, r.claimed, claims, "the count of claims", name)
	au.reservations += len(r.reservations)
	if r.ready > 0 && r.possibleEver.layoutVersion == r.partition().stale.layoutVersion {
		same(au, r.possibleEver.possible, r.fitsAt(whenEmpty), "being possible", name)
	}

	var sum totals
	for l, n := range [ledgers]int64{allocated: int64(len(r.active)), reserved: int64(len(r.reservations)), claimed: claims, pending: r.pending} {
		sum.add(ledger(l), &r.size, n)
	}
	own.include(&sum)
	u := au.users[r.owner.user]
	if u == nil {
		u = &partitionUser{}
		au.users[r.owner.user] = u
	}
	u.include(&sum)
	u.ready += r.ready
	for pq := r.owner.leaf; pq != nil; pq = pq.parent {
		derived := au.queues[pq]
		derived.include(&sum)
		derived.ready += r.ready
		derived.leaving.Add(&r.size, r.leaving)
		if r.master {
			derived.masters.Add(&sum.amount[allocated], 1)
			derived.mastersKept = derived.mastersKept.Plus(sum.amount[reserved]).Plus(sum.amount[claimed])
		}
	}
	au.checkFiling(r, name)
	au.require(r.chosen.Equal(r.Spec.Chosen()) && r.specBytes == r.Spec.AssignmentBytes() && r.hasInputs == (len(r.Spec.Inputs) > 0), "knows its spec", name)
	au.checkFailureRefusals(r, name)
}

func (au *audit) checkMeans(nodes *nodeTable) {
	for kind, metric := range nodes.loads.metrics {
		var mean heartbeat.Mean
		for _, n := range nodes.byID {
			if n.running() {
				mean.Replace(&heartbeat.Term{}, heartbeat.TermOf(metric, n.sample()))
			}
		}
		same(au, nodes.loads.means[kind], mean, "the mean load", "the cluster")
	}
}
