// Package engine is the scheduler's only caller. It applies commands one at a time, commits their
// changes in groups, and holds each reply until all that it reports is committed. It imports the
// scheduler, the store and the API's codes, and knows nothing of HTTP.
//
// Every refusal is a *model.Error, to be found with errors.As. After an Unavailable one it is
// unknown whether the call took effect.
package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"example.com/bobbin/openapi"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/pause"
	"example.com/bobbin/store"
)

// Engine runs one term after another: each loads the database, and lasts until a failure.
type Engine struct {
	db  *store.Store
	log *slog.Logger
	// file is applied by the first term, and then forgotten.
	file *SettingsFile

	status atomic.Pointer[status]
	limits limits
	stats  stats
	// longestStep is a time.Duration, and is written only under a term's mu.
	longestStep atomic.Int64

	hookMu      sync.Mutex
	loadHooks   []func(context.Context) error
	commitHooks []func(*model.Changes, time.Duration)

	closing  chan struct{}
	endWaits func()
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// status holds a term, or else why there is none.
type status struct {
	term    *term
	refusal error
	leader  string
	// replaced is closed when another status takes its place.
	replaced chan struct{}
}

func (e *Engine) setStatus(next *status) {
	next.replaced = make(chan struct{})
	if old := e.status.Swap(next); old != nil {
		close(old.replaced)
	}
}

// Options may all be left out.
type Options struct {
	Log  *slog.Logger
	File *SettingsFile
}

var (
	errStarting   = model.Errorf(model.Unavailable, "not_ready", "the server is starting")
	errClosed     = model.Errorf(model.Unavailable, "not_ready", "the server is shutting down")
	errRecovering = model.Errorf(model.Unavailable, "not_ready", "the server cannot use its database at the moment, and keeps trying; its log has the cause")
	errNotLeading = model.Errorf(model.Unavailable, openapi.CodeStandby, "this server has lost its lease on the database")
	errTermEnded  = model.Errorf(model.Unavailable, "commit_failed", "the call could not be committed, and may or may not have taken effect; it is safe to retry")
)

// Pauses between attempts to recover.
const (
	firstRetry = 50 * time.Millisecond
	lastRetry  = time.Second
)

// New returns an engine that refuses every call until Start. Close it before the store.
func New(db *store.Store, options Options) *Engine {
	e := &Engine{
		db: db, log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)), file: options.File,
		limits: defaultLimits, closing: make(chan struct{}), stop: func() {},
	}
	e.endWaits = sync.OnceFunc(func() { close(e.closing) })
	e.setStatus(&status{refusal: errStarting})
	return e
}

// OnLoad adds a hook that runs after each later load from the database: at the start, on a takeover
// and after a failed commit. It runs before calls are taken, so it reads the Store, not the engine.
func (e *Engine) OnLoad(hook func(context.Context) error) {
	e.hookMu.Lock()
	defer e.hookMu.Unlock()
	e.loadHooks = append(e.loadHooks, hook)
}

// OnCommit adds a hook that sees each commit of the core's changes, and how long it took. Replies
// wait for it, so it must be quick. It must copy what it keeps of them.
func (e *Engine) OnCommit(hook func(*model.Changes, time.Duration)) {
	e.hookMu.Lock()
	defer e.hookMu.Unlock()
	e.commitHooks = append(e.commitHooks, hook)
}

// Start loads the state and applies the settings file. On PostgreSQL it may return as a standby,
// which does both when it takes over. The engine outlives ctx.
func (e *Engine) Start(ctx context.Context) error {
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	e.stop = stop
	defer context.AfterFunc(ctx, stop)()
	t, err := e.begin(life, true)
	if err != nil && !e.standBy(err) {
		return err
	}
	e.running.Go(func() { e.supervise(life, t) })
	return nil
}

// supervise begins a new term whenever there is none.
func (e *Engine) supervise(life context.Context, t *term) {
	retry, lastFailure := firstRetry, ""
	for {
		if t != nil {
			<-t.ctx.Done()
			e.setStatus(&status{refusal: errRecovering})
			t.workers.Wait()
			e.stats.follow(nil)
			if life.Err() == nil {
				e.log.Error("dropping what is not committed, to load the database again", "cause", context.Cause(t.ctx))
			}
			retry, lastFailure = firstRetry, ""
		}
		if !pause.For(life, retry) {
			return
		}
		var err error
		switch t, err = e.begin(life, false); {
		case err == nil:
			e.log.Info("loaded the database, and taking calls")
		case e.standBy(err):
			retry = e.db.LeaseInterval()
		case life.Err() == nil:
			e.setStatus(&status{refusal: errRecovering})
			if retry = min(2*retry, lastRetry); err.Error() != lastFailure {
				lastFailure = err.Error()
				e.log.Error("the database is not usable; trying again", "cause", err)
			}
		}
	}
}

// standBy reports whether err says that another server leads, and if so refuses calls for that reason.
func (e *Engine) standBy(err error) bool {
	standby, ok := errors.AsType[*store.StandbyError](err)
	if !ok {
		return false
	}
	refusal := model.Errorf(model.Unavailable, openapi.CodeStandby, "this server is a standby: %s", standby)
	if e.status.Load().refusal.Error() != refusal.Error() {
		e.setStatus(&status{refusal: refusal, leader: standby.Leader})
		e.log.Info("standing by", "leader", standby.Leader)
	}
	return true
}

// EndWaits makes every long poll and waiting heartbeat return now, and later ones not wait.
func (e *Engine) EndWaits() { e.endWaits() }

// Closing is closed by EndWaits. A stream should end then.
func (e *Engine) Closing() <-chan struct{} { return e.closing }

// Close stops the engine. A call that is still waiting for its commit is refused as Unavailable.
func (e *Engine) Close() {
	e.EndWaits()
	e.stop()
	e.running.Wait()
	e.setStatus(&status{refusal: errClosed})
}

// Ready returns nil while the engine takes calls, and otherwise why it does not. It takes no lock.
func (e *Engine) Ready() error {
	_, err := e.current()
	return err
}

// Leader returns the URL of the leading server while this one is a standby, and otherwise "".
// changed is closed when that no longer holds.
func (e *Engine) Leader() (url string, changed <-chan struct{}) {
	s := e.status.Load()
	return s.leader, s.replaced
}

// Store is for the reads that need nothing from memory.
func (e *Engine) Store() *store.Store { return e.db }

func (e *Engine) current() (*term, error) {
	s := e.status.Load()
	switch {
	case s.term == nil:
		return nil, s.refusal
	case s.term.ctx.Err() != nil:
		return nil, errRecovering
	case !e.db.Leading():
		return nil, errNotLeading
	}
	return s.term, nil
}
