package model

import "example.com/bobbin/scheduler/resource"

// NodeState says whether a node takes work.
type NodeState string

// The states of a node. Only a running one is offered work.
const (
	NodeRunning   NodeState = "running"
	NodeUnhealthy NodeState = "unhealthy"
	NodeDraining  NodeState = "draining"
	NodeDrained   NodeState = "drained"
	NodeLost      NodeState = "lost"
)

// NodeStates lists every state of a node.
var NodeStates = []NodeState{NodeRunning, NodeUnhealthy, NodeDraining, NodeDrained, NodeLost}

// NodeSpec is what a node says of itself when it registers.
type NodeSpec struct {
	ID        string
	Rack      string
	Partition string
	Address   string
	Resources resource.Map
	// Labels are what requests' constraints select nodes by.
	Labels map[string]string
	// Features name what the node can do beyond running a command; see RequestSpec.Features.
	Features []string
	// HadoopAddress is the host and port at which the masters of Hadoop apps call the node, or empty.
	HadoopAddress string
}

// Drain is an operator's order to empty a node.
type Drain struct {
	Reason    string
	StartedAt Time
	// Deadline is when what still runs is preempted, or 0 to wait for ever.
	Deadline Time
	// Planned says that StartedAt is still to come. Until then the node takes work that ends by it.
	Planned bool
}

// DrainOrder asks for a Drain.
type DrainOrder struct {
	Reason string
	// At is when it begins. A time that has passed, such as 0, means now.
	At Time
	// TimeoutMS is how long after that what still runs is preempted. With nil that never happens.
	TimeoutMS *int64
}

// Node is the stored record of a node.
type Node struct {
	Key int64
	NodeSpec
	State        NodeState
	Drain        *Drain
	Unhealthy    bool
	HealthReport string
	Incarnation  int64
	// Seq is the last heartbeat number seen, or NoSeq. It is saved only along with another change.
	Seq int64
	// AwaitingReport is set from a node's loss until its next heartbeat, which says what it still runs.
	AwaitingReport bool
	// Strays are the ids that the node runs but should not. It gets no work while there are any.
	Strays       []string
	RegisteredAt Time
}

// NoSeq is the Seq of a node that has sent none since it registered.
const NoSeq = -1

// Utilization is a load from 0 to 1 for each thing measured. Nil means not reported.
type Utilization struct {
	CPU    *float64
	Memory *float64
	Custom map[string]float64
}

// Completion is a node's report that a container has exited.
type Completion struct {
	ID       string
	ExitCode int64
	// Reason, when not empty, replaces the default "exited", and fails the container whatever its
	// exit code: "launch_failed", "out_of_memory".
	Reason      string
	Diagnostics string
	Written     OutputSizes
}

// Heartbeat is a node's report. A nil field was left out.
type Heartbeat struct {
	NodeID       string
	Incarnation  *int64
	Seq          *int64
	Healthy      *bool
	HealthReport *string
	Utilization  Utilization
	// Running is the whole truth unless it is nil; an empty slice says that nothing runs.
	Running   []string
	Completed []Completion
	Used      []ContainerUsed
	// Signalled acknowledges the node's signals up to this number.
	Signalled int64
	// AgentStopped says that the containers which Running leaves out were stopped with their agent, in good order.
	AgentStopped bool
	// Wait says that the caller will hold an empty reply, until it calls EndWait.
	Wait bool
}

// Stop tells a node to end a container.
type Stop struct {
	ID      string
	Reason  string
	GraceMS int64
}

// Orders is the reply to a heartbeat.
type Orders struct {
	Assignments     []Assignment
	Stop            []Stop
	Signals         []SignalOrder
	NextHeartbeatMS int64
	// Replay says that the heartbeat's number had been seen. It changed nothing and does not wait.
	Replay bool
	// OffSwitchLimitHit is the off-switch limit if this heartbeat reached it with work pending, else nil.
	OffSwitchLimitHit *int64
	// AsOf is the last event that these orders depend on. They may leave once it is committed.
	AsOf int64
}

// Empty reports whether there is nothing for the node to do.
func (o *Orders) Empty() bool {
	return len(o.Assignments) == 0 && len(o.Stop) == 0 && len(o.Signals) == 0
}
