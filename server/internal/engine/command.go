package engine

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"example.com/bobbin/scheduler"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/store"
)

// limits bound what may wait. Heartbeats are let in further than other calls, so that a flood of
// those loses no node.
type limits struct {
	// Calls past these numbers in flight are refused.
	heartbeats, commands, submissions int64
	// A call waits while the filling batch has this many rows.
	heartbeatRows, commandRows int64
}

var defaultLimits = limits{heartbeats: 65_536, commands: 4096, submissions: 1024, heartbeatRows: 16_384, commandRows: 4096}

// admit counts a call in flight. Unless it refuses, the caller takes 1 off count when it is done.
func admit(count *atomic.Int64, limit int64, what string) error {
	if count.Add(1) <= limit {
		return nil
	}
	count.Add(-1)
	return model.Errorf(model.Overloaded, "overloaded", "the server already has %d %s waiting; try again shortly", limit, what)
}

// command is one step on the core. It must not block. Only this package writes commands, so that no
// handler can hold the core, or end a term by a panic of its own.
type command func(s *scheduler.Scheduler, now model.Time) error

// do runs command alone on the core, and returns its error once all that it could have seen is
// committed. Once command has run, do no longer heeds ctx.
func (e *Engine) do(ctx context.Context, command command) error {
	t, err := e.current()
	if err != nil {
		return err
	}
	return t.do(ctx, command)
}

// get is do for a command with a result.
func get[T any](ctx context.Context, e *Engine, command func(s *scheduler.Scheduler, now model.Time) (T, error)) (result T, err error) {
	err = e.do(ctx, func(s *scheduler.Scheduler, now model.Time) (err error) {
		result, err = command(s, now)
		return err
	})
	return result, err
}

// Write runs write in the next group commit, after earlier writes. If it returns an error, its own
// statements alone are undone and the error is returned. It must not call the engine.
func (e *Engine) Write(ctx context.Context, write func(*store.Tx) error) error {
	return e.doAndWrite(ctx, func(*scheduler.Scheduler, model.Time) error { return nil }, write)
}

// doAndWrite is do and, unless command refuses, Write in the commit that holds command's changes.
func (e *Engine) doAndWrite(ctx context.Context, command command, write func(*store.Tx) error) error {
	t, err := e.current()
	if err != nil {
		return err
	}
	part := &store.Write{Run: write}
	var rides *batch
	err = t.do(ctx, func(s *scheduler.Scheduler, now model.Time) error {
		if err := command(s, now); err != nil {
			return err
		}
		rides = t.filling
		rides.writes = append(rides.writes, part)
		rides.extraRows++
		t.wakeCommitter.send()
		return nil
	})
	if err == nil {
		err = t.await(rides)
	}
	if err != nil {
		return err
	}
	return part.Err
}

func (t *term) do(ctx context.Context, command command) error {
	if err := admit(&t.inFlight.commands, t.engine.limits.commands, "calls"); err != nil {
		return err
	}
	defer t.inFlight.commands.Add(-1)
	seen, err := t.apply(ctx, command)
	return cmp.Or(t.await(seen), err)
}

// apply runs command, and returns the batch that must commit before its outcome is told.
func (t *term) apply(ctx context.Context, command command) (seen *batch, refusal error) {
	t.oneCommand.Lock()
	defer t.oneCommand.Unlock()
	if err := t.step(ctx, t.engine.limits.commandRows, func(now model.Time) {
		refusal = command(t.core, now)
		seen = t.batchOf(t.core.Seq())
	}); err != nil {
		return nil, err
	}
	return seen, refusal
}

// step is the one way to the core. It waits until the filling batch has fewer than rows, runs act,
// and sets off what follows from it.
func (t *term) step(ctx context.Context, rows int64, act func(now model.Time)) error {
	for {
		if err := ctx.Err(); err != nil {
			return errors.Join(model.Errorf(model.Unavailable, "canceled", "the call was abandoned before its turn"), err)
		}
		full, err := t.tryStep(rows, act)
		if full == nil {
			return err
		}
		select {
		case <-full.taken:
		case <-t.ctx.Done():
		case <-ctx.Done():
		}
	}
}

func (t *term) tryStep(rows int64, act func(now model.Time)) (full *batch, err error) {
	t.oneStep.Lock()
	defer t.oneStep.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.survivePanic(&err)
	if t.ctx.Err() != nil || !t.engine.db.Leading() {
		return nil, errTermEnded
	}
	if t.core.Seq()-t.takenSeq+t.filling.extraRows >= rows {
		t.wakeCommitter.send()
		return t.filling, nil
	}
	defer t.engine.noteStep(time.Now())
	now, paused := t.clock.read()
	if paused {
		t.core.Unpause(now)
	}
	act(now)
	more := t.core.Schedule(now)
	t.answerWokenNodes()
	if t.core.Seq() > t.takenSeq {
		t.wakeCommitter.send()
	}
	if deadline := t.core.NextDeadline(); more || deadline != 0 && deadline < t.timerDue {
		t.wakeTimer.send()
	}
	return nil, nil
}
