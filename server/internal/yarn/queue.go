package yarn

import (
	"slices"
	"strings"

	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
)

var modes = map[string]string{config.ClaimCapacity: "percentage", config.ClaimWeight: "weight", config.ClaimGuaranteed: "absolute"}

func (b *branch) describe(parent, root *branch, largest Resource) *Queue {
	v := &b.view
	q := &Queue{
		State: "RUNNING", NumApplications: v.AppsPending + v.AppsRunning, NodeLabels: b.labels(), Queues: &Queues{},
		AllocatedContainers: v.ContainersActive, ReservedContainers: v.ContainersReserved, PendingContainers: v.ContainersPending,
	}
	q.QueueBasics = QueueBasics{
		QueueName: b.own.Name, QueuePath: v.Path, MaxParallelApps: javaLimit(b.own.MaxRunningApps), MaximumAllocation: largest,
		Mode: modes[b.own.Claim()], IsAbsoluteResource: b.own.Claim() == config.ClaimGuaranteed,
		QueueType: "parent", OrderingPolicyInfo: "utilization", CreationMethod: "static", AutoCreationEligibility: "off",
		QueueACLs: b.acls(b == root),
	}
	if b.own.AutoCreate != nil {
		q.AutoCreationEligibility = "flexible"
	}
	switch {
	case v.Stopped && q.NumApplications > 0:
		q.State = "DRAINING"
	case v.Stopped:
		q.State = "STOPPED"
	}
	for i := range v.Shares {
		share := &v.Shares[i]
		q.Capacities.ByPartition = append(q.Capacities.ByPartition, b.capacities(share, &parent.view.Shares[i], &root.view.Shares[i]))
		q.Resources.ByPartition = append(q.Resources.ByPartition, PartitionUsage{
			PartitionName: share.Partition, Used: resourceOf(share.Allocated), Reserved: resourceOf(share.Reserved),
			Pending: resourceOf(share.Pending), AMUsed: resourceOf(share.Masters),
		})
	}
	usual := &q.Capacities.ByPartition[0]
	q.Capacity, q.UsedCapacity, q.MaxCapacity = usual.Capacity, usual.UsedCapacity, usual.MaxCapacity
	q.AbsoluteCapacity, q.AbsoluteUsedCapacity, q.AbsoluteMaxCapacity = usual.AbsoluteCapacity, usual.AbsoluteUsedCapacity, usual.AbsoluteMaxCapacity
	q.Weight, q.NormalizedWeight = usual.Weight, usual.NormalizedWeight
	q.ResourcesUsed, q.MinEffectiveCapacity, q.MaxEffectiveCapacity = q.Resources.ByPartition[0].Used, usual.EffectiveMin, usual.EffectiveMax
	return q
}

// capacities counts reserved room as used, as both schedulers do.
func (b *branch) capacities(share, parent, whole *model.ShareView) PartitionCapacities {
	configured := b.own.ShareIn(share.Partition)
	used := combine(share.Allocated, 1, share.Reserved)
	c := PartitionCapacities{
		PartitionName: share.Partition, Weight: -1,
		Capacity: percent(share.GuaranteedFraction, parent.GuaranteedFraction), AbsoluteCapacity: percent(share.GuaranteedFraction, 1),
		MaxCapacity: percent(share.MaximumFraction, parent.MaximumFraction), AbsoluteMaxCapacity: percent(share.MaximumFraction, 1),
		UsedCapacity: dominantPercent(used, share.Guaranteed), AbsoluteUsedCapacity: dominantPercent(used, whole.Maximum),
		ConfiguredMin: resourceOf(configured.Guaranteed), ConfiguredMax: resourceOf(configured.Maximum),
		EffectiveMin: resourceOf(share.Guaranteed), EffectiveMax: resourceOf(share.Maximum),
	}
	if configured.Weight != nil {
		c.Weight, c.NormalizedWeight = *configured.Weight, c.Capacity/100
	}
	if b.view.Leaf {
		c.MaxAMLimitPercentage = b.own.MaxMasterPercent
	}
	return c
}

// labels lists the partitions that the queue may use, or "*" if none is closed to it.
func (b *branch) labels() []string {
	var open []string
	for _, share := range b.view.Shares[1:] {
		if share.MaximumFraction > 0 {
			open = append(open, share.Partition)
		}
	}
	if len(open) == len(b.view.Shares)-1 {
		return []string{"*"}
	}
	return open
}

func (b *branch) acls(isRoot bool) QueueACLs {
	text := func(acl *config.ACL) string {
		switch {
		case acl == nil:
			return " "
		case slices.Contains(acl.Users, "*"):
			return "*"
		}
		return strings.Join(acl.Users, ",") + " " + strings.Join(acl.Groups, ",")
	}
	submit := text(b.own.SubmitACL)
	if isRoot && b.own.SubmitACL == nil {
		submit = "*"
	}
	return QueueACLs{[]QueueACL{{"ADMINISTER_QUEUE", text(b.own.AdminACL)}, {"SUBMIT_APP", submit}}}
}

func (b *branch) describeLeaf(preempting bool) {
	q, v, own := b.reply, &b.view, &b.own
	q.Type, q.QueueType, q.OrderingPolicyInfo, q.Queues = "capacitySchedulerLeafQueueInfo", "leaf", own.Ordering, nil
	if q.IsAutoCreatedLeafQueue = &v.AutoCreated; v.AutoCreated {
		q.CreationMethod = "dynamicFlexible"
	}
	q.NumActiveApplications, q.NumPendingApplications, q.NumContainers = &v.AppsRunning, &v.AppsPending, &v.ContainersActive
	q.MaxApplications = new(javaLimit(own.AppLimit()))
	q.MaxApplicationsPerUser = q.MaxApplications
	q.UserLimit, q.UserLimitFactor = &own.MinUserLimitPercent, &own.UserLimitFactor
	q.ConfiguredMaxAMResourceLimit = new(own.MaxMasterPercent / 100)
	q.AMResourceLimit = new(resourceOf(combine(nil, own.MaxMasterPercent/100, v.Shares[0].Guaranteed)))
	q.UserAMResourceLimit, q.UsedAMResource = q.AMResourceLimit, &q.Resources.ByPartition[0].AMUsed
	q.PreemptionDisabled, q.IntraQueuePreemptionDisabled = new(!preempting || !*own.Preemptable), new(true)
	q.DefaultPriority = new(int64)
	q.MaxApplicationLifetime = new(int64(-1))
	if ms := *own.MaxAppLifetimeMS; ms > 0 {
		q.MaxApplicationLifetime = new((ms + 999) / 1000)
	}
	q.DefaultApplicationLifetime = q.MaxApplicationLifetime
	q.Users = &Users{}
	for _, user := range v.Users {
		q.Users.User = append(q.Users.User, User{user.Name, resourceOf(user.Allocated), user.AppsRunning, user.AppsPending})
	}
}
