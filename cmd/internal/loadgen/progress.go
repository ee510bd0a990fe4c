package loadgen

import (
	"fmt"
	"time"

	"github.com/schollz/progressbar/v3"
)

// step announces work, and shows how far it has come until the returned function is called.
func (b *bench) step(fraction func() float64, format string, args ...any) (done func()) {
	fmt.Fprintf(b.Progress, format+"\n", args...)
	if !b.Terminal {
		return func() {}
	}
	const steps = 1000
	bar := progressbar.NewOptions(steps, progressbar.OptionSetWriter(b.Progress), progressbar.OptionSetWidth(24))
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for tick := time.Tick(250 * time.Millisecond); ; {
			select {
			case <-tick:
				_ = bar.Set(min(int(fraction()*steps), steps-1))
			case <-stop:
				_ = bar.Clear()
				return
			}
		}
	}()
	return func() {
		close(stop)
		<-stopped
	}
}

// elapsing returns the fraction of length that has passed since the call.
func elapsing(length time.Duration) func() float64 {
	start := time.Now()
	return func() float64 { return float64(time.Since(start)) / float64(length) }
}
