package scheduler

import (
	"math"

	"example.com/bobbin/scheduler/resource"
)

// weightScale makes weights whole, so that their sum does not drift.
const weightScale = 1e6

// A user is one user's standing in one leaf of one pool.
type user struct {
	name string
	leaf *share
	totals
	masters   resource.Vector
	weight    int64
	ready     int64
	tenancies int
	// lanes holds the user's lanes in each bucket, in order.
	lanes map[*bucket]*set[*lane]
}

func (leaf *share) user(name string) *user {
	u := leaf.users[name]
	if u == nil {
		u = &user{name: name, leaf: leaf, weight: weightScale, lanes: map[*bucket]*set[*lane]{}}
		if weight, ok := leaf.queue.UserWeights[name]; ok {
			u.weight = int64(math.Round(weight * weightScale))
		}
		if leaf.users == nil {
			leaf.users, leaf.tenancies = map[string]*user{}, map[*tenancy]struct{}{}
		}
		leaf.users[name] = u
	}
	return u
}

// addReady also keeps the leaf's sums over active users: those with nothing ready take no share.
func (u *user) addReady(n int64) {
	wasActive := u.ready > 0
	u.ready += n
	if active := u.ready > 0; active != wasActive {
		sign, used := int64(-1), u.used()
		if active {
			sign = 1
		}
		u.leaf.activeWeight += sign * u.weight
		u.leaf.activeUse.Add(&used, sign)
	}
}

// dividesAmongUsers reports whether a user can be over its share of the queue while others wait.
func (q *queue) dividesAmongUsers() bool {
	return q.MinUserLimitPercent < 100 || len(q.UserWeights) > 0
}

// hardCap is what user_limit_factor allows a user of resource i.
func (leaf *share) hardCap(i int) float64 {
	if leaf.queue.UserLimitFactor <= 0 || leaf.guaranteed[i] == 0 {
		return math.Inf(1)
	}
	return leaf.queue.UserLimitFactor * leaf.guaranteed[i]
}

// fairLimit is the user's share of resource i when it asks for size more.
func (u *user) fairLimit(i int, size *resource.Vector) float64 {
	leaf := u.leaf
	if !leaf.queue.dividesAmongUsers() {
		return math.Inf(1)
	}
	whole := max(leaf.guaranteed[i], float64(leaf.activeUse[i]+size[i]))
	part := leaf.queue.MinUserLimitPercent / 100 / weightScale
	if leaf.activeWeight > 0 {
		part = max(part, 1/float64(leaf.activeWeight))
	}
	return whole * part * float64(u.weight)
}

// A userStanding says which limit, if any, keeps a user from taking one more container.
type userStanding struct {
	overShare, capped bool
	resource          int
	used              int64
	limit             float64
}

// standing judges a user that uses the given amount. Below a limit it may take one more container,
// even one that crosses it.
func (u *user) standing(shape *shape, used *resource.Vector) (standing userStanding) {
	// It must be able to start the work of its masters, and the master of its work, or neither would end.
	if shape.awaited || !shape.master && u.count[allocated] > 0 && *used == u.masters {
		return standing
	}
	for i, amount := range shape.size {
		if amount == 0 {
			continue
		}
		use := float64(used[i]) * (1 + tolerance)
		if limit := u.leaf.hardCap(i); use >= limit {
			return userStanding{capped: true, resource: i, used: used[i], limit: limit}
		}
		if limit := u.fairLimit(i, shape.size); use >= limit && !standing.overShare {
			standing = userStanding{overShare: true, resource: i, used: used[i], limit: limit}
		}
	}
	return standing
}

// admits reports whether the offer is open to a user's requests of the given shape.
func (o *offer) admits(u *user, shape *shape) bool {
	if q := u.leaf.queue; q.UserLimitFactor <= 0 && !q.dividesAmongUsers() {
		return true
	}
	used := u.amount[allocated]
	if !shape.holder {
		used.Add(&u.amount[reserved], 1)
		if n := o.node; shape.runtimeMS > 0 && n != nil && n.reservation != nil && n.reservation.request.tenancy.user == u {
			// It may be backfilled, and the reservation that it would run under does not count.
			used.Add(&n.reservation.request.size, -1)
		}
	}
	standing := u.standing(shape, &used)
	o.passedUser = o.passedUser || standing.overShare
	return !standing.capped && (!standing.overShare || o.overLimit)
}
