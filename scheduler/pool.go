package scheduler

import (
	"cmp"
	"slices"

	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

// maxPartitions bounds the partitions in use, since each holds a share for every queue.
const maxPartitions = 256

// A pool is one partition: its nodes, and the queues' shares of them. Pools do not interact.
type pool struct {
	name   string
	names  resource.Names
	root   *share
	shares map[*queue]*share
	// tenancies counts the apps that have asked for something here.
	tenancies int

	nodes *set[*node]
	racks map[string]*rack
	tree  nodeTree
	// total is the size of the nodes that are not lost, and runningTotal of those that run.
	total        resource.Vector
	runningTotal resource.Vector
	running      int64
	// available is the free room of the open nodes.
	available resource.Vector

	// version changes with any node's room, and layout with the nodes, masters aside, or the limits.
	version int64
	layout  int64
	// mastersVersion changes when a master starts or ends.
	mastersVersion int64
	// stale says that the shares' limits must be worked out again.
	stale bool
	// largest is the most of each resource that a running node has, as of largestLayout.
	largest       resource.Vector
	largestLayout int64

	// misranked and untidy hold shares whose rank or index prepare must bring up to date.
	misranked []*share
	untidy    []*share
	// adjusted holds the tenancies that have parked or lifted lanes.
	adjusted map[*tenancy]struct{}
	// sizes counts the leaves that have ready requests of each size. gangs and picky count the ready
	// requests that are gangs or have preferences. They tell early that an offer is of no use.
	sizes map[resource.Vector]int
	// lastSize is the one of sizes that was last of use, or zero. It saves going through the map.
	lastSize     resource.Vector
	gangs, picky int

	gang *gangReservation
	// offSwitch counts the off-switch assignments made at heartbeats.
	offSwitch int64
	// stirred says that something has happened that may let work be placed in global mode, and
	// arrived that there is new work to offer to waiting nodes.
	stirred, arrived bool
	// waiting holds the nodes whose heartbeat waits, and unoffered those of them that are due an offer.
	waiting, unoffered *set[*node]
	// ripening holds the nodes to look at, in global mode, for kept room that has become enough.
	ripening *set[*node]
}

type rack struct {
	name           string
	nodes, running int
	tree           nodeTree
}

func (s *Scheduler) findPool(name string) (int, bool) {
	return slices.BinarySearchFunc(s.pools, name, func(p *pool, name string) int { return cmp.Compare(p.name, name) })
}

// pool returns the named partition, making it if need be. The default one is always first.
func (s *Scheduler) pool(name string) *pool {
	i, found := s.findPool(name)
	if !found {
		p := &pool{
			name: name, names: s.names, layout: 1, shares: map[*queue]*share{}, racks: map[string]*rack{},
			adjusted: map[*tenancy]struct{}{}, sizes: map[resource.Vector]int{},
			nodes: newSet(nodeKeyBefore), waiting: newSet(nodeKeyBefore), unoffered: newSet(nodeKeyBefore),
			ripening: newSet(nodeKeyBefore),
			tree:     nodeTree{pack: s.settings.Scheduler.Placement == config.PlacementPack, kinds: len(s.names)},
		}
		p.root = p.addShare(s.root)
		s.pools = slices.Insert(slices.Clip(s.pools), i, p)
	}
	return s.pools[i]
}

func (s *Scheduler) checkPartitions(field string, names []string) error {
	count := len(s.pools)
	for _, name := range model.SortedSet(names) {
		if _, found := s.findPool(name); !found {
			count++
		}
	}
	if count > maxPartitions {
		return model.InvalidField(field, "at most %d partitions can be in use", maxPartitions)
	}
	return nil
}

// forgetIfUnused drops a pool, and a rack of it if one is given, that nothing refers to.
func (s *Scheduler) forgetIfUnused(p *pool, k *rack) {
	if k != nil && k.nodes == 0 {
		delete(p.racks, k.name)
	}
	if !s.partitions[p.name] && p.nodes.Len() == 0 && p.tenancies == 0 {
		s.pools = without(slices.Clone(s.pools), p)
	}
}

// capacity is the size of all nodes that are not lost.
func (s *Scheduler) capacity() (total resource.Vector) {
	for _, p := range s.pools {
		total.Add(&p.total, 1)
	}
	return total
}

func (p *pool) addNode(n *node) {
	if n.rack = p.racks[n.Rack]; n.rack == nil {
		n.rack = &rack{name: n.Rack, tree: nodeTree{pack: p.tree.pack, kinds: p.tree.kinds}}
		p.racks[n.Rack] = n.rack
	}
	p.nodes.Set(n)
	p.tree.add(&n.inPool, n)
	n.rack.tree.add(&n.inRack, n)
	n.gangSlots, n.barren, n.counted = 0, nil, false
	if n.waiting {
		p.waiting.Set(n)
		p.unoffered.Set(n)
	}
	p.countNode(n, 1)
}

func (p *pool) removeNode(n *node) {
	p.nodes.Delete(n)
	p.waiting.Delete(n)
	p.unoffered.Delete(n)
	p.ripening.Delete(n)
	p.tree.drop(&n.inPool)
	n.rack.tree.drop(&n.inRack)
	p.countNode(n, -1)
}

func (p *pool) countNode(n *node, sign int64) {
	n.rack.nodes += int(sign)
	if n.State != model.NodeLost {
		p.total.Add(&n.capacity, sign)
	}
	if n.running() {
		p.runningTotal.Add(&n.capacity, sign)
		p.running += sign
		n.rack.running += int(sign)
	}
	p.invalidate()
}

// invalidate notes a change to the nodes or the queues, on which limits and orders depend.
func (p *pool) invalidate() {
	p.stale, p.stirred = true, true
	p.layout++
	p.version++
}

// prepare brings limits, ranks and indexes up to date. Call it before reading any of them.
func (p *pool) prepare() {
	if p.stale {
		p.stale = false
		p.root.takeWhole()
		for t := range p.adjusted {
			t.restoreLanes()
		}
	}
	drain(&p.misranked, (*share).rerank)
	drain(&p.untidy, (*share).tidy)
}

// largestNode is the most of each resource that any running node has.
func (p *pool) largestNode() *resource.Vector {
	if p.largestLayout != p.layout {
		p.largest, p.largestLayout = resource.Vector{}, p.layout
		p.nodes.Scan(func(n *node) bool {
			if n.running() {
				p.largest.Raise(&n.capacity)
			}
			return true
		})
	}
	return &p.largest
}
