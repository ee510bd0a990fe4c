package server

import (
	"testing"
	"time"
)

func TestOnlyLargePagesBesideHeartbeatsAreHeldBack(t *testing.T) {
	for _, c := range []struct {
		bytes, heartbeats int64
		want              time.Duration
	}{
		{1 << 10, 5000, 0},
		{1 << 20, 0, 0},
		{1 << 20, 40, 80 * time.Millisecond},
		{1 << 20, 1 << 30, maxPagePause},
	} {
		if got := pagePause(c.bytes, c.heartbeats); got != c.want {
			t.Errorf("%d bytes beside %d heartbeats wait %v, want %v", c.bytes, c.heartbeats, got, c.want)
		}
	}
}
