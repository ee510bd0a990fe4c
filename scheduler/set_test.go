package scheduler

import (
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/bobbin/scheduler/testkit"
)

func TestASetAgreesWithASortedListAsItGrowsAndEmpties(t *testing.T) {
	const span = 4 * maxFew
	random := rand.New(rand.NewPCG(1, 1))
	s, want, emptiedTrees := newSet(func(a, b int) bool { return a < b }), []int{}, 0
	for step := range 12 * span {
		item, growing, wasTree := random.IntN(span), step/span%2 == 0, s.many != nil
		at, present := slices.BinarySearch(want, item)
		_, found := s.Get(item)
		testkit.Equal(t, found, present)
		above, below := []int{}, []int{}
		s.Ascend(item, func(each int) bool { above = append(above, each); return len(above) < 3 })
		s.Descend(item, func(each int) bool { below = slices.Insert(below, 0, each); return len(below) < 3 })
		upTo, _ := slices.BinarySearch(want, item+1)
		testkit.Equal(t, [][]int{above, below}, [][]int{want[at:min(at+3, len(want))], want[max(upTo-3, 0):upTo]})

		copied, before := s.Copy(), slices.Clone(want)
		switch roll := random.IntN(10); {
		case growing && roll < 8 || roll == 0:
			if s.Set(item); !present {
				want = slices.Insert(want, at, item)
			}
		case roll == 9:
			deleted, found := s.Delete(item)
			testkit.Equal(t, found && deleted == item, present)
			want = slices.Delete(want, at, upTo)
		case len(want) > 0:
			first, _ := s.PopMin()
			testkit.Equal(t, first, want[0])
			want = want[1:]
		}
		if !slices.Equal(slices.Collect(s.Scan), want) || s.Len() != len(want) || !slices.Equal(copied.Items(), before) {
			t.Fatalf("after step %d the set is %v and its copy %v, want %v and %v", step, s.Items(), copied.Items(), want, before)
		}
		if wasTree && s.many == nil {
			emptiedTrees++
		}
	}
	testkit.Equal(t, emptiedTrees > 1, true)
}
