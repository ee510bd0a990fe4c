package scheduler

import (
	"maps"
	"slices"
	"strings"

	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

// coverage is the part of size that room covers, in the resource that it covers least.
func coverage(size, room *resource.Vector) float64 {
	least := 1.0
	for i, amount := range size {
		if amount > 0 {
			least = min(least, float64(room[i])/float64(amount))
		}
	}
	return least
}

// explainNodes reports whether any running node could hold one of the request's containers.
func (e *explainer) explainNodes() bool {
	r, p, ever := e.request, e.partition, e.request.question(whenEmpty)
	ever.waived |= drainAhead
	var closest *node
	ever.eachUsableNode(func(n *node) bool {
		if closest == nil || coverage(&r.size, &n.capacity) > coverage(&r.size, &closest.capacity) {
			closest = n
		}
		return !r.size.FitsIn(&closest.capacity)
	})
	switch {
	case p.running == 0 && p.name != "":
		e.say("no_live_nodes", "needs a node of the partition %q, and none is running", r.Spec.Partition)
	case p.running == 0:
		e.say("no_live_nodes", "needs a node, and none is running")
	case closest == nil && r.selector != nil:
		e.say("no_matching_node", "needs a node with %s, and no running node that it may use has that; it holds up nothing", describeNeeds(r.Spec))
	case closest == nil:
		e.say("no_live_nodes", "may use none of the %s, by its nodes, racks and exclude_nodes", count(p.running, "running node"))
	default:
		v := ever.about(noRoom).verdict(closest)
		if v.cause == none {
			return true
		}
		e.say("no_node_large_enough", "needs %s; the running node that comes closest has %s (%s)",
			e.amountOf(v, v.amount), e.amountOf(v, v.limit), closest.ID)
	}
	return false
}

// describeNeeds words the labels and features that a request needs.
func describeNeeds(spec *model.RequestSpec) string {
	var needs []string
	for _, key := range slices.Sorted(maps.Keys(spec.Constraints)) {
		needs = append(needs, "the label "+key+"="+someOf(model.SortedSet(spec.Constraints[key])))
	}
	for _, feature := range spec.Features() {
		needs = append(needs, "the feature "+feature)
	}
	return strings.Join(needs, " and ")
}

// pointOutUnknownNodes adds the named nodes that are not registered to the request's first reason,
// which is at the given place if it has one.
func (e *explainer) pointOutUnknownNodes(first int) {
	unknown := slices.DeleteFunc(slices.Clone(e.request.nodes), func(id string) bool { return e.partition.nodesByID[id] != nil })
	if len(unknown) == 0 {
		return
	}
	if len(e.into.Reasons) == first {
		e.say("no_live_nodes", "can run elsewhere")
	}
	e.into.Reasons[first].Detail += "; it names " + count(len(unknown), "node") + " not registered: " + someOf(unknown)
}

// explainLimits gives a reason for every limit that is in the way, and not only for the first.
func (e *explainer) explainLimits() {
	for _, limit := range [...]cause{runningAppsLimit, userAppsLimit, masterLimit, queueMaximum, userLimits} {
		if v := e.now.about(limit).verdict(nil); v.cause == userShare || v.cause != none && !e.waitsForTurn {
			e.sayLimit(v)
		}
	}
}

func (e *explainer) sayLimit(v verdict) {
	pq, i := v.queue, v.resource
	words := func(amount int64) string { return e.amountOf(v, amount) }
	switch v.cause {
	case runningAppsLimit:
		e.say("max_running_apps", "cannot start the app: %s has %s, its max_running_apps", pq.queue.path, count(v.amount, "running app"))
	case userAppsLimit:
		e.say("max_running_apps_per_user", "cannot start the app: user %q has %s in %s, and max_running_apps_per_user is %d",
			e.now.user.name, count(v.amount, "running app"), pq.queue.path, v.limit)
	case masterLimit:
		e.say("master_limit", "needs %s; masters in %s hold %s, and max_master_percent allows %s",
			words(v.amount), pq.queue.path, words(pq.masters[i]+pq.mastersKept[i]), words(v.limit))
	case queueMaximum:
		if pq.hasOwnMaximum() {
			e.say("queue_maximum", "needs %s; the maximum of %s is %s, of which %s is allocated and %s reserved", words(v.amount),
				pq.queue.path, words(pq.maximum[i]), words(pq.amount[allocated][i]), words(pq.amount[reserved][i]+pq.amount[claimed][i]))
		}
	case userCap, userShare:
		limit := "its share while other users wait"
		if v.cause == userCap {
			limit = "the cap of user_limit_factor"
		}
		e.say("user_limit", "waits because user %q holds %s in %s, and %s is %s", e.now.user.name, words(v.amount), pq.queue.path, limit, words(v.limit))
	}
}

func (pq *partitionQueue) hasOwnMaximum() bool { return pq.maximum != pq.partition.total }

// explainCharges covers a request that has room on the nodes, but not in the partition's total.
func (e *explainer) explainCharges() {
	if v := e.now.about(queueMaximum).verdict(nil); v.cause != none && !v.queue.hasOwnMaximum() && !e.waitsForTurn {
		pq, i := v.queue, v.resource
		e.say("reserved", "needs %s; of the partition's %s, %s is allocated and %s reserved for other requests", e.amountOf(v, v.amount),
			e.amountOf(v, pq.maximum[i]), e.amountOf(v, pq.amount[allocated][i]), e.amountOf(v, pq.amount[reserved][i]))
	}
}
