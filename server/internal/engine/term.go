package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/bobbin/scheduler"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/pause"
	"example.com/bobbin/store"
)

// term is one load of the database and all that follows from it. A failure ends the term, which
// drops its memory, its uncommitted batches and its waiting callers at once.
type term struct {
	engine  *Engine
	ctx     context.Context
	end     context.CancelCauseFunc
	workers sync.WaitGroup

	// oneCommand lets one command at a time queue among the heartbeats for oneStep. oneStep lets one step
	// at a time compete with the committer for mu, so that a burst is committed while it is still being applied.
	oneCommand, oneStep sync.Mutex
	inFlight            struct{ heartbeats, commands, submissions atomic.Int64 }

	// mu guards the core and the fields below it.
	mu    sync.Mutex
	core  *scheduler.Scheduler
	clock clock
	// filling takes the events after takenSeq, and committing has those after committedSeq.
	filling, committing    *batch
	takenSeq, committedSeq int64
	waitingNodes           map[string]*waitingNode
	// nodesToWake holds the nodes whose next heartbeat must not be held.
	nodesToWake map[string]bool
	// timerDue is when the timer wakes by itself.
	timerDue model.Time

	wakeCommitter, wakeTimer signal
	watchers                 watchers
	submitting               KeyLocks
	settingsMu               sync.Mutex
	settings                 atomic.Pointer[VersionedSettings]
}

// signal wakes one goroutine, and never blocks the sender.
type signal chan struct{}

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// begin takes the lease, loads the database, and makes the new term the current one.
func (e *Engine) begin(life context.Context, atStart bool) (*term, error) {
	if err := e.db.Lead(life); err != nil {
		return nil, err
	}
	t := &term{
		engine: e, filling: newBatch(), waitingNodes: map[string]*waitingNode{}, nodesToWake: map[string]bool{},
		wakeCommitter: make(signal, 1), wakeTimer: make(signal, 1),
	}
	t.ctx, t.end = context.WithCancelCause(life)
	if e.db.LeaseInterval() > 0 {
		t.spawn(t.renewLease)
	} else {
		t.spawn(t.watchFiles)
	}
	if err := t.load(atStart); err != nil {
		if errors.Is(err, errTermEnded) {
			err = context.Cause(t.ctx)
		}
		t.end(err)
		t.workers.Wait()
		return nil, err
	}
	e.stats.follow(t)
	e.setStatus(&status{term: t})
	return t, nil
}

func (t *term) load(atStart bool) (err error) {
	defer t.survivePanic(&err)
	e := t.engine
	if !atStart {
		if err := e.db.Probe(t.ctx); err != nil {
			return err
		}
	}
	loaded, err := e.db.Load(t.ctx)
	if err != nil {
		return err
	}
	settings, err := storedSettings(loaded.Settings)
	if err != nil {
		return fmt.Errorf("database %s: settings version %d: %w", e.db.Name(), loaded.Settings.Version, err)
	}
	t.clock.start(&settings.Heartbeat)
	idPrefix := strings.ToLower(rand.Text()[:10])
	if t.core, err = scheduler.Load(t.clock.seen, idPrefix, settings.Settings, loaded.State); err != nil {
		return fmt.Errorf("database %s is damaged; restore a backup: %w", e.db.Name(), err)
	}
	t.takenSeq, t.committedSeq = loaded.State.Counters.Event, loaded.State.Counters.Event
	t.settings.Store(settings)
	t.spawn(t.commitBatches)
	if err := t.applyFile(loaded, atStart); err != nil {
		return err
	}
	e.hookMu.Lock()
	hooks := e.loadHooks
	e.hookMu.Unlock()
	for _, hook := range hooks {
		if err := hook(t.ctx); err != nil {
			return err
		}
	}
	t.spawn(t.keepTime)
	return nil
}

// spawn runs work until the term ends, and ends the term when work fails.
func (t *term) spawn(work func() error) {
	t.workers.Go(func() {
		defer t.survivePanic(new(error))
		t.end(work())
	})
}

// survivePanic, when deferred, turns a panic into the end of the term, since memory may be half changed.
func (t *term) survivePanic(err *error) {
	if cause := recover(); cause != nil {
		t.engine.log.Error("panic in the scheduler", "panic", cause, "stack", string(debug.Stack()))
		t.end(fmt.Errorf("panic: %v", cause))
		*err = errTermEnded
	}
}

func (t *term) renewLease() error {
	db := t.engine.db
	ticker := time.NewTicker(db.LeaseInterval())
	defer ticker.Stop()
	for t.sleep(ticker.C, nil) {
		if err := db.Renew(t.ctx); err != nil && !db.Leading() {
			return errors.Join(store.ErrDeposed, err)
		}
	}
	return nil
}

// watchFiles ends the term when a SQLite database loses a file, though nothing is being committed.
func (t *term) watchFiles() error {
	for pause.For(t.ctx, time.Second) {
		if err := t.engine.db.CheckFiles(t.ctx); err != nil {
			return err
		}
	}
	return nil
}

// sleep waits for either channel, and returns false once the term has ended.
func (t *term) sleep(due <-chan time.Time, wake signal) bool {
	select {
	case <-t.ctx.Done():
	case <-due:
	case <-wake:
	}
	return t.ctx.Err() == nil
}
