package scheduler

import (
	"slices"

	"github.com/tidwall/btree"
)

// maxFew is the most items that a set keeps in a slice. Up to there, moving items costs less than a tree's nodes do.
const maxFew = 256

// A set is an ordered set. What its order reads must not change while an item is in it.
//
// The index has many sets, and most hold a few items that join at the end and leave at the front. So a set
// is a sorted slice until it outgrows maxFew, and from then a B-tree until it is empty again.
type set[T comparable] struct {
	before func(a, b T) bool
	few    []T
	many   *btree.BTreeG[T]
}

func newSet[T comparable](before func(a, b T) bool) *set[T] { return &set[T]{before: before} }

// search returns the place in few of the first item that is not before the given one.
func (s *set[T]) search(item T) (i int, found bool) {
	low, high := 0, len(s.few)
	if high == 0 || s.before(s.few[high-1], item) {
		return high, false
	}
	for high--; low < high; {
		if middle := (low + high) / 2; s.before(s.few[middle], item) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, !s.before(item, s.few[low])
}

func (s *set[T]) Len() int {
	if s.many != nil {
		return s.many.Len()
	}
	return len(s.few)
}

func (s *set[T]) Min() (first T, found bool) {
	if len(s.few) > 0 {
		return s.few[0], true
	}
	return s.GetAt(0)
}

// GetAt returns the item that has i others before it.
func (s *set[T]) GetAt(i int) (item T, found bool) {
	if s.many != nil {
		return s.many.GetAt(i)
	}
	if i < len(s.few) {
		return s.few[i], true
	}
	return item, false
}

// Get returns the item that has the same place in the order as key.
func (s *set[T]) Get(key T) (item T, found bool) {
	if s.many != nil {
		return s.many.Get(key)
	}
	if i, found := s.search(key); found {
		return s.few[i], true
	}
	return item, false
}

// Set adds an item, or replaces the one that has the same place in the order.
func (s *set[T]) Set(item T) {
	if len(s.few) == maxFew {
		s.many = btree.NewBTreeGOptions(s.before, btree.Options{NoLocks: true})
		for _, each := range s.few {
			s.many.Load(each)
		}
		s.few = nil
	}
	if s.many != nil {
		s.many.Load(item)
	} else if i, found := s.search(item); found {
		s.few[i] = item
	} else {
		s.few = slices.Insert(s.few, i, item)
	}
}

// Delete removes and returns the item that has the same place in the order as key.
func (s *set[T]) Delete(key T) (item T, found bool) {
	if first, ok := s.Min(); !ok || first == key {
		return s.PopMin()
	}
	if s.many != nil {
		item, found = s.many.Delete(key)
		s.dropEmptyTree()
		return item, found
	}
	i, found := s.search(key)
	if found {
		item = s.few[i]
		s.few = slices.Delete(s.few, i, i+1)
	}
	return item, found
}

func (s *set[T]) PopMin() (first T, found bool) {
	var zero T
	switch {
	case s.many != nil:
		first, found = s.many.PopMin()
		s.dropEmptyTree()
		return first, found
	case len(s.few) == 0:
		return zero, false
	case len(s.few) > 2:
		first, s.few[0], s.few = s.few[0], zero, s.few[1:]
	default:
		// A set that is emptied and filled in turn keeps its memory.
		last := len(s.few) - 1
		first, s.few[0] = s.few[0], s.few[last]
		s.few[last], s.few = zero, s.few[:last]
	}
	return first, true
}

func (s *set[T]) dropEmptyTree() {
	if s.many.Len() == 0 {
		s.many = nil
	}
}

// Scan visits the items in order until visit returns false. No visit may change the set.
func (s *set[T]) Scan(visit func(T) bool) {
	if s.many != nil {
		s.many.Scan(visit)
	}
	for _, item := range s.few {
		if !visit(item) {
			return
		}
	}
}

// Ascend is Scan from the first item that is not before pivot.
func (s *set[T]) Ascend(pivot T, visit func(T) bool) {
	if s.many != nil {
		s.many.Ascend(pivot, visit)
	}
	i, _ := s.search(pivot)
	slices.Values(s.few[i:])(visit)
}

// Descend is Scan backward from the last item that is not after pivot.
func (s *set[T]) Descend(pivot T, visit func(T) bool) {
	if s.many != nil {
		s.many.Descend(pivot, visit)
	}
	i, found := s.search(pivot)
	if !found {
		i--
	}
	for i >= 0 && visit(s.few[i]) {
		i--
	}
}

// Items returns a copy, which stays whole while the set changes.
func (s *set[T]) Items() []T {
	if s.many != nil {
		return s.many.Items()
	}
	return slices.Clone(s.few)
}

// Copy is quick however large the set is, since a tree is copied only as it changes.
func (s *set[T]) Copy() *set[T] {
	copied := &set[T]{before: s.before, few: slices.Clone(s.few)}
	if s.many != nil {
		copied.many = s.many.Copy()
	}
	return copied
}

func (s *set[T]) Clear() { s.few, s.many = nil, nil }
