package scheduler

import "slices"

// without removes an item, keeping the order of the rest. The newest is the quickest to remove.
func without[T comparable](items []T, item T) []T {
	for i, other := range slices.Backward(items) {
		if other == item {
			return slices.Delete(items, i, i+1)
		}
	}
	return items
}

// has reports whether a sorted list holds a name.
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

// appendInline is append for a list that is usually short. Until it outgrows inline, which is an array in
// its owner, it lies there and costs no allocation.
func appendInline[T any](inline, list []*T, item *T) []*T {
	if list == nil {
		list = inline[:0]
	}
	if list = append(list, item); cap(list) > len(inline) {
		clear(inline)
	}
	return list
}

// popFront takes the first item off a queue, and lets go of the queue's memory with its last.
func popFront[T any](queue *[]T) T {
	var zero T
	first := (*queue)[0]
	(*queue)[0], *queue = zero, (*queue)[1:]
	if len(*queue) == 0 {
		*queue = nil
	}
	return first
}

// reuse takes the spare item, or else makes one.
func reuse[T any](spare **T, create func() *T) *T {
	item := *spare
	if item == nil {
		return create()
	}
	*spare = nil
	return item
}

// swapOut removes the item at i by moving the last one into its place.
func swapOut[T any](list []*T, i int32) []*T {
	last := len(list) - 1
	list[i], list[last] = list[last], nil
	return list[:last]
}

// heapOrder gives the entry with a key its height in a treap. Multiplying by 2^64 ÷ φ and mixing
// spreads consecutive keys as a treap needs, without randomness.
func heapOrder(key int64) uint64 {
	order := uint64(key) * 0x9E3779B97F4A7C15
	order = (order ^ order>>29) * 0xBF58476D1CE4E5B9
	return order ^ order>>32
}
