package scheduler

import (
	"cmp"

	"example.com/bobbin/scheduler/model"
)

// Gangs get ports from this range. It lies above the one from which Linux gives ports to programs
// that ask for any, so no connection takes a gang's port by chance.
const (
	firstGangPort = 61_000
	gangPorts     = 1<<16 - firstGangPort
)

// A gangLayout is what the members of a placed gang are told about each other. It is not stored,
// since it follows from their containers.
type gangLayout struct {
	// peers and places are by index, counted from the request's first.
	peers  []string
	places []model.GangPlace
	port   int64
	// peersBytes is about the size of peers in JSON.
	peersBytes int
}

// layout may be called only for a gang with an active member.
func (r *request) layout() *gangLayout {
	if r.knownLayout != nil {
		return r.knownLayout
	}
	members := make([]*container, r.Issued)
	onNode := map[*node]int64{}
	for _, c := range r.active {
		if i := c.Index - r.Spec.FirstIndex; i < r.Issued {
			members[i] = c
			onNode[c.node]++
		}
	}
	layout := &gangLayout{peers: make([]string, r.Issued), places: make([]model.GangPlace, r.Issued)}
	seen := map[*node]int64{}
	for i, c := range members {
		if c == nil {
			continue
		}
		if layout.port == 0 {
			// The members' keys are consecutive, so this is the first's, even if that has ended.
			layout.port = c.node.freeGangPort(c.Key - int64(i))
		}
		layout.peers[i] = cmp.Or(c.node.Address, c.node.ID)
		layout.places[i] = model.GangPlace{FirstAddress: layout.peers[0], FirstPort: layout.port, LocalIndex: seen[c.node], LocalCount: onNode[c.node]}
		seen[c.node]++
	}
	layout.peersBytes = model.TextBytes(layout.peers...)
	r.knownLayout = layout
	return layout
}

// freeGangPort picks the port of the gang whose first member has the given key. Starting from the
// key gives each attempt another port, and keeps apart the gangs of two nodes on one machine.
func (n *node) freeGangPort(key int64) int64 {
	taken := map[int64]bool{}
	for _, c := range n.containers {
		if r := c.request; r.Spec.Gang && c.Index == r.Spec.FirstIndex && c.Key < key {
			taken[r.layout().port] = true
		}
	}
	port := firstGangPort + key%gangPorts
	for step := int64(1); taken[port] && step < gangPorts; step++ {
		port = firstGangPort + (key+step)%gangPorts
	}
	return port
}

// peers lists the addresses of a gang's members by index. It is nil for any other request.
func (r *request) peers() []string {
	if !r.Spec.Gang {
		return nil
	}
	return r.layout().peers
}

// gangPlace is nil unless the container is a member of a gang.
func (c *container) gangPlace() *model.GangPlace {
	r := c.request
	if i := c.Index - r.Spec.FirstIndex; r.Spec.Gang && i < int64(len(r.layout().places)) {
		return &r.layout().places[i]
	}
	return nil
}
