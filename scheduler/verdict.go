package scheduler

import "example.com/bobbin/scheduler/resource"

// A cause is a reason why a request may not start. Each is one bit, so the type also holds sets.
type cause uint32

// The causes, in the order in which a verdict looks for them.
const (
	// nodeDown is a node that is not running, or that belongs to another partition.
	nodeDown cause = 1 << iota
	nodeExcluded
	// nodeNotNamed is a node outside the nodes and racks that a pinned request insists on.
	nodeNotNamed
	// nodeUnmatched is a node that lacks a label or a feature which the request needs.
	nodeUnmatched
	// drainAhead is a node whose planned drain begins before the request's limit would end.
	drainAhead
	// nodeAvoided is a node that the app has stopped using. failedOnNode is one where all that the request
	// has pending has failed, and waits for another.
	nodeAvoided
	failedOnNode
	// nodeFenced is a running node that has yet to report that it runs nothing unknown.
	nodeFenced
	atMaxPerNode

	runningAppsLimit
	userAppsLimit
	masterLimit
	// userCap is user_limit_factor. userShare is the user's part of a leaf while other users wait.
	userCap
	userShare

	noRoom
	// roomClaimed and roomReserved mean that there is enough free room, but it is kept for another.
	roomClaimed
	roomReserved
	// gangAhead means that the request would delay the gang that holds the partition's reservation.
	gangAhead
	queueMaximum

	none cause = 0
)

const (
	// passingRefusals are the causes on a node that end without any change to its record.
	passingRefusals = nodeFenced | atMaxPerNode
	// afterFailures are causes on a node that hold only while the request has other nodes.
	afterFailures   = nodeAvoided | failedOnNode
	nodeRefusals    = nodeDown | nodeExcluded | nodeNotNamed | nodeUnmatched | drainAhead | afterFailures | passingRefusals
	runningLimits   = runningAppsLimit | userAppsLimit
	admissionLimits = runningLimits | masterLimit
	userLimits      = userCap | userShare
	lackOfRoom      = noRoom | roomClaimed | roomReserved
)

// A verdict answers a question with the first cause that stands in the way, or none. Like a candidate,
// it has only four fields so that Go keeps it in registers.
type verdict struct {
	finding
	// A cause that is about an amount gives the amount that was weighed, and the limit that it was weighed against.
	amount, limit int64
	// queue is the queue whose limit it is.
	queue *partitionQueue
}

// A finding is a cause, and the resource that it is about, if any.
type finding struct {
	cause    cause
	resource int32
}

func because(c cause) verdict { return verdict{finding: finding{cause: c}} }

// exceeding is the verdict on an amount of resource i. pq is nil for a node's room.
func exceeding(c cause, pq *partitionQueue, i int, amount, limit int64) verdict {
	return verdict{finding{c, int32(i)}, amount, limit, pq}
}

// A horizon is the state of the cluster that a question is about.
type horizon uint8

const (
	rightNow horizon = iota
	// inKeptRoom is the present, for a request that is about to use the room that was kept for it.
	inKeptRoom
	// afterPreemption is when all that is leaving has left, and all that is claimed has started.
	afterPreemption
	// besideMasters is when nothing but the present masters runs. A master ends only after its app's
	// other work, so a request that waited for a master's room could wait for ever.
	besideMasters
	whenEmpty
)

// waivedAt holds the causes that do not count at each horizon.
var waivedAt = [...]cause{
	inKeptRoom:      userLimits | gangAhead,
	afterPreemption: gangAhead,
	besideMasters:   userLimits | gangAhead | passingRefusals,
	whenEmpty:       userLimits | gangAhead | passingRefusals | admissionLimits | afterFailures,
}

// A question asks whether a request may start. Every part of the scheduler that needs to know builds
// one and reads its verdict. They differ only in the horizon, and in the causes that they waive.
type question struct {
	shape
	// request is nil for a question about every request of the shape. Its verdict is then none
	// unless each of them has a cause against it. user may be nil too.
	request *request
	user    *partitionUser
	horizon horizon
	waived  cause
	// starting counts the apps that are about to start.
	starting map[appsOf]int64
}

// appsOf stands for one user's apps in a leaf or, with no user, for all in and below a queue.
type appsOf struct {
	queue *queue
	user  string
}

func (r *request) question(at horizon) (q question) {
	q.ask(r, at)
	return q
}

// ask is request.question for the placing of each container, which cannot afford to copy the result.
func (q *question) ask(r *request, at horizon) {
	q.takeFrom(r)
	q.request, q.user, q.horizon, q.waived = r, r.owner.user, at, q.exempt|waivedAt[at]
	if at == rightNow && !r.isBehindGang() {
		q.waived |= gangAhead
	}
}

// about returns a question that heeds only the given causes.
func (q *question) about(causes cause) *question {
	narrowed := *q
	narrowed.waived |= ^causes
	return &narrowed
}

// heeds reports whether any of the causes counts.
func (q *question) heeds(causes cause) bool { return causes&^q.waived != 0 }

func (q *question) allows(n *node) bool { return q.verdict(n).cause == none }

// verdict says whether one container may start on n, and all of the request's members within the
// limits of its user and queues. With a nil node it looks at those limits alone.
func (q *question) verdict(n *node) verdict {
	if n != nil {
		if refusal := q.refusal(n); refusal != none {
			return because(refusal)
		}
	}
	if q.heeds(admissionLimits) {
		if v := q.byAdmission(); v.cause != none {
			return v
		}
	}
	if q.heeds(userLimits) && q.user != nil {
		if v := q.byUser(n); v.cause != none {
			return v
		}
	}
	var runsUnder *reservation
	if n != nil && q.heeds(lackOfRoom) && (q.horizon != rightNow || !q.size.FitsIn(&n.room)) {
		if v := q.byRoom(n); v.cause != none {
			return v
		}
		runsUnder = n.reservation
	}
	if q.heeds(gangAhead) && q.leaf.partition.kept.gang.delayedBy(&q.shape, n) {
		return because(gangAhead)
	}
	if q.heeds(queueMaximum) {
		return q.byMaximum(runsUnder)
	}
	return verdict{}
}

// lacking returns a verdict with the given cause if amount does not fit in room.
func lacking(c cause, amount, room *resource.Vector) verdict {
	if i := amount.Lacking(room); i >= 0 {
		return exceeding(c, nil, i, amount[i], room[i])
	}
	return verdict{}
}
