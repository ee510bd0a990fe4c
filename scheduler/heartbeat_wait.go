package scheduler

import "example.com/bobbin/scheduler/model"

// maxOffersPerCommand bounds the waiting nodes that one Schedule offers work to.
const maxOffersPerCommand = 2000

func (s *Scheduler) beginWait(n *node) {
	n.waiting = true
	n.pool.waiting.Set(n)
	s.armNextOffer(n)
}

// armNextOffer has a waiting node offered work again when its window ends, as if it had reported.
func (s *Scheduler) armNextOffer(n *node) {
	if n.waiting && n.open && !s.global && n.pool.root.ready > 0 {
		s.alarms.arm(&n.alarm, n.window.until)
	}
}

func (s *Scheduler) stopWaiting(n *node) {
	if n.waiting {
		n.waiting = false
		n.pool.waiting.Delete(n)
		n.pool.unoffered.Delete(n)
	}
}

// wake ends the wait of a node that has something to be told.
func (s *Scheduler) wake(n *node) {
	if n.waiting {
		s.stopWaiting(n)
		s.woken = append(s.woken, n.ID)
	}
}

// TakeWoken returns the waiting nodes that have since got orders, or were lost, deleted or
// registered again. They have stopped waiting; answer each with EndWait.
func (s *Scheduler) TakeWoken() []string {
	woken := s.woken
	s.woken = nil
	return woken
}

// EndWait ends a node's wait, if it has one, and returns its current orders.
func (s *Scheduler) EndWait(nodeID string) (model.Orders, error) {
	n, err := s.liveNode(nodeID)
	if err != nil {
		return model.Orders{}, err
	}
	s.stopWaiting(n)
	return s.orders(n), nil
}

// offerToWaiting offers new work to the nodes that wait, and reports whether some are left.
func (s *Scheduler) offerToWaiting(p *pool) (more bool) {
	if p.arrived && p.unoffered.Len() == 0 || p.root.ready == 0 {
		if p.arrived = false; p.root.ready == 0 {
			p.unoffered.Clear()
		} else if p.waiting.Len() > 0 {
			p.unoffered = p.waiting.Copy()
		}
	}
	for range maxOffersPerCommand {
		if s.budget <= 0 || p.root.ready == 0 {
			break
		}
		n, ok := p.unoffered.PopMin()
		if !ok {
			break
		}
		s.offerNode(n, true)
		s.armNextOffer(n)
	}
	return p.root.ready > 0 && (p.arrived || p.unoffered.Len() > 0)
}
