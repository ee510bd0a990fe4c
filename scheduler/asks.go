package scheduler

import (
	"fmt"
	"maps"
	"slices"

	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

// An edit is a checked ask: a new request's spec, or a known request, with the count it is to have.
type edit struct {
	known *request
	spec  *model.RequestSpec
	count int64
}

func (s *Scheduler) ask(a *app, asks []model.Ask) error {
	edits, err := s.checkAsks(a, nil, asks)
	if err != nil {
		return err
	}
	for i := range edits {
		switch e, r := &edits[i], edits[i].known; {
		case r == nil:
			r = s.addRequest(a, s.newRequestRecord(a, e))
			s.attachRequest(r)
			s.recordRequest(r, "request_added")
		case r.Count != e.count:
			r.Count = e.count
			r.forgetVerdicts()
			s.sync(r)
			s.recordRequest(r, "request_changed")
		}
	}
	s.unsettle(a)
	return nil
}

func (s *Scheduler) newRequestRecord(a *app, e *edit) model.Request {
	s.journal.counters.Request++
	return model.Request{Key: s.journal.counters.Request, AppKey: a.Key, Spec: e.spec, Count: e.count}
}

// checkAsks checks asks, and the master of a new app, as a whole. It changes nothing.
func (s *Scheduler) checkAsks(a *app, master *model.RequestSpec, asks []model.Ask) ([]edit, error) {
	if err := model.CheckRequestIDs(asks); err != nil {
		return nil, err
	}
	edits := make([]edit, 0, len(asks)+1)
	if master != nil {
		spec, refusal := s.sized(*master)
		if refusal != nil {
			return nil, within("master", refusal)
		}
		spec.ID = model.MasterRequestID
		edits = append(edits, edit{spec: spec, count: 1})
	}
	for i := range asks {
		e, refusal := s.checkAsk(a, &asks[i])
		if refusal != nil {
			return nil, within(fmt.Sprintf("requests[%d]", i), refusal)
		}
		edits = append(edits, e)
	}
	return edits, s.checkTotals(a, edits)
}

// within places the refusal of one field inside the object that holds it.
func within(object string, refusal *model.Error) error {
	field := refusal.Fields[0]
	placed := model.InvalidField(object+"."+field.Field, "%s", field.Message)
	placed.Kind, placed.Code = refusal.Kind, refusal.Code
	return placed
}

func (s *Scheduler) checkAsk(a *app, ask *model.Ask) (edit, *model.Error) {
	r := a.byID[ask.ID]
	if r == nil {
		spec, refusal := s.sized(ask.RequestSpec)
		return edit{spec: spec, count: ask.Count}, refusal
	}
	e := edit{known: r, spec: r.Spec, count: r.Count}
	for _, field := range ask.Given {
		if field == "count" {
			e.count = ask.Count
		} else if !s.sameField(field, &ask.RequestSpec, r.Spec) {
			return e, unchangeable(field, "only the count of the known request %q can change; use a new id", ask.ID)
		}
	}
	if r.Spec.Gang && r.Issued > 0 && e.count > r.Issued {
		return e, unchangeable("count", "the gang %q has been placed and cannot grow; use a new id", ask.ID)
	}
	return e, nil
}

func unchangeable(field, format string, args ...any) *model.Error {
	refusal := model.InvalidField(field, format, args...)
	refusal.Kind, refusal.Code = model.Conflict, "request_changed"
	return refusal
}

// sameField compares one field, by its name in the API, of a spec as sent and as kept.
func (s *Scheduler) sameField(field string, sent, kept *model.RequestSpec) bool {
	switch field {
	case "resources":
		return sent.Resources.Equal(kept.Resources) || s.roundedUp(sent.Resources).Equal(kept.Resources)
	case "priority":
		return sent.Priority == kept.Priority
	case "nodes":
		return slices.Equal(sortedSet(sent.Nodes), sortedSet(kept.Nodes))
	case "racks":
		return slices.Equal(sortedSet(sent.Racks), sortedSet(kept.Racks))
	case "relax_locality":
		return sent.Pinned == kept.Pinned
	case "exclude_nodes":
		return slices.Equal(sortedSet(sent.ExcludeNodes), sortedSet(kept.ExcludeNodes))
	case "partition":
		return sent.Partition == kept.Partition
	case "gang":
		return sent.Gang == kept.Gang
	case "max_per_node":
		return sent.MaxPerNode == kept.MaxPerNode
	case "max_runtime_ms":
		return sent.MaxRuntimeMS == kept.MaxRuntimeMS
	case "max_retries":
		return sent.MaxRetries == kept.MaxRetries
	case "replace":
		return sent.NoReplace == kept.NoReplace
	case "command":
		return slices.Equal(sent.Command, kept.Command)
	case "env":
		return maps.Equal(sent.Env, kept.Env)
	case "work_dir":
		return sent.WorkDir == kept.WorkDir
	case "first_index":
		return sent.FirstIndex == kept.FirstIndex
	case "total_count":
		return sent.TotalCount == kept.TotalCount
	default:
		return field == "id"
	}
}

// roundedUp raises a size to at least min_allocation, and to a multiple of it. A resource beyond
// memory and vcores that the size does not use stays unused.
func (s *Scheduler) roundedUp(size resource.Map) resource.Map {
	steps := s.settings.Scheduler.MinAllocation
	if len(steps) == 0 {
		return size
	}
	rounded := make(resource.Map, len(size))
	maps.Copy(rounded, size)
	for name, step := range steps {
		if step > 0 && (size[name] > 0 || name == resource.MemoryName || name == resource.VcoresName) {
			rounded[name] = max((size[name]+step-1)/step, 1) * step
		}
	}
	return rounded
}

// sized checks a new request's resources, and returns its spec with them rounded up.
func (s *Scheduler) sized(spec model.RequestSpec) (*model.RequestSpec, *model.Error) {
	if err := s.names.Check(spec.Resources); err != nil {
		return nil, model.InvalidField("resources", "%v", err)
	}
	asked := spec.Resources
	if s.names.Vector(asked) == (resource.Vector{}) {
		return nil, model.InvalidField("resources", "a new request needs resources that are not all 0")
	}
	spec.Resources = s.roundedUp(asked)
	for i, name := range s.names {
		most, limited := s.settings.Scheduler.MaxAllocation[name]
		if limited && asked[name] > most {
			return nil, model.InvalidField("resources."+name, "%s is above the max_allocation of %d", s.names.Amount(i, asked[name]), most)
		}
		if limited && spec.Resources[name] > most {
			spec.Resources[name] = most
		}
	}
	return &spec, nil
}

// checkTotals holds the limits that concern all edits together.
func (s *Scheduler) checkTotals(a *app, edits []edit) error {
	demanded, unfinished := s.demanded, a.unfinished
	var partitions []string
	for _, e := range edits {
		growth := e.count
		if r := e.known; r != nil {
			growth = e.count - r.Count
			if !r.unfinished && e.count > r.Issued {
				unfinished++
			}
		} else if e.count > 0 && e.spec.ID != model.MasterRequestID {
			unfinished++
		}
		if size := s.names.Vector(e.spec.Resources); growth > 0 {
			if !demanded.CanAdd(&size, growth) {
				return model.InvalidField("requests", "the count × resources of %q would overflow the cluster's total of what is asked for", e.spec.ID)
			}
			demanded.Add(&size, growth)
		}
		if e.spec.Partition != "" {
			partitions = append(partitions, e.spec.Partition)
		}
	}
	if a.master != nil {
		unfinished--
	}
	if unfinished > model.MaxUnfinishedRequests {
		return model.InvalidField("requests", "an app can have %d unfinished requests, and this would make %d", model.MaxUnfinishedRequests, unfinished)
	}
	return s.checkPartitions("requests", partitions)
}
