package loadgen

import (
	"errors"
	"testing"
	"time"
)

func TestPercentilesSortAndAreInMilliseconds(t *testing.T) {
	if got := (latencies{3 * time.Second, time.Millisecond, 2 * time.Second}).percentile(50); got != 2000 {
		t.Errorf("the median is %v", got)
	}
}

func TestAStallDoesNotMoveTheTimetable(t *testing.T) {
	start, enough := time.Now().Add(-time.Hour), errors.New("enough")
	calls, want := 0, start
	err := every(t.Context(), start, time.Second, func(due time.Time) error {
		if !due.Equal(want) {
			t.Errorf("call %d was due at %v, want %v", calls, due, want)
		}
		if calls, want = calls+1, want.Add(time.Second); calls == 10 {
			return enough
		}
		return nil
	})
	if !errors.Is(err, enough) {
		t.Errorf("got %v", err)
	}
}
