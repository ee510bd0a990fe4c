package scheduler

import (
	"cmp"
	"slices"

	"example.com/bobbin/scheduler/model"
)

const (
	// assignmentBytes is about the size in JSON of an assignment without its program.
	assignmentBytes = 400
	// minSharedBytes is the smallest program that is worth sending only once in a reply.
	minSharedBytes = 4 << 10
	// maxStops bounds the stops in one reply. The rest follow as those end.
	maxStops = 40_000
)

// A backlog is the state of a node that has more assignments than one reply holds.
type backlog struct {
	backlogged bool
	// progressAt is when it last acknowledged anything meanwhile. No launch times out counting from earlier.
	progressAt model.Time
}

// assignments returns as many of the node's unacknowledged containers as one reply holds.
func (n *node) assignments(assigned []*container) []model.Assignment {
	total := 0
	for _, c := range assigned {
		total += c.ownBytes() + c.request.programBytes()
	}
	n.backlogged = total > model.OrdersBytes
	if n.backlogged {
		sortFairly(assigned)
	}
	shares := slices.Contains(n.Features, model.FeatureSameAs)
	var firsts map[*request]string
	views := make([]model.Assignment, 0, min(len(assigned), model.OrdersBytes/assignmentBytes+1))
	for bytes := 0; len(views) < len(assigned) && bytes < model.OrdersBytes; {
		c := assigned[len(views)]
		bytes += c.ownBytes()
		r := c.request
		// Filling it in place spares a copy.
		views = append(views, model.Assignment{})
		a := &views[len(views)-1]
		a.Key, a.RequestKey, a.ID, a.AppID, a.User, a.Spec = c.Key, r.Key, c.ID, r.app.ID, r.app.User, r.Spec
		a.Index, a.Count, a.Attempt, a.Locality, a.AssignedAt, a.Seq = c.Index, r.WholeCount(), c.Attempt, c.Locality, c.AssignedAt, c.Seq
		a.Peers, a.Gang, a.SameAs = r.peers(), c.gangPlace(), firsts[r]
		if a.SameAs != "" {
			continue
		}
		bytes += r.programBytes()
		if shares && r.programBytes() >= minSharedBytes {
			if firsts == nil {
				firsts = map[*request]string{}
			}
			firsts[r] = c.ID
		}
	}
	return views
}

// sortFairly sorts containers by the bytes of their app's up to and including them, so that one
// app's backlog delays no other's start.
func sortFairly(assigned []*container) {
	type ranked struct {
		container *container
		bytes     int
	}
	ranks := make([]ranked, 0, len(assigned))
	ofApp := map[*app]int{}
	for _, c := range assigned {
		r := c.request
		ofApp[r.app] += c.ownBytes() + r.programBytes()
		ranks = append(ranks, ranked{c, ofApp[r.app]})
	}
	slices.SortFunc(ranks, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(a.bytes, b.bytes), compareKeys(a.container, b.container))
	})
	for i := range ranks {
		assigned[i] = ranks[i].container
	}
}

// ownBytes is about the size in JSON of what no other assignment shares. An input is in the env too.
func (c *container) ownBytes() int {
	if c.request.hasInputs {
		return assignmentBytes + 2*model.TextBytes(c.request.Spec.InputOf(c.Index))
	}
	return assignmentBytes
}

// programBytes is about the size in JSON of what each of the request's assignments repeats.
func (r *request) programBytes() int {
	if r.Spec.Gang {
		return r.specBytes + r.layout().peersBytes
	}
	return r.specBytes
}
