package resource

import "math"

// Vector is an amount of each resource, at the positions that a Names gives.
type Vector [MaxKinds]int64

// Each returns the vector that has amountOf(i) of each resource i.
func Each(amountOf func(i int) int64) (v Vector) {
	for i := range v {
		v[i] = amountOf(i)
	}
	return v
}

// Plus returns v + w.
func (v Vector) Plus(w Vector) Vector {
	v.Add(&w, 1)
	return v
}

// Minus returns v − w.
func (v Vector) Minus(w Vector) Vector {
	v.Add(&w, -1)
	return v
}

// Times returns n × v.
func (v Vector) Times(n int64) Vector {
	for i := range v {
		v[i] *= n
	}
	return v
}

// Add adds n × w to v in place.
func (v *Vector) Add(w *Vector, n int64) {
	v[Memory] += w[Memory] * n
	v[Vcores] += w[Vcores] * n
	if w.hasDeclared() {
		for i := Vcores + 1; i < MaxKinds; i++ {
			v[i] += w[i] * n
		}
	}
}

// hasDeclared reports whether v has anything but memory and vcores, which few do.
func (v *Vector) hasDeclared() bool { return v[2]|v[3]|v[4]|v[5]|v[6]|v[7] != 0 }

// This stops compiling if MaxKinds changes, which hasDeclared would have to follow.
var _ [8]int64 = Vector{}

// Raise lifts each amount of v to at least that of w.
func (v *Vector) Raise(w *Vector) {
	for i := range v {
		v[i] = max(v[i], w[i])
	}
}

// Lower brings each amount of v down to at most that of w.
func (v *Vector) Lower(w *Vector) {
	for i := range v {
		v[i] = min(v[i], w[i])
	}
}

// Lacking returns the first resource of which v needs more than room has, or −1. Resources that v
// does not use are ignored, even where room is negative.
func (v *Vector) Lacking(room *Vector) int {
	for i := range v {
		if v[i] > room[i] && v[i] > 0 {
			return i
		}
	}
	return -1
}

// FitsIn reports whether room covers each resource that v uses.
func (v *Vector) FitsIn(room *Vector) bool {
	if v.hasDeclared() {
		return v.Lacking(room) < 0
	}
	return v[Memory] <= max(room[Memory], 0) && v[Vcores] <= max(room[Vcores], 0)
}

// CountIn returns how many times v, which must not be all zero, fits in room.
func (v *Vector) CountIn(room *Vector) int64 {
	count := int64(math.MaxInt64)
	for i := range v {
		if v[i] > 0 {
			count = min(count, room[i]/v[i])
		}
	}
	return max(count, 0)
}

// ShareOf returns v's dominant share of total, over the resources that total has.
func (v *Vector) ShareOf(total *Vector) float64 {
	share := 0.0
	for i := range v {
		if total[i] > 0 && v[i] > 0 {
			share = max(share, float64(v[i])/float64(total[i]))
		}
	}
	return share
}

// CanAdd reports whether v + n × w stays within MaxTotal. No operand may be negative.
func (v *Vector) CanAdd(w *Vector, n int64) bool {
	for i := range v {
		if w[i] > 0 && n > (MaxTotal-v[i])/w[i] {
			return false
		}
	}
	return true
}
