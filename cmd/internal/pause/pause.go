// Package pause is a sleep that a context cuts short. It imports nothing from Bobbin.
package pause

import (
	"context"
	"time"
)

// For returns false if ctx has ended.
func For(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err() == nil
}
