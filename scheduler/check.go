package scheduler

import (
	"fmt"

	"example.com/bobbin/scheduler/heartbeat"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

// An audit recomputes totals from the records, and keeps the first difference that it finds.
type audit struct {
	*Scheduler
	err       error
	shares    map[*share]*share
	users     map[*user]*user
	demanded  resource.Vector
	filed     map[*class]int
	waiters   map[*demand]int
	lanes     map[*bucket]int
	apps      map[*queue]appCounts
	asleep    int
	limited   int
	reserving int
}

func same[T comparable](au *audit, kept, derived T, what string, of any) {
	if kept != derived && au.err == nil {
		au.err = fmt.Errorf("%s of %v is %v, and should be %v", what, of, kept, derived)
	}
}

func (au *audit) require(holds bool, what string, of any) {
	same(au, holds, true, "“"+what+"”", of)
}

// Check recomputes every total and index from the records, and reports the first that is wrong.
func (s *Scheduler) Check() error {
	au := &audit{
		Scheduler: s, shares: map[*share]*share{}, users: map[*user]*user{}, filed: map[*class]int{},
		waiters: map[*demand]int{}, lanes: map[*bucket]int{}, apps: map[*queue]appCounts{},
	}
	for _, p := range s.pools {
		p.prepare()
		for _, sh := range p.shares {
			au.shares[sh] = &share{}
		}
	}
	active := 0
	for _, a := range s.apps {
		active += au.checkApp(a)
	}
	for _, p := range s.pools {
		au.checkPool(p)
		for _, sh := range p.shares {
			au.checkShare(sh)
		}
	}
	for _, q := range s.queues {
		same(au, appCounts{q.appsPending, q.appsRunning}, au.apps[q], "the count of apps", q.path)
	}
	au.checkMeans()
	same(au, len(s.containers), active, "the count of containers", "the cluster")
	same(au, s.deadlines.Len(), au.limited, "the count of deadlines", "the cluster")
	same(au, s.reservedNodes.Len(), au.reserving, "the count of reservations", "the cluster")
	same(au, s.sleeping, au.asleep, "the count of sleepers", "the cluster")
	same(au, s.demanded, au.demanded, "the demand", "the cluster")
	return au.err
}

func (au *audit) checkApp(a *app) (active int) {
	if a.retired {
		au.require(a.State.Ended() && len(a.tenancies) == 0, "holds nothing once retired", a.ID)
		return 0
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
	own, queued, unfinished := map[*tenancy]*totals{}, map[*tenancy]int{}, 0
	for _, t := range a.tenancies {
		own[t] = &totals{}
	}
	for _, r := range a.requests {
		au.checkRequest(r, own[r.tenancy])
		active += len(r.active)
		if r.pending > 0 || len(r.active) > 0 {
			unfinished++
		}
		if r.ready > 0 {
			queued[r.tenancy]++
		}
	}
	for _, t := range a.tenancies {
		same(au, t.totals, *own[t], "the totals", a.ID)
		same(au, t.queued.Len(), queued[t], "the count of ready requests", a.ID)
		au.checkLanes(t)
	}
	same(au, [2]int{a.unfinished, a.active}, [2]int{unfinished, active}, "unfinished requests and active containers", a.ID)
	au.require(a.State.Ended() || a.open == a.mayOpen(), "is open when its master runs", a.ID)
	au.require(!a.State.Ended() || active > 0, "is retired once ended and empty", a.ID)
	return active
}

func (au *audit) checkRequest(r *request, own *totals) {
	name := r.app.ID + "/" + r.Spec.ID
	wantPending, wantReady := r.wanted()
	same(au, [2]int64{r.pending, r.ready}, [2]int64{wantPending, wantReady}, "pending and ready", name)
	au.require(int64(len(r.reservations)) <= r.ready && r.claimed <= r.ready, "keeps no more room than it needs", name)
	var claims, leaving int64
	for _, cl := range r.claims {
		claims += cl.count
	}
	indexes := map[int64]bool{}
	for i, c := range r.active {
		au.require(au.containers[c.ID] == c && int(c.inRequest) == i && c.node.containers[c.onNode] == c, "is linked", c.ID)
		au.require(c.State.Active() && (c.leaving || c.State != model.ContainerStopping), "is active, and leaving if stopping", c.ID)
		au.require(!r.app.State.Ended() || c.State == model.ContainerStopping, "is stopping once its app has ended", c.ID)
		au.require(!indexes[c.Index], "is alone on its index", c.ID)
		indexes[c.Index] = true
		if c.leaving {
			leaving++
		}
		if c.deadline != 0 {
			au.limited++
		}
	}
	same(au, [2]int64{r.claimed, r.leaving}, [2]int64{claims, leaving}, "claimed and leaving", name)
	au.reserving += len(r.reservations)

	var sum totals
	for l, n := range [ledgers]int64{allocated: int64(len(r.active)), reserved: int64(len(r.reservations)), claimed: claims, pending: r.pending} {
		sum.add(ledger(l), &r.size, n)
	}
	own.include(&sum)
	au.demanded = au.demanded.Plus(sum.amount[allocated]).Plus(sum.amount[pending])
	u := au.users[r.tenancy.user]
	if u == nil {
		u = &user{}
		au.users[r.tenancy.user] = u
	}
	u.include(&sum)
	u.ready += r.ready
	for sh := r.tenancy.leaf; sh != nil; sh = sh.parent {
		derived := au.shares[sh]
		derived.include(&sum)
		derived.ready += r.ready
		derived.leaving.Add(&r.size, leaving)
		if r.master {
			derived.masters.Add(&sum.amount[allocated], 1)
			derived.mastersKept = derived.mastersKept.Plus(sum.amount[reserved]).Plus(sum.amount[claimed])
		}
	}
	au.checkFiling(r, name)
}

func (au *audit) checkShare(sh *share) {
	name, derived := sh.queue.path+" in partition "+sh.pool.name, au.shares[sh]
	same(au, sh.totals, derived.totals, "the totals", name)
	same(au, [3]resource.Vector{sh.masters, sh.mastersKept, sh.leaving}, [3]resource.Vector{derived.masters, derived.mastersKept, derived.leaving},
		"masters, kept for masters and leaving", name)
	same(au, sh.ready, derived.ready, "ready", name)
	if sh.parent != nil {
		listed, _ := sh.parent.hungry.Get(sh)
		same(au, listed == sh, sh.ready > 0, "being listed as hungry", name)
		au.require(sh.ready == 0 || sh.rank == sh.currentRank(), "has its rank", name)
	}
	for _, u := range sh.users {
		if sum := au.users[u]; sum != nil {
			same(au, u.totals, sum.totals, "the totals", u.name)
			same(au, u.ready, sum.ready, "ready", u.name)
		}
		if u.ready > 0 {
			derived.activeWeight += u.weight
			derived.activeUse = derived.activeUse.Plus(u.used())
		}
	}
	same(au, sh.activeWeight, derived.activeWeight, "the active users' weight", name)
	same(au, sh.activeUse, derived.activeUse, "the active users' usage", name)
	au.checkLeafIndex(sh, name)
}

func (au *audit) checkPool(p *pool) {
	var total, runningTotal, available resource.Vector
	var running, gangSlots int64
	p.nodes.Scan(func(n *node) bool {
		au.checkNodeTotals(n)
		if n.State != model.NodeLost {
			total.Add(&n.capacity, 1)
		}
		if n.running() {
			runningTotal.Add(&n.capacity, 1)
			running++
		}
		if n.open {
			available.Add(&n.free, 1)
		}
		if p.gang != nil {
			gangSlots += p.gang.slotsOn(n, &n.room)
		}
		return true
	})
	same(au, [3]resource.Vector{p.total, p.runningTotal, p.available}, [3]resource.Vector{total, runningTotal, available}, "the sizes", "partition "+p.name)
	same(au, p.running, running, "the count of running nodes", "partition "+p.name)
	if p.gang != nil {
		same(au, p.gang.slots, gangSlots, "the slots of the waiting gang", "partition "+p.name)
		au.require(p.gang.request.ready > 0 && au.mayReserveCluster(p.gang.request), "may hold the cluster", p.gang.request.app.ID)
	}
	au.checkTrees(p)
}

func (au *audit) checkNodeTotals(n *node) {
	var claims resource.Vector
	for _, cl := range n.claims {
		claims.Add(&cl.request.size, cl.count)
	}
	used, masters, leaving := n.sumContainers()
	same(au, [4]resource.Vector{n.allocated, n.masters, n.leaving, n.claimed}, [4]resource.Vector{used, masters, leaving, claims},
		"allocated, masters, leaving and claimed", n.ID)
	awaited := 0
	for _, c := range n.containers {
		if c.State != model.ContainerRunning {
			awaited++
		}
	}
	same(au, n.awaited, awaited, "the count of orders", n.ID)
	room := n.free.Minus(claims)
	if res := n.reservation; res != nil {
		room.Add(&res.request.size, -1)
		au.require(n.running() && res.hopeful(), "holds a reservation that can be met", n.ID)
	}
	same(au, n.room, room, "the room", n.ID)
	if n.State == model.NodeLost {
		au.require(len(n.containers) == 0, "runs nothing once lost", n.ID)
	} else {
		same(au, n.State, n.impliedState(), "the state", n.ID)
		au.require(n.alarm.at != 0, "can expire", n.ID)
	}
}

func (au *audit) checkMeans() {
	for kind, metric := range au.loads.metrics {
		var mean heartbeat.Mean
		for _, n := range au.nodes {
			if n.running() {
				mean.Replace(&heartbeat.Term{}, heartbeat.TermOf(metric, n.sample()))
			}
		}
		same(au, au.loads.means[kind], mean, "the mean load", "the cluster")
	}
}
