package scheduler

import (
	"fmt"
	"slices"
	"strings"

	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

// maxExplained bounds the requests that one explanation covers, since each costs a look at every node.
const maxExplained = 20

// Explain says why an app waits. It words the verdicts that placing gets, and changes no decision.
func (s *Scheduler) Explain(now model.Time, appID string) (model.Explanation, error) {
	s.begin(now)
	a, err := s.apps.find(appID)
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
	notToStart := a.reasonsNotToStart(s.apps.awaitedBy(a))
	var explanation model.Explanation
	var containers int64
	known := map[*partition]dues{}
	for i, r := range waiting {
		containers += r.pending
		if i < maxExplained {
			explainRequest(r, notToStart, known, &explanation)
			explanation.Impossible = append(explanation.Impossible, whyImpossible(r)...)
		}
	}
	if len(waiting) == 0 {
		explanation.Reasons = notToStart
	}
	explanation.Summary = summarize(containers, len(waiting), explanation.Reasons)
	if len(waiting) == 0 && len(a.Avoided) > 0 {
		explanation.Summary += "; the app avoids " + someOf(avoidedIDs(a.Avoided)) + ", where its work has failed"
	}
	return explanation, nil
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

// An explainer collects the reasons for which one request waits.
type explainer struct {
	request   *request
	partition *partition
	names     resource.Names
	// now is the question that placing asks.
	now question
	// waitsForTurn says that nothing but the order of work is in the way.
	waitsForTurn bool
	// dues holds those that have been worked out for this explanation.
	dues map[*partition]dues
	into *model.Explanation
}

// say adds a reason whose detail begins with the request's id.
func (e *explainer) say(code, format string, args ...any) {
	id := e.request.Spec.ID
	e.into.Reasons = append(e.into.Reasons, model.Reason{Code: code, RequestID: id, Detail: id + " " + fmt.Sprintf(format, args...)})
}

func explainRequest(r *request, notToStart []model.Reason, known map[*partition]dues, into *model.Explanation) {
	a, p := r.app, r.partition()
	p.refresh()
	e := explainer{request: r, partition: p, names: p.names, now: r.question(rightNow), dues: known, into: into}
	defer e.pointOutUnknownNodes(len(into.Reasons))
	switch {
	case !a.mayStart():
		for _, reason := range notToStart {
			e.say(reason.Code, "cannot start: %s", reason.Detail)
		}
	case !r.master && !a.workMayStart:
		e.say("waiting_for_master", "starts once the app's master is running")
	case r.roomUnderMaxRunning() == 0:
		e.say("max_running", "is at its max_running of %d; the next starts when one of those ends", r.Spec.MaxRunning)
	case r.isRestartingGang():
		e.say("gang_incomplete", "is asked for again once its last attempt has stopped; that still has %s", count(len(r.active), "member"))
	}
	if !e.explainPlannedDrains() {
		return
	}
	if !e.explainNodes() {
		e.pointOutDrainedNodes()
		return
	}
	if r.ready == 0 {
		return
	}
	if r.canStartInKeptRoom() {
		e.explainOffSwitchLimit()
		return
	}
	e.waitsForTurn = e.mayStartSomewhere()
	e.explainLimits()
	e.explainFailures()
	if r.Spec.Gang {
		e.explainGang()
	} else {
		e.explainRoom()
	}
	e.explainTurn()
}

// mayStartSomewhere reports whether placing would start the request, if it were its turn. A verdict
// without a node can be stricter, since backfill uses what a node's reservation is charged.
func (e *explainer) mayStartSomewhere() (found bool) {
	q := e.now.about(^userShare)
	if e.request.Spec.Gang {
		return !e.request.isRestartingGang() && q.allows(nil) && q.nodesForGang() != nil
	}
	q.eachUsableNode(func(n *node) bool {
		found = q.allows(n)
		return !found
	})
	return found
}

// amountOf words an amount of the resource that a verdict is about.
func (e *explainer) amountOf(v verdict, amount int64) string {
	return e.names.Amount(int(v.resource), amount)
}
