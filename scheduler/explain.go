package scheduler

import (
	"fmt"
	"slices"
	"strings"

	"example.com/bobbin/scheduler/model"
)

// maxExplained bounds the requests that one explanation covers, since each costs a look at every node.
const maxExplained = 20

// Explain says why an app waits. It asks the predicates that place, and changes no decision.
func (s *Scheduler) Explain(now model.Time, appID string) (model.Explanation, error) {
	s.begin(now)
	a, err := s.findApp(appID)
	if err != nil {
		return model.Explanation{}, err
	}
	if a.State.Ended() {
		return a.ExplainEnded(), nil
	}
	waiting := slices.DeleteFunc(slices.Clone(a.requests), func(r *request) bool { return r.pending == 0 })
	slices.SortStableFunc(waiting, func(x, y *request) int {
		if x.master || !y.master && requestBefore(x, y) {
			return -1
		}
		return 1
	})
	var explanation model.Explanation
	var containers int64
	for i, r := range waiting {
		if containers += r.pending; i < maxExplained {
			inquiry{Scheduler: s, request: r, into: &explanation}.run()
		}
	}
	if len(waiting) == 0 && len(a.WaitingFor) > 0 {
		explanation.Reasons = append(explanation.Reasons, model.Reason{Code: "waiting_for_apps", Detail: describeDependencies(a)})
	}
	explanation.Summary = summarize(containers, len(waiting), explanation.Reasons)
	return explanation, nil
}

func describeDependencies(a *app) string {
	return fmt.Sprintf("the app waits for %s to succeed: %s", count(len(a.WaitingFor), "app"), someOf(a.WaitingFor))
}

func summarize(containers int64, requests int, reasons []model.Reason) string {
	var summary string
	switch {
	case containers == 0 && len(reasons) == 0:
		return "nothing is pending"
	case containers == 0:
		return reasons[0].Detail
	case len(reasons) == 0:
		summary = fmt.Sprintf("%s pending: there is room, which is offered at a node's next heartbeat", count(containers, "container"))
	default:
		summary = fmt.Sprintf("%s pending: %s", count(containers, "container"), reasons[0].Detail)
	}
	if requests > maxExplained {
		summary += fmt.Sprintf(" (the first %d of %d waiting requests are explained)", maxExplained, requests)
	}
	return summary
}

func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// someOf lists the first few names.
func someOf(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// An inquiry collects the reasons for which one request waits.
type inquiry struct {
	*Scheduler
	request *request
	into    *model.Explanation
}

// say adds a reason whose detail begins with the request's id.
func (q inquiry) say(code, format string, args ...any) {
	id := q.request.Spec.ID
	q.into.Reasons = append(q.into.Reasons, model.Reason{Code: code, RequestID: id, Detail: id + " " + fmt.Sprintf(format, args...)})
}

func (q inquiry) run() {
	r, a := q.request, q.request.app
	r.pool().prepare()
	defer q.pointOutUnknownNodes(len(q.into.Reasons))
	switch {
	case len(a.WaitingFor) > 0:
		q.say("waiting_for_apps", "is held because %s", describeDependencies(a))
	case !r.master && !a.open:
		q.say("waiting_for_master", "starts once the app's master is running")
	case r.regrouping():
		q.say("gang_incomplete", "is asked for again once its last attempt has stopped; that still has %s", count(len(r.active), "member"))
	}
	if !q.explainNodes() || r.ready == 0 {
		return
	}
	q.explainLimits()
	if r.Spec.Gang {
		q.explainGang()
	} else {
		q.explainRoom()
	}
	q.explainTurn()
}

// explainNodes reports whether any running node could hold one of the request's containers.
func (q inquiry) explainNodes() bool {
	r, p := q.request, q.request.pool()
	var closest *node
	q.eachPermitted(r, func(n *node) bool {
		if closest == nil || coverage(&r.size, &n.capacity) > coverage(&r.size, &closest.capacity) {
			closest = n
		}
		return !r.size.FitsIn(&closest.capacity)
	})
	switch {
	case p.running == 0 && p.name != "":
		q.say("no_live_nodes", "needs a node of the partition %q, and none is running", p.name)
	case p.running == 0:
		q.say("no_live_nodes", "needs a node, and none is running")
	case closest == nil:
		q.say("no_live_nodes", "may use none of the %s, by its nodes, racks and exclude_nodes", count(p.running, "running node"))
	case !r.size.FitsIn(&closest.capacity):
		i := r.size.Lacking(&closest.capacity)
		q.say("no_node_large_enough", "needs %s; the running node that comes closest has %s (%s)",
			q.names.Amount(i, r.size[i]), q.names.Amount(i, closest.capacity[i]), closest.ID)
	default:
		return true
	}
	return false
}

// pointOutUnknownNodes adds the named nodes that are not registered to the request's first reason,
// which is at the given place if it has one.
func (q inquiry) pointOutUnknownNodes(first int) {
	unknown := slices.DeleteFunc(slices.Clone(q.request.nodes), func(id string) bool { return q.nodes[id] != nil })
	if len(unknown) == 0 {
		return
	}
	if len(q.into.Reasons) == first {
		q.say("no_live_nodes", "can run elsewhere")
	}
	q.into.Reasons[first].Detail += fmt.Sprintf("; it names %s not registered: %s", count(len(unknown), "node"), someOf(unknown))
}

func (q inquiry) explainLimits() {
	r, shape := q.request, q.request.shape()
	leaf, amount := shape.leaf, r.atOnce()
	if full := leaf.queue.atRunningLimit(); shape.unstarted && full != nil {
		q.say("max_running_apps", "cannot start the app: %s has %s, its max_running_apps", full.path, count(full.appsRunning, "running app"))
	}
	if i := shape.overMasterLimit(!shape.holder); i >= 0 {
		q.say("master_limit", "needs %s; masters in %s hold %s, and max_master_percent allows %s", q.names.Amount(i, r.size[i]),
			leaf.queue.path, q.names.Amount(i, leaf.masters[i]+leaf.mastersKept[i]), q.names.Amount(i, int64(leaf.masterLimit(i))))
	}
	if full := shape.full(&amount, nil, 0); full != nil && full.parent != nil && full.maximum != full.pool.total {
		room := full.headroom(0)
		i := amount.Lacking(&room)
		q.say("queue_maximum", "needs %s; the maximum of %s is %s, of which %s is allocated and %s reserved", q.names.Amount(i, amount[i]),
			full.queue.path, q.names.Amount(i, full.maximum[i]), q.names.Amount(i, full.amount[allocated][i]),
			q.names.Amount(i, full.amount[reserved][i]+full.amount[claimed][i]))
	}
	u := r.tenancy.user
	used := u.used()
	if standing := u.standing(&shape, &used); standing.capped || standing.overShare {
		limit := "its share while other users wait"
		if standing.capped {
			limit = "the cap of user_limit_factor"
		}
		q.say("user_limit", "waits because user %q holds %s in %s, and %s is %s", u.name,
			q.names.Amount(standing.resource, standing.used), leaf.queue.path, limit, q.names.Amount(standing.resource, int64(standing.limit+tolerance)))
	}
}

// explainTurn names what is served before the request.
func (q inquiry) explainTurn() {
	r, t := q.request, q.request.tenancy
	if !q.exposed(r) {
		head := q.head(t)
		q.say("behind_other_requests", "(priority %d) is behind %s (priority %d, %d pending) in the order %s",
			r.Spec.Priority, head.Spec.ID, head.Spec.Priority, head.pending, t.order)
	} else {
		q.explainHeldBack()
	}
	var first *tenancy
	var apps, containers int64
	for other := range t.leaf.tenancies {
		if tenancyBefore(other, t) && q.head(other) != nil {
			apps, containers = apps+1, containers+other.count[pending]
			if first == nil || tenancyBefore(other, first) {
				first = other
			}
		}
	}
	if first != nil {
		q.say("behind_other_apps", "is behind %s in %s with %s pending; the first is %s", count(apps, "app"), t.leaf.queue.path, count(containers, "container"), first.app.ID)
		return
	}
	for sh := t.leaf; sh.parent != nil; sh = sh.parent {
		if next := q.firstServed(sh.parent); next != nil && servedBefore(next, sh) {
			used := next.used()
			q.say("behind_other_apps", "is behind the apps of %s, which uses %.0f%% of its guarantee and has %s pending",
				next.queue.path, 100*next.fullness(&used), count(next.ready, "container"))
			return
		}
	}
}

// firstServed returns the first child of a parent with a request that could ever be placed, or nil.
func (q inquiry) firstServed(parent *share) (first *share) {
	parent.hungry.Scan(func(child *share) bool {
		if !child.queue.leaf && q.firstServed(child) != nil {
			first = child
		}
		for t := range child.tenancies {
			if q.head(t) != nil {
				first = child
				break
			}
		}
		return first == nil
	})
	return first
}

// explainHeldBack names an earlier request of the app for which a maximum's last room is held.
func (q inquiry) explainHeldBack() {
	r := q.request
	if own := r.shape(); own.holder || own.full(&r.size, nil, 0) != nil {
		return
	}
	r.tenancy.queued.Scan(func(earlier *request) bool {
		shape := earlier.shape()
		full := shape.full(shape.size, nil, 0)
		if full == nil || full.parent == nil || earlier.Spec.Gang || !shape.leaf.mayHold(shape.size) || !q.possible(earlier) {
			return earlier != r
		}
		q.say("behind_other_requests", "is behind %s, which waits for room under the maximum of %s", earlier.Spec.ID, full.queue.path)
		return false
	})
}
