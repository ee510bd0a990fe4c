package scheduler

import "example.com/bobbin/scheduler/resource"

// byAdmission applies the limits on running apps and on what masters hold.
func (q *question) byAdmission() verdict {
	if q.heeds(runningAppsLimit) {
		for pq := q.leaf; pq != nil && pq.queue.limitsRunning; pq = pq.parent {
			if !pq.queue.mayRunMore(q.starting[appsOf{queue: pq.queue}]) {
				return verdict{finding: finding{cause: runningAppsLimit}, amount: pq.queue.appsRunning, limit: pq.queue.MaxRunningApps, queue: pq}
			}
		}
	}
	if v := q.byUserApps(); v.cause != none {
		return v
	}
	if q.heeds(masterLimit) {
		return q.byMasterLimit()
	}
	return verdict{}
}

// byUserApps applies max_running_apps_per_user.
func (q *question) byUserApps() verdict {
	if !q.heeds(userAppsLimit) || q.user == nil {
		return verdict{}
	}
	leaf, user := q.leaf.queue, q.user.name
	if leaf.userMayRunMore(user, q.starting[appsOf{leaf, user}]) {
		return verdict{}
	}
	return verdict{finding: finding{cause: userAppsLimit}, amount: leaf.userApps[user].running, limit: *leaf.limits.MaxRunningAppsPerUser, queue: q.leaf}
}

// byMasterLimit always admits a leaf's first master, however large it is.
func (q *question) byMasterLimit() verdict {
	leaf, masters := q.leaf, q.leaf.masters
	// What is kept for masters does not count against one that is among them.
	if !q.holder || q.horizon == afterPreemption && len(q.request.reservations) == 0 {
		masters.Add(&leaf.mastersKept, 1)
	}
	if masters == (resource.Vector{}) {
		return verdict{}
	}
	for i, amount := range q.size {
		leftOutOfGuarantee := leaf.guaranteed[i] == 0 && leaf.guaranteedShare > 0
		limit := leaf.guaranteed[i] * leaf.queue.MaxMasterPercent / 100
		if amount > 0 && !leftOutOfGuarantee && float64(masters[i]+amount) > limit+tolerance {
			return exceeding(masterLimit, leaf, i, amount, int64(limit))
		}
	}
	return verdict{}
}

// byUser lets a user who is below a limit take one more container or gang, even one that crosses it.
func (q *question) byUser(n *node) (v verdict) {
	u, used := q.user, q.userUsage(n)
	if !q.master && u.count[allocated] > 0 && used == u.masters {
		// A user who runs only masters must be able to start their work, or they would never end.
		return v
	}
	for i, amount := range q.size {
		if amount == 0 {
			continue
		}
		use := float64(used[i]) * (1 + tolerance)
		if limit := q.leaf.userCap(i); use >= limit && q.heeds(userCap) {
			return exceeding(userCap, q.leaf, i, used[i], int64(limit+tolerance))
		}
		if limit := u.share(i, q.size); use >= limit && q.heeds(userShare) && v.cause == none {
			v = exceeding(userShare, q.leaf, i, used[i], int64(limit+tolerance))
		}
	}
	return v
}

// userUsage is what counts against the user's limits. Reservations do not count against a request
// that holds one, nor does the reservation on n against a request that may be backfilled under it.
func (q *question) userUsage(n *node) resource.Vector {
	u := q.user
	if q.horizon == afterPreemption {
		return u.amount[allocated].Plus(u.amount[claimed])
	}
	if q.holder {
		return u.amount[allocated]
	}
	used := u.used()
	if q.runtimeMS > 0 && n != nil && n.reservation != nil && n.reservation.request.owner.user == u {
		used.Add(&n.reservation.request.size, -1)
	}
	return used
}

// byMaximum finds the lowest queue whose maximum has no room for all the members. It is given the
// reservation that they would be backfilled under, or nil.
func (q *question) byMaximum(runsUnder *reservation) verdict {
	size, members := q.size[:len(q.leaf.partition.names)], max(q.gangSize, 1)
	for pq := q.leaf; pq != nil; pq = pq.parent {
		for i, amount := range size {
			if amount *= members; amount == 0 {
				continue
			}
			if room := q.roomUnder(pq, runsUnder, i); amount > room {
				return exceeding(queueMaximum, pq, i, amount, room)
			}
		}
	}
	return verdict{}
}

// roomUnder is what a queue's maximum leaves of resource i for the request at the horizon.
func (q *question) roomUnder(pq *partitionQueue, runsUnder *reservation, i int) int64 {
	switch maximum := pq.maximum[i]; {
	case q.horizon == whenEmpty, q.horizon == afterPreemption && pq.parent == nil:
		return maximum
	case q.horizon == besideMasters:
		return maximum - pq.masters[i]
	case q.horizon == afterPreemption:
		room := maximum - pq.amount[allocated][i] - pq.amount[claimed][i]
		if pq != q.leaf {
			// Nothing is preempted in a leaf for that leaf's own sake.
			room += pq.leaving[i]
		}
		return room
	case q.holder:
		// Those that hold room would otherwise each wait for the others' reservations.
		return maximum - pq.amount[allocated][i]
	case q.exempt&roomReserved != 0:
		return pq.headroomOf(i) + pq.amount[reserved][i]
	case runsUnder != nil && runsUnder.request.app.queue.within(pq.queue):
		return pq.headroomForLaterWork(i) + runsUnder.keptUnder(pq)[i]
	default:
		return pq.headroomForLaterWork(i)
	}
}

// allRoomUnder is roomUnder for every resource, for a request that is not backfilled.
func (q *question) allRoomUnder(pq *partitionQueue) resource.Vector {
	return resource.Each(func(i int) int64 { return q.roomUnder(pq, nil, i) })
}
