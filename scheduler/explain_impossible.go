package scheduler

import "example.com/bobbin/scheduler/model"

// whyImpossible says why the running nodes and the queues' maxima could not hold a request even if nothing else
// ran. It answers also while the request waits for something else, such as its master or another app.
func whyImpossible(r *request) []model.Reason {
	p := r.partition()
	p.refresh()
	if r.possible() {
		return nil
	}
	e := explainer{request: r, partition: p, names: p.names, now: r.question(whenEmpty), into: new(model.Explanation)}
	switch v := e.now.about(queueMaximum).verdict(nil); {
	case !e.explainNodes():
	case v.cause != none && v.queue.hasOwnMaximum():
		e.say("queue_maximum", "needs %s; the maximum of %s is %s",
			e.amountOf(v, v.amount), v.queue.queue.path, e.amountOf(v, v.limit))
	case r.Spec.Gang:
		e.say("gang_incomplete", "needs %d containers at once, and the running nodes could hold only %d even if empty", r.Count, e.now.slots())
	}
	return e.into.Reasons
}
