package model

import "example.com/bobbin/scheduler/resource"

// NodeView is a node with its totals and soft state.
type NodeView struct {
	Node
	Allocated       resource.Map
	Reserved        resource.Map
	Containers      int64
	Utilization     Utilization
	LastHeartbeatAt Time
	NextHeartbeatMS int64
	// AvoidedBy holds the ids of the first apps that avoid it.
	AvoidedBy []string
}

// NodeFilter selects nodes. An empty field selects all.
type NodeFilter struct {
	State NodeState
	Rack  string
	// Labels selects the nodes that have all of them.
	Labels map[string]string
}

// Selects reports whether the node passes the filter.
func (f *NodeFilter) Selects(n *Node) bool {
	for key, value := range f.Labels {
		if n.Labels[key] != value {
			return false
		}
	}
	return (f.State == "" || f.State == n.State) && (f.Rack == "" || f.Rack == n.Rack)
}

// ContainerCounts counts an app's containers.
type ContainerCounts struct {
	Pending   int64
	Active    int64
	Succeeded int64
	Failed    int64
}

// IndexCounts counts the indexes of an app's requests, each once however many containers it has had.
type IndexCounts struct {
	Total   int64 `json:",omitzero"`
	GivenUp int64 `json:",omitzero"`
}

// Exchange takes one request's old counts out of the sums, and puts its present ones in.
func (c *IndexCounts) Exchange(old, present IndexCounts) {
	c.Total += present.Total - old.Total
	c.GivenUp += present.GivenUp - old.GivenUp
}

// AppView is an app with its totals.
type AppView struct {
	App
	// Master is nil for an app without one.
	Master          *RequestSpec
	Allocated       resource.Map
	Reserved        resource.Map
	Pending         resource.Map
	Containers      ContainerCounts
	Indexes         IndexCounts
	ResourceSeconds resource.Map
}

// RequestView is a request with its progress. Both numbers are 0 for a retired app.
type RequestView struct {
	Request
	Pending int64
	Active  int64
}

// ContainerView is a container with what it takes from its request and app.
type ContainerView struct {
	Container
	Spec  *RequestSpec
	AppID string
	User  string
	// Count is the request's WholeCount.
	Count int64
	// Input is that of its index, if the request has inputs.
	Input string
}

// Assignment is what a node is told of a container that it has yet to start.
type Assignment struct {
	Key, RequestKey int64
	ID, AppID, User string
	Spec            *RequestSpec
	// Count is the request's WholeCount.
	Index, Count, Attempt int64
	Locality              Locality
	AssignedAt            Time
	Seq                   int64
	// Peers holds a gang's addresses by index (a node's id where it gave none). Gang is nil but for a member of one.
	Peers []string
	Gang  *GangPlace
	// SameAs is an earlier assignment of the same request, whose large fields need not be sent again.
	SameAs string
}

// Input is that of its index, if the request has inputs.
func (a *Assignment) Input() string { return a.Spec.InputOf(a.Index) }

// GangPlace tells a member of a gang where the members meet, and where it stands among those on its node.
type GangPlace struct {
	FirstAddress           string
	FirstPort              int64
	LocalIndex, LocalCount int64
}

// ReservationView is a reservation by its public names.
type ReservationView struct {
	Reservation
	NodeID    string
	AppID     string
	RequestID string
	Resources resource.Map
}

// UserView is one user's part in a leaf queue.
type UserView struct {
	Name      string
	Allocated resource.Map
	Pending   resource.Map
	// Shares divides Allocated and Pending among the partitions in which the user has either.
	Shares      []UserShareView
	AppsPending int64
	AppsRunning int64
	// FairShare is nil under any other ordering.
	FairShare *FairShareView
}

// FairShareView is a user's standing in a leaf with the ordering fair_share.
type FairShareView struct {
	// Rank is 1 for those of the listed users whose apps go first.
	Rank          int64
	Weight        float64
	RecentSeconds resource.Map
}

// UserShareView is what one user holds and asks for in one partition of a leaf queue.
type UserShareView struct {
	Partition string
	Allocated resource.Map
	Pending   resource.Map
}

// ShareView is a queue's standing in one partition.
type ShareView struct {
	Partition          string
	GuaranteedFraction float64
	MaximumFraction    float64
	Guaranteed         resource.Map
	Maximum            resource.Map
	Allocated          resource.Map
	Reserved           resource.Map
	Pending            resource.Map
	// Masters is the part of Allocated that masters hold.
	Masters resource.Map
}

// QueueView is a queue with its totals, which include those of the queues below it.
type QueueView struct {
	Path string
	Leaf bool
	// Stopped is set when it or an ancestor is stopped.
	Stopped     bool
	AutoCreated bool
	// Shares has the default partition first, then the others by name.
	Shares []ShareView
	// Allocated, Reserved and Pending are sums over all partitions.
	Allocated          resource.Map
	Reserved           resource.Map
	Pending            resource.Map
	AppsPending        int64
	AppsRunning        int64
	ContainersActive   int64
	ContainersPending  int64
	ContainersReserved int64
	Limits             QueueLimits
	// Users is sorted by name, and empty for a parent.
	Users []UserView
}

// ClusterView sums up the cluster.
type ClusterView struct {
	Nodes map[NodeState]int64
	// AvoidedNodes counts the nodes that some app avoids.
	AvoidedNodes int64
	// AppsPending and AppsRunning count live apps. Ended ones are counted by the store.
	AppsPending int64
	AppsRunning int64
	// Resources is of the nodes that are not lost, and Available the free room of running nodes.
	Resources          resource.Map
	Available          resource.Map
	Allocated          resource.Map
	Reserved           resource.Map
	Pending            resource.Map
	ContainersActive   int64
	ContainersPending  int64
	ContainersReserved int64
	// ContainersReady counts the pending ones that wait only for room and their turn.
	ContainersReady int64
	// CPU and Memory are the mean utilization by size over running nodes that report it, else 0.
	CPU    float64
	Memory float64
}

// Reason is one cause of an app's waiting.
type Reason struct {
	Code      string
	RequestID string
	Detail    string
}

// Explanation says why an app waits.
type Explanation struct {
	Summary string
	Reasons []Reason
	// Impossible has a reason for each request that could not start even if nothing else ran.
	Impossible []Reason
	// ExpectedStart is when its waiting gang will start at the latest, where that is known.
	ExpectedStart Time
}

// Outlook is what a framework learns with each allocate call.
type Outlook struct {
	// Headroom is what the app's queues and user limit still allow, summed over the partitions of its work.
	Headroom resource.Map
	// Preempting holds the ids of its containers that have been warned of preemption.
	Preempting []string
	// WarningSeq is the event of the last warning that was given or cancelled, or 0.
	WarningSeq int64
}

// Stats counts what a scheduler has done since it was loaded.
type Stats struct {
	NodeLocal          int64
	RackLocal          int64
	OffSwitch          int64
	OffSwitchLimitHits int64
	Reservations       int64
	Preemptions        int64
}
