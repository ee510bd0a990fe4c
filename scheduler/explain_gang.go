package scheduler

import "fmt"

func (e *explainer) explainGang() {
	if e.waitsForTurn {
		return
	}
	r, p, ever := e.request, e.partition, e.request.question(whenEmpty)
	if slots := ever.slots(); slots < r.Count {
		e.say("gang_incomplete", "needs %d containers at once, and the running nodes could hold only %d even if empty; it holds up nothing", r.Count, slots)
		e.say("no_node_large_enough", "could never fit whole on the %s", count(p.running, "running node"))
		return
	}
	slots := e.now.about(nodeRefusals &^ atMaxPerNode).slots()
	var reservation string
	if g := p.kept.gang; p.kept.holdsGangReservation(r) {
		reservation = "; it holds a reservation across the cluster, " + e.describeGangStart()
		if g.known {
			e.into.ExpectedStart = max(g.start, p.clock.now)
		}
	}
	if slots >= r.Count {
		e.explainCharges()
	}
	if slots < r.Count || reservation != "" {
		e.say("gang_incomplete", "needs %d containers at once, and there is room for %d%s%s", r.Count, min(slots, r.Count), reservation, r.describeKeptRoom())
	}
	if slots < r.Count {
		e.explainDue()
	}
	if e.now.heeds(gangAhead) {
		e.explainGangAhead()
	}
}

// explainDue warns of a gang that is wider than all that its queue is due.
func (e *explainer) explainDue() {
	leaf, amount := e.now.leaf, e.now.atOnce()
	if leaf.staysWithin(&leaf.guaranteed, &amount, e.now.size) || !e.now.about(admissionLimits|userCap).allows(nil) || !e.request.possible() {
		return
	}
	if e.dues[e.partition] == nil {
		e.dues[e.partition] = e.partition.duesNow()
	}
	due := e.dues[e.partition].of(leaf).floor()
	if v := lacking(noRoom, &amount, &due); v.cause != none {
		e.say("gang_incomplete", "needs %s, and the due of %s is %s; a gang wider than its queue's due preempts nothing, and may wait without end",
			e.amountOf(v, v.amount), leaf.queue.path, e.amountOf(v, v.limit))
	}
}

func (e *explainer) explainGangAhead() {
	gang := e.partition.kept.gang.request
	e.say("reserved", "would delay the gang %s of app %s, which holds a reservation across the cluster for %s, %s",
		gang.Spec.ID, gang.app.ID, count(gang.Count, "container"), e.describeGangStart())
}

func (e *explainer) describeGangStart() string {
	g, now := e.partition.kept.gang, e.partition.clock.now
	g.updateForecast()
	if !g.known {
		return "and its start depends on containers with no max_runtime_ms"
	}
	start := max(g.start, now)
	return fmt.Sprintf("and is expected to start by %s, in %d s", formatTime(start), (start-now+999)/1000)
}
