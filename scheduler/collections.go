package scheduler

import (
	"slices"

	"github.com/tidwall/btree"
)

// set is an ordered set. What its order reads must not change while an item is in it.
type set[T any] = btree.BTreeG[T]

func newSet[T any](before func(a, b T) bool) *set[T] {
	return btree.NewBTreeGOptions(before, btree.Options{NoLocks: true})
}

// remove deletes an item that is usually the first, which takes no comparisons.
func remove[T comparable](from *set[T], item T) {
	if first, _ := from.Min(); first == item {
		from.PopMin()
	} else {
		from.Delete(item)
	}
}

// without removes an item, keeping the order of the rest. The newest is the quickest to remove.
func without[T comparable](items []T, item T) []T {
	for i, other := range slices.Backward(items) {
		if other == item {
			return slices.Delete(items, i, i+1)
		}
	}
	return items
}

// sortedSet returns names sorted and without repeats, for has.
func has(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

// mark puts item on a list, unless its flag says that it is there.
func mark[T any](list *[]T, listed *bool, item T) {
	if !*listed {
		*listed = true
		*list = append(*list, item)
	}
}

// drain visits and empties a list, keeping its capacity.
func drain[T any](list *[]T, visit func(T)) {
	for _, item := range *list {
		visit(item)
	}
	clear(*list)
	*list = (*list)[:0]
}
