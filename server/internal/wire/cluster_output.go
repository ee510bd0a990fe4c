package wire

import (
	"slices"

	"example.com/bobbin/openapi"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

func resources(m resource.Map) openapi.Resources { return openapi.Resources(m) }

// Node converts a node.
func Node(v *model.NodeView) openapi.Node {
	node := openapi.Node{
		ID: v.ID, Rack: v.Rack, Partition: v.Partition, Address: v.Address, State: string(v.State),
		Labels: v.Labels, Features: v.Features, HadoopAddress: v.HadoopAddress, HealthReport: v.HealthReport, Incarnation: v.Incarnation,
		Resources: resources(v.Resources), Allocated: resources(v.Allocated), Reserved: resources(v.Reserved),
		Containers: v.Containers, AvoidedBy: v.AvoidedBy, Utilization: openapi.Utilization(v.Utilization),
		RegisteredAt: Time(v.RegisteredAt), LastHeartbeatAt: OptionalTime(v.LastHeartbeatAt), NextHeartbeatMS: v.NextHeartbeatMS,
	}
	if d := v.Drain; d != nil {
		node.Drain = &openapi.Drain{Reason: d.Reason, StartedAt: Time(d.StartedAt), Deadline: OptionalTime(d.Deadline), Planned: d.Planned}
	}
	return node
}

// Orders turns reply into the answer to a heartbeat. It uses the memory of reply's assignments again.
func Orders(reply *openapi.HeartbeatReply, orders *model.Orders, beat *model.Heartbeat) {
	*reply = openapi.HeartbeatReply{
		Assignments:     slices.Grow(reply.Assignments[:0], len(orders.Assignments)),
		Stop:            Convert(orders.Stop, func(s *model.Stop) openapi.Stop { return openapi.Stop(*s) }),
		Signals:         Convert(orders.Signals, func(s *model.SignalOrder) openapi.Signal { return openapi.Signal(*s) }),
		NextHeartbeatMS: orders.NextHeartbeatMS, Seq: beat.Seq,
	}
	for i := range orders.Assignments {
		reply.Assignments = append(reply.Assignments, assignment(&orders.Assignments[i], beat.NodeID))
	}
}

// Cluster converts the cluster's totals. apps counts the apps in each state.
func Cluster(v *model.ClusterView, apps map[model.AppState]int64, racks []string) openapi.Cluster {
	cluster := openapi.Cluster{
		Nodes: map[string]int64{}, Apps: map[string]int64{},
		Resources: resources(v.Resources), Available: resources(v.Available),
		Allocated: resources(v.Allocated), Reserved: resources(v.Reserved), Pending: resources(v.Pending),
		Containers:  openapi.ContainerTotals{Pending: v.ContainersPending, Active: v.ContainersActive, Reserved: v.ContainersReserved},
		Utilization: openapi.ClusterUtilization{CPU: v.CPU, Memory: v.Memory}, Racks: racks,
	}
	for _, state := range model.NodeStates {
		cluster.Nodes[string(state)] = v.Nodes[state]
	}
	for _, state := range model.AppStates {
		cluster.Apps[string(state)] = apps[state]
	}
	return cluster
}

// Queue converts a queue.
func Queue(v *model.QueueView) openapi.Queue {
	partitions := Convert(v.Shares, queueShare)
	home := &partitions[0]
	queue := openapi.Queue{
		Path: v.Path, Leaf: v.Leaf, State: openapi.QueueRunning, AutoCreated: v.AutoCreated,
		GuaranteedFraction: home.GuaranteedFraction, MaximumFraction: home.MaximumFraction,
		Guaranteed: home.Guaranteed, Maximum: home.Maximum,
		Allocated: resources(v.Allocated), Reserved: resources(v.Reserved), Pending: resources(v.Pending),
		AppsPending: v.AppsPending, AppsRunning: v.AppsRunning,
		Containers: openapi.ContainerTotals{Pending: v.ContainersPending, Active: v.ContainersActive, Reserved: v.ContainersReserved},
		Partitions: partitions, Users: Convert(v.Users, queueUser), Limits: openapi.QueueLimits(v.Limits),
	}
	if v.Stopped {
		queue.State = openapi.QueueStopped
	}
	return queue
}

func queueShare(v *model.ShareView) openapi.QueueShare {
	return openapi.QueueShare{
		Partition: v.Partition, GuaranteedFraction: v.GuaranteedFraction, MaximumFraction: v.MaximumFraction,
		Guaranteed: resources(v.Guaranteed), Maximum: resources(v.Maximum), Masters: resources(v.Masters),
		Allocated: resources(v.Allocated), Reserved: resources(v.Reserved), Pending: resources(v.Pending),
	}
}

func queueUser(v *model.UserView) openapi.QueueUser {
	user := openapi.QueueUser{
		Name: v.Name, Allocated: resources(v.Allocated), Pending: resources(v.Pending), Partitions: Convert(v.Shares, userShare),
		AppsPending: v.AppsPending, AppsRunning: v.AppsRunning,
	}
	if standing := v.FairShare; standing != nil {
		user.FairShare = &openapi.FairShare{Rank: standing.Rank, Weight: standing.Weight, RecentSeconds: resources(standing.RecentSeconds)}
	}
	return user
}

func userShare(v *model.UserShareView) openapi.UserShare {
	return openapi.UserShare{Partition: v.Partition, Allocated: resources(v.Allocated), Pending: resources(v.Pending)}
}

// Reservation converts a reservation.
func Reservation(v *model.ReservationView) openapi.Reservation {
	return openapi.Reservation{
		NodeID: v.NodeID, AppID: v.AppID, RequestID: v.RequestID, Resources: resources(v.Resources), CreatedAt: Time(v.CreatedAt),
	}
}

// ConfigVersion converts a version of the settings.
func ConfigVersion(v *model.SettingsVersion) openapi.ConfigVersion {
	return openapi.ConfigVersion{Version: v.Version, At: Time(v.At), Source: v.Source, Author: v.Author, Settings: v.Document}
}
