package model

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// IndexLimit is above every index: a request's first_index and its count are each at most MaxCount.
const IndexLimit = 2 * MaxCount

// spareRanges is how many more ranges than it had a set is expected to have once others have cut it.
const spareRanges = 1024

// IndexRange is the indexes from From up to, but not including, To.
type IndexRange struct{ From, To int64 }

// IndexSet is a set of indexes, written as in "3,10-12". It is never written to. Its zero value is empty.
type IndexSet struct {
	// ranges are sorted, and have gaps between them.
	ranges []countedRange
}

type countedRange struct {
	IndexRange
	// before is how many indexes the earlier ranges hold.
	before int64
}

// NewIndexSet returns the union of ranges, which may overlap and come in any order.
func NewIndexSet(ranges ...IndexRange) IndexSet {
	byStart := func(a, b IndexRange) int { return cmp.Compare(a.From, b.From) }
	if !slices.IsSortedFunc(ranges, byStart) {
		ranges = slices.Clone(ranges)
		slices.SortFunc(ranges, byStart)
	}
	s := withRoomFor(len(ranges))
	for _, next := range ranges {
		s.add(next)
	}
	return s.orZero()
}

func withRoomFor(ranges int) IndexSet {
	return IndexSet{make([]countedRange, 0, ranges)}
}

// add takes a range that starts no lower than any before it, while the set is being built.
func (s *IndexSet) add(next IndexRange) {
	switch last := len(s.ranges) - 1; {
	case next.From >= next.To:
	case last < 0:
		s.ranges = append(s.ranges, countedRange{next, 0})
	case next.From > s.ranges[last].To:
		earlier := s.ranges[last]
		s.ranges = append(s.ranges, countedRange{next, earlier.before + earlier.To - earlier.From})
	default:
		s.ranges[last].To = max(s.ranges[last].To, next.To)
	}
}

func (s IndexSet) orZero() IndexSet {
	if s.IsZero() {
		return IndexSet{}
	}
	return s
}

// ParseIndexSet reads numbers and inclusive ranges with commas between them. Empty text is the empty set.
func ParseIndexSet(text string) (IndexSet, error) {
	if text == "" {
		return IndexSet{}, nil
	}
	ranges := make([]IndexRange, 0, strings.Count(text, ",")+1)
	for item := range strings.SplitSeq(text, ",") {
		low, high, isRange := strings.Cut(item, "-")
		if !isRange {
			high = low
		}
		from, lowErr := strconv.ParseUint(strings.TrimSpace(low), 10, 63)
		last, highErr := strconv.ParseUint(strings.TrimSpace(high), 10, 63)
		switch {
		case lowErr != nil || highErr != nil:
			return IndexSet{}, fmt.Errorf("%.40q is not an index or a range of them; write them as in 3,10-12", item)
		case last < from:
			return IndexSet{}, fmt.Errorf("the range %d-%d ends before it begins", from, last)
		case last >= IndexLimit:
			return IndexSet{}, fmt.Errorf("no request has the index %d", last)
		}
		ranges = append(ranges, IndexRange{int64(from), int64(last) + 1})
	}
	return NewIndexSet(ranges...), nil
}

func (s IndexSet) String() string {
	var text []byte
	for i, r := range s.ranges {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, r.From, 10)
		if r.To > r.From+1 {
			text = strconv.AppendInt(append(text, '-'), r.To-1, 10)
		}
	}
	return string(text)
}

// MarshalText is String.
func (s IndexSet) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText is ParseIndexSet.
func (s *IndexSet) UnmarshalText(text []byte) (err error) {
	*s, err = ParseIndexSet(string(text))
	return err
}

// IsZero reports whether the set is empty.
func (s IndexSet) IsZero() bool { return len(s.ranges) == 0 }

// Ranges returns the set as the fewest ranges, in order.
func (s IndexSet) Ranges() []IndexRange {
	ranges := make([]IndexRange, len(s.ranges))
	for i, r := range s.ranges {
		ranges[i] = r.IndexRange
	}
	return ranges
}

// Equal reports whether both sets hold the same indexes.
func (s IndexSet) Equal(other IndexSet) bool { return slices.Equal(s.ranges, other.ranges) }

// search returns the place of the first range that ends after index.
func (s IndexSet) search(index int64) int {
	return sort.Search(len(s.ranges), func(i int) bool { return s.ranges[i].To > index })
}

// Next returns the lowest member that is not below index, or IndexLimit if there is none.
func (s IndexSet) Next(index int64) int64 {
	if i := s.search(index); i < len(s.ranges) {
		return max(index, s.ranges[i].From)
	}
	return IndexLimit
}

// Has reports whether index is a member.
func (s IndexSet) Has(index int64) bool { return s.CountIn(IndexRange{index, index + 1}) > 0 }

// Count is the number of members.
func (s IndexSet) Count() int64 { return s.countBelow(IndexLimit) }

// CountIn is the number of members within a range.
func (s IndexSet) CountIn(r IndexRange) int64 {
	if len(s.ranges) == 1 {
		// Nearly every request has such a set, and counts in it at each placement.
		return max(min(r.To, s.ranges[0].To)-max(r.From, s.ranges[0].From), 0)
	}
	return max(s.countBelow(r.To)-s.countBelow(r.From), 0)
}

func (s IndexSet) countBelow(index int64) int64 {
	if s.IsZero() {
		return 0
	}
	i := min(s.search(index), len(s.ranges)-1)
	r := s.ranges[i]
	return r.before + min(max(index, r.From), r.To) - r.From
}

// Union returns the members of either set.
func (s IndexSet) Union(other IndexSet) IndexSet {
	return NewIndexSet(append(s.Ranges(), other.Ranges()...)...)
}

// Intersect returns the members of both sets. It takes a step for each range of s and of the result.
func (s IndexSet) Intersect(other IndexSet) IndexSet {
	shared := withRoomFor(len(s.ranges) + min(len(other.ranges), spareRanges))
	for _, r := range s.ranges {
		for i := other.search(r.From); i < len(other.ranges) && other.ranges[i].From < r.To; i++ {
			shared.add(IndexRange{max(r.From, other.ranges[i].From), min(r.To, other.ranges[i].To)})
		}
	}
	return shared.orZero()
}

// Without returns the members that other lacks.
func (s IndexSet) Without(other IndexSet) IndexSet {
	gaps := withRoomFor(len(other.ranges) + 1)
	var from int64
	for _, r := range other.ranges {
		gaps.add(IndexRange{from, r.From})
		from = r.To
	}
	gaps.add(IndexRange{from, IndexLimit})
	return s.Intersect(gaps)
}
