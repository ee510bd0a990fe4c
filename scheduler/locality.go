package scheduler

import (
	"slices"

	"example.com/bobbin/scheduler/model"
)

// A place is where a request is filed, and a node or rack that it names.
type place struct {
	kind nearness
	name string
}

// nearness ranks an app's requests for one node, best first.
type nearness uint8

const (
	onNode nearness = iota
	// undecided is a request that has not yet declined a node. When its turn comes it begins to wait.
	undecided
	onRack
	anyNode
)

// A stage is how far a request has relaxed its preferences.
type stage uint8

const (
	fresh stage = iota
	wantsNode
	takesRack
	takesAny
	// neverWaits is the stage of a request that has nothing to wait for.
	neverWaits
)

type preferences struct {
	// These are sorted. nearRacks adds the racks of the named nodes to racks, unless it is pinned.
	nodes, racks, excluded, nearRacks []string
	pinned                            bool
	// asleep keeps a pinned request out of the index, in global mode, until its places have room.
	asleep bool
	// outgrown says that it names only nodes that are down or too small for it.
	outgrown bool
	stage    stage
	// The wait began at waitSince, with the heartbeat after the demand's waitAfter-th.
	waitSince model.Time
	waitAfter int64
}

func preferencesOf(spec *model.RequestSpec) preferences {
	p := preferences{nodes: model.SortedSet(spec.Nodes), racks: model.SortedSet(spec.Racks), excluded: model.SortedSet(spec.ExcludeNodes)}
	p.pinned = spec.Pinned && p.hasPreference()
	return p
}

func (p *preferences) hasPreference() bool { return len(p.nodes)+len(p.racks) > 0 }

func (p *preferences) localityOn(n *node) model.Locality {
	switch {
	case has(p.nodes, n.ID):
		return model.NodeLocal
	case has(p.nearRacks, n.Rack):
		return model.RackLocal
	default:
		return model.OffSwitch
	}
}

// permits reports whether the request may ever use n.
func (p *preferences) permits(n *node) bool {
	return !has(p.excluded, n.ID) && (!p.pinned || has(p.nodes, n.ID) || has(p.racks, n.Rack))
}

// refuses reports whether the request excludes n, or has its max_per_node there.
func (r *request) refuses(n *node) bool {
	return has(r.excluded, n.ID) || r.perNode != nil && r.perNode[n] >= r.Spec.MaxPerNode
}

// accepts reports whether the request may use n now, locality waits aside.
func (r *request) accepts(n *node) bool { return !r.refuses(n) && r.permits(n) }

func (p *preferences) eachName(visit func(place)) {
	for _, id := range p.nodes {
		visit(place{onNode, id})
	}
	for _, name := range p.racks {
		visit(place{onRack, name})
	}
}

func (s *Scheduler) noteNames(r *request) {
	r.eachName(func(at place) {
		if s.naming[at] == nil {
			s.naming[at] = map[*request]struct{}{}
		}
		s.naming[at][r] = struct{}{}
	})
}

func (s *Scheduler) forgetNames(r *request) {
	r.eachName(func(at place) {
		if delete(s.naming[at], r); len(s.naming[at]) == 0 {
			delete(s.naming, at)
		}
	})
}

// locate works out what depends on the named nodes: their racks, and whether any is worth a wait.
func (s *Scheduler) locate(r *request) {
	p := r.pool()
	anyUp := slices.ContainsFunc(r.racks, func(name string) bool { return p.racks[name] != nil && p.racks[name].running > 0 })
	r.nearRacks, r.outgrown = slices.Clip(r.racks), !anyUp
	for _, id := range r.nodes {
		if n := s.nodes[id]; n != nil {
			if n.running() && n.pool == p && !has(r.excluded, id) {
				anyUp, r.outgrown = true, r.outgrown && !r.size.FitsIn(&n.capacity)
			}
			if !r.pinned {
				r.nearRacks = append(r.nearRacks, n.Rack)
			}
		}
	}
	r.nearRacks = model.SortedSet(r.nearRacks)
	canRelax := !r.pinned || len(r.nodes) > 0 && len(r.racks) > 0
	if !anyUp || !canRelax || s.global || r.Spec.Gang {
		r.stage = neverWaits
	} else if r.stage == neverWaits {
		r.stage = fresh
	}
}

// placesChanged refiles the requests that name a node which has come, gone, moved or changed
// size, or its racks.
func (s *Scheduler) placesChanged(n *node, oldRack *rack) {
	relocate := func(at place) {
		for r := range s.naming[at] {
			s.refile(r, func() { s.locate(r) })
		}
	}
	relocate(place{onNode, n.ID})
	if oldRack.running == 0 {
		relocate(place{onRack, oldRack.name})
	}
	if n.rack.running == 1 {
		relocate(place{onRack, n.rack.name})
	}
}

// eachPlace lists the buckets in which a request belongs.
func (s *Scheduler) eachPlace(r *request, visit func(place)) {
	if s.global || r.Spec.Gang {
		if !r.asleep {
			visit(place{kind: anyNode})
		}
		return
	}
	for _, id := range r.nodes {
		visit(place{onNode, id})
	}
	if r.stage >= takesRack || len(r.nodes) == 0 {
		for _, name := range r.nearRacks {
			visit(place{onRack, name})
		}
	}
	if r.stage == fresh {
		visit(place{kind: undecided})
	}
	if r.stage >= takesAny && !r.pinned {
		visit(place{kind: anyNode})
	}
}

func (s *Scheduler) setAsleep(r *request, asleep bool) {
	if r.asleep == asleep {
		return
	}
	if r.asleep = asleep; asleep {
		s.sleeping++
	} else {
		s.sleeping--
	}
}

func (s *Scheduler) wakeSleepers(n *node) {
	if s.sleeping == 0 {
		return
	}
	for _, at := range [...]place{{onNode, n.ID}, {onRack, n.Rack}} {
		for r := range s.naming[at] {
			if r.asleep {
				s.refile(r, func() { s.setAsleep(r, false) })
			}
		}
	}
}
