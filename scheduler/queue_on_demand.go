package scheduler

import (
	"cmp"
	"slices"
	"strings"

	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
)

// creatorOf returns the queue that would make a leaf at path on demand, or nil.
func (tree *queueTree) creatorOf(path string) *queue {
	if dot := strings.LastIndexByte(path, '.'); dot > 0 {
		if parent := tree.queues[path[:dot]]; parent != nil && parent.AutoCreate != nil {
			return parent
		}
	}
	return nil
}

// fromTemplate returns the settings of the leaf that parent would make at path.
func (parent *queue) fromTemplate(path string) config.Queue {
	return parent.AutoCreate.Queue(path[len(parent.path)+1:])
}

// draftQueue takes a name that findQueue does not know, and returns the leaf that would be made for it.
func (s *Scheduler) draftQueue(name string) (*queue, error) {
	path := name
	if !strings.Contains(name, ".") {
		path = model.RootQueue + "." + name
	}
	if q := s.queues[path]; q != nil {
		return q, nil
	}
	parent := s.creatorOf(path)
	if parent == nil {
		for _, q := range s.queues {
			if q.Name == name {
				return nil, notALeaf(name)
			}
		}
		return nil, model.InvalidField("queue", "there is no queue %q", name)
	}
	settings := parent.fromTemplate(path)
	if err := config.CheckQueueName(settings.Name); err != nil {
		return nil, model.InvalidField("queue", "a queue's name %v", err)
	}
	if limit := parent.AutoCreate.MaxQueues; parent.madeOnDemand >= limit {
		return nil, model.Errorf(model.Conflict, "queue_full", "%s has already made its max_queues of %d on demand", parent.path, limit)
	}
	return &queue{Queue: settings, path: path, parent: parent, leaf: true, stopped: parent.stopped || settings.State == config.StateStopped}, nil
}

// enter returns the real queue for one that admit returned.
func (s *Scheduler) enter(q *queue) *queue {
	if s.queues[q.path] == q {
		return q
	}
	s.recordQueue(q.path, true)
	return s.makeOnDemand(q.parent, q.path)
}

// makeOnDemand adds a leaf from its parent's template.
func (s *Scheduler) makeOnDemand(parent *queue, path string) *queue {
	q := s.add(parent, parent.fromTemplate(path))
	q.onDemand = true
	parent.madeOnDemand++
	// Sorted after the configured ones, so that the order is the same after a restart.
	slices.SortFunc(parent.children[len(parent.Queues):], func(a, b *queue) int { return cmp.Compare(a.Name, b.Name) })
	for _, p := range s.pools {
		p.addShare(q)
	}
	q.idleAlarm.ring = func() { s.removeIfIdle(q) }
	s.noteIdle(q)
	return q
}

func (s *Scheduler) noteIdle(q *queue) {
	if q.onDemand && q.attached == 0 {
		q.idleSince = s.now
		s.alarms.arm(&q.idleAlarm, s.now.Add(q.parent.AutoCreate.IdleMS))
	}
}

func (s *Scheduler) removeIfIdle(q *queue) {
	parent := q.parent
	if q.attached > 0 || !s.due(&q.idleAlarm, q.idleSince.Add(parent.AutoCreate.IdleMS)) {
		return
	}
	for _, p := range s.pools {
		p.removeShare(q)
	}
	parent.children = without(parent.children, q)
	parent.madeOnDemand--
	delete(s.queues, q.path)
	if s.leaves[q.Name] = without(s.leaves[q.Name], q); len(s.leaves[q.Name]) == 0 {
		delete(s.leaves, q.Name)
	}
	s.recordQueue(q.path, false)
}
