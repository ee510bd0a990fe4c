package scheduler

import (
	"fmt"

	"example.com/bobbin/scheduler/model"
)

// A roomSurvey sorts the nodes that a request may ever use by the verdict on each.
type roomSurvey struct {
	// closest has the most of what is needed, among those with too little free. On kept there is
	// enough, but it is kept for another. On usable the request could start, and on taken its
	// locality wait lets it.
	closest, kept, usable, taken *node
	keptVerdict                  verdict
	fenced, atMaxPerNode         int
}

func (e *explainer) surveyRoom() (survey roomSurvey) {
	r, ever := e.request, e.request.question(whenEmpty)
	onNode := e.now.about(nodeRefusals | lackOfRoom | gangAhead)
	ever.eachUsableNode(func(n *node) bool {
		switch v := onNode.verdict(n); {
		case v.cause&afterFailures != 0:
		case v.cause == nodeFenced:
			survey.fenced++
		case v.cause == atMaxPerNode:
			survey.atMaxPerNode++
		case v.cause == noRoom:
			if survey.closest == nil || coverage(&r.size, &n.free) > coverage(&r.size, &survey.closest.free) {
				survey.closest = n
			}
		case n.keepsRoomFor(r), v.cause == none && r.takes(r.localityOn(n)):
			survey.usable, survey.taken = n, n
		case v.cause == none:
			survey.usable = n
		default:
			survey.kept, survey.keptVerdict = n, v
		}
		return survey.taken == nil
	})
	return survey
}

func (e *explainer) explainRoom() {
	r, survey := e.request, e.surveyRoom()
	if !e.waitsForTurn {
		defer e.explainReservation()
	}
	switch n := survey.kept; {
	case survey.usable != nil:
		e.explainCharges()
		e.explainOffers(&survey)
	case survey.keptVerdict.cause == gangAhead:
		e.explainGangAhead()
	case n != nil:
		i := int(survey.keptVerdict.resource)
		e.say("reserved", "needs %s; %s has %s free, but keeps %s for %s%s", e.names.Amount(i, r.size[i]), n.ID,
			e.names.Amount(i, n.free[i]), e.names.Amount(i, n.free[i]-n.room[i]), n.describeHolder(), r.describeKeptRoom())
	case survey.closest != nil:
		v := e.now.about(noRoom).verdict(survey.closest)
		e.say("no_room", "needs %s; the most free on any node is %s (%s)%s", e.amountOf(v, v.amount),
			e.amountOf(v, max(v.limit, 0)), survey.closest.ID, r.describeKeptRoom())
		if survey.atMaxPerNode > 0 {
			e.say("no_room", "has its max_per_node of %d on %s", r.Spec.MaxPerNode, count(survey.atMaxPerNode, "other node"))
		}
	case survey.atMaxPerNode > 0:
		e.say("no_room", "has its max_per_node of %d on each of the %s that it may use", r.Spec.MaxPerNode, count(survey.atMaxPerNode, "node"))
	default:
		e.say("no_live_nodes", "may use %s, which must first report that no unknown container runs there", count(survey.fenced, "node"))
	}
}

// explainReservation says what the request's oldest reservation still waits for.
func (e *explainer) explainReservation() {
	if len(e.request.reservations) == 0 {
		return
	}
	n := e.request.reservations[0].node
	if v := lacking(noRoom, e.now.size, &n.free); v.cause != none {
		e.say("reserved", "starts on %s once %s more is free there, or sooner on a node with room", n.ID, e.amountOf(v, v.amount-v.limit))
	}
}

func (n *node) describeHolder() string {
	if n.reservation != nil {
		return fmt.Sprintf("the reservation of app %s", n.reservation.request.app.ID)
	}
	return fmt.Sprintf("app %s, for which it is preempting", n.claims[0].request.app.ID)
}

// describeKeptRoom words what is kept for the request, as the end of a detail.
func (r *request) describeKeptRoom() (words string) {
	var reserved, claimed []string
	for _, res := range r.reservations {
		reserved = append(reserved, res.node.ID)
	}
	for _, cl := range r.claims {
		claimed = append(claimed, cl.node.ID)
	}
	if len(reserved) > 0 {
		words += "; it holds a reservation on " + someOf(reserved)
	}
	if len(claimed) > 0 {
		words += "; preemption is freeing room for it on " + someOf(claimed)
	}
	return words
}

// explainOffers covers a request for which a node has room. Only heartbeat mode makes that wait.
func (e *explainer) explainOffers(survey *roomSurvey) {
	r, p := e.request, e.partition
	maxWaitMS := p.settings.Scheduler.MaxLocalityWaitMS
	switch {
	case survey.taken == nil && r.stage == fresh:
		e.say("locality_wait", "prefers places that have no room; from its first offer elsewhere it declines up to %s, for at most %d ms",
			count(p.localityDelay(takesRack), "offer"), maxWaitMS)
	case survey.taken == nil || r.isWaiting():
		e.say("locality_wait", "waits for its preferred places: it has declined %s in %d ms, and takes its racks after %d, any node after %d or at %d ms",
			count(r.group.offers-r.waitAfter, "offer"), p.clock.now-r.waitSince, p.localityDelay(wantsNode), p.localityDelay(takesRack), maxWaitMS)
	case r.stage != fresh && !p.global:
		e.explainOffSwitchLimit()
	}
}

func (e *explainer) explainOffSwitchLimit() {
	r := e.request
	e.now.eachUsableNode(func(n *node) bool {
		limited := n.window.limitHit && r.size.FitsIn(&n.room) && r.localityOn(n) == model.OffSwitch
		if limited {
			e.say("offswitch_limit", "has room on %s, whose last heartbeat reached its limit of %s",
				n.ID, count(n.window.offSwitch, "off-switch assignment"))
		}
		return !limited
	})
}
