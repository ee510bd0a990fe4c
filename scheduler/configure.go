package scheduler

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

func (s *Scheduler) appsByKey() []*app {
	return slices.SortedFunc(maps.Values(s.apps), func(a, b *app) int { return cmp.Compare(a.Key, b.Key) })
}

// CheckSettings refuses valid settings that would take away a queue or a resource that is in use.
func (s *Scheduler) CheckSettings(settings config.Settings) error {
	tree, names := newQueueTree(&settings), resource.NewNames(settings.Resources)
	dropped := slices.DeleteFunc(slices.Clone(s.names), func(name string) bool { return slices.Contains(names, name) })
	usesDropped := func(amounts resource.Map, user, id string) error {
		for _, name := range dropped {
			if amounts[name] > 0 {
				return model.Errorf(model.Conflict, "resource_in_use", "the resource %s cannot be removed: %s %s has it", name, user, id)
			}
		}
		return nil
	}
	for _, a := range s.appsByKey() {
		q := tree.queues[a.Queue]
		switch {
		case a.State.Ended():
		case q == nil && tree.creatorOf(a.Queue) == nil:
			return model.Errorf(model.Conflict, "queue_in_use", "the queue %s cannot be removed: app %s in it has not ended", a.Queue, a.ID)
		case q != nil && !q.leaf:
			return model.Errorf(model.Conflict, "queue_in_use", "the queue %s cannot become a parent: app %s in it has not ended", a.Queue, a.ID)
		}
		for i := 0; i < len(a.requests) && len(dropped) > 0 && !a.retired; i++ {
			if err := usesDropped(a.requests[i].Spec.Resources, "app", a.ID); err != nil {
				return err
			}
		}
	}
	var err error
	s.nodesByKey.Scan(func(n *node) bool {
		err = usesDropped(n.Resources, "node", n.ID)
		return err == nil
	})
	return err
}

// Configure checks and applies valid settings, and puts version, as given, into the changes.
func (s *Scheduler) Configure(now model.Time, settings config.Settings, version model.SettingsVersion) error {
	s.begin(now)
	if err := s.CheckSettings(settings); err != nil {
		return err
	}
	s.journal.open.Settings = append(s.journal.open.Settings, version)
	s.journal.settingsSeq = s.emit(model.Event{Type: "config_changed"})
	if settings.Heartbeat.NodeExpiryMS < s.settings.Heartbeat.NodeExpiryMS {
		// Nodes were told an interval that suited the old expiry.
		s.graceFrom = s.now
	}
	s.abortRound()
	if reflect.DeepEqual(structureOf(&settings), structureOf(&s.settings)) {
		s.settings = settings
		s.retune()
	} else {
		onDemand := s.dismantle()
		s.settings = settings
		s.rebuild(onDemand)
	}
	s.keptStale = true
	s.settle()
	return nil
}

// A structure is the part of the settings that the queue tree and the indexes are built from.
type structure struct {
	resources              []string
	root                   config.Root
	queues                 []config.Queue
	reserves               bool
	mode, order, placement string
}

func structureOf(settings *config.Settings) structure {
	scheduler := &settings.Scheduler
	return structure{
		settings.Resources, settings.Root, settings.Queues, settings.Reservations.Enabled,
		scheduler.Mode, scheduler.RequestOrder, scheduler.Placement,
	}
}

// dismantle takes every app out of the tree, and returns the paths of the queues made on demand.
func (s *Scheduler) dismantle() (onDemand []string) {
	for _, a := range s.appsByKey() {
		if !a.retired {
			s.detach(a)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(s.queues)) {
		if q := s.queues[path]; q.onDemand {
			onDemand = append(onDemand, path)
			s.alarms.disarm(&q.idleAlarm)
		}
	}
	return onDemand
}

// rebuild derives the tree, the pools, every total and every index from the records. Locality waits
// begin again.
func (s *Scheduler) rebuild(onDemand []string) {
	s.names, s.global = resource.NewNames(s.settings.Resources), s.settings.Scheduler.Mode == config.ModeGlobal
	s.queueTree, s.pools = newQueueTree(&s.settings), nil
	s.naming, s.overtaken, s.nodeStates = map[place]map[*request]struct{}{}, nil, map[model.NodeState]int64{}
	for _, path := range onDemand {
		if parent := s.creatorOf(path); parent != nil && s.queues[path] == nil {
			s.makeOnDemand(parent, path)
		} else {
			s.recordQueue(path, false)
		}
	}
	for name := range s.partitions {
		s.pool(name)
	}
	apps := slices.DeleteFunc(s.appsByKey(), func(a *app) bool { return a.retired })
	for _, a := range apps {
		for _, r := range a.requests {
			r.size = s.names.Vector(r.Spec.Resources)
		}
	}
	s.setMetrics()
	s.nodesByKey.Scan(func(n *node) bool {
		n.allocated, n.masters, n.leaving = n.sumContainers()
		n.window = window{}
		s.join(n)
		return true
	})
	for _, a := range apps {
		q := s.queues[a.Queue]
		if q == nil && !a.State.Ended() {
			q = s.enter(&queue{path: a.Queue, parent: s.creatorOf(a.Queue)})
		} else if q == nil || !q.leaf {
			q = s.orphans
		}
		s.attach(a, q)
	}
	s.retune()
}

// retune applies the settings that need no rebuilding.
func (s *Scheduler) retune() {
	s.setMetrics()
	s.nodesByKey.Scan(func(n *node) bool {
		s.measure(n)
		if n.State != model.NodeLost {
			s.alarms.arm(&n.alarm, s.now)
		}
		return true
	})
	s.alarms.disarm(&s.preemption.alarm)
	for _, p := range s.pools {
		p.invalidate()
		p.arrived = true
	}
}
