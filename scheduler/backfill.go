package scheduler

import (
	"cmp"
	"slices"

	"example.com/bobbin/scheduler/model"
)

// mayBackfill reports whether a container of this shape could ever use reserved room.
func (s *Scheduler) mayBackfill(shape *shape) bool {
	return shape.awaited || shape.runtimeMS > 0 && s.settings.Reservations.Backfill
}

// backfills reports whether a container of this shape may use n's reserved room: an awaited master,
// or one whose runtime limit ends it no later than the reservation could start.
func (s *Scheduler) backfills(shape *shape, n *node) bool {
	if n.reservation == nil || !s.mayBackfill(shape) {
		return false
	}
	room := n.unclaimed()
	return shape.size.FitsIn(&room) && (shape.awaited || s.now.Add(shape.runtimeMS) <= n.reservation.earliestStart())
}

// earliestStart is when the limits of what runs on the node make room for the reservation. It is 0
// where there is room already, or that depends on a container with no limit.
func (res *reservation) earliestStart() model.Time {
	if res.startKnown {
		return res.start
	}
	n, size := res.node, &res.request.size
	limited := slices.DeleteFunc(slices.Clone(n.containers), func(c *container) bool { return c.deadline == 0 })
	slices.SortFunc(limited, func(a, b *container) int { return cmp.Compare(a.deadline, b.deadline) })
	room, start := n.unclaimed(), model.Time(0)
	for _, c := range limited {
		if size.FitsIn(&room) {
			break
		}
		room.Add(&c.request.size, 1)
		start = c.deadline
	}
	if !size.FitsIn(&room) {
		start = 0
	}
	res.start, res.startKnown = start, true
	return start
}
