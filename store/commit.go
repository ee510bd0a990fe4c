package store

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
)

// Batch is what one transaction writes.
type Batch struct {
	// Changes follows on from the last that was committed or loaded. It is nil if there are none.
	Changes *model.Changes
	Writes  []*Write
	// Retention is how much history to keep, as of Now. Nil prunes nothing.
	Retention *config.Retention
	Now       model.Time
}

// Write is another package's part of a Batch.
type Write struct {
	Run func(*Tx) error
	// Err is set when Run fails. Its own statements are then undone, and the batch goes on.
	Err error
}

// justAssigned holds what is the same for every new container whose column details is NULL.
var justAssigned = map[string]string{
	"state": "'assigned'", "stop_as": "''", "exit_code": "NULL", "reason": "''", "diagnostics": "''", "started_at": "0", "finished_at": "0", "details": "NULL",
}

var (
	upsertNodes        = insertInto("nodes", nodeColumns).orUpdate("key", nodeChanges)
	updateNodeSeqs     = bulk{head: "UPDATE nodes SET seq = given.column2 FROM (VALUES ", tail: ") AS given WHERE key = given.column1", width: 2, row: "CAST(? AS BIGINT), CAST(? AS BIGINT)"}
	upsertApps         = insertInto("apps", appColumns+", search_text").orUpdate("key", appChanges)
	insertActive       = insertInto("active_containers", containerColumns)
	upsertActive       = insertActive.orUpdate("key", containerChanges)
	insertAssigned     = insertActive.withConstants(justAssigned)
	insertEnded        = insertInto("ended_containers", "ordinal, "+containerColumns)
	upsertReservations = insertInto("reservations", reservationColumns).orUpdate("node_key", "request_key, created_at")
	insertEvents       = insertInto("events", eventColumns)
)

// Commit writes a batch whole or not at all, and prunes a little. It reports whether more is due
// for pruning. After an error it is unknown whether the batch was committed: Load again.
func (s *Store) Commit(ctx context.Context, batch Batch) (backlog bool, err error) {
	var p progress
	err = s.fenced(ctx, func(tx *Tx) error {
		if s.writer.progress == nil {
			return errors.New("a commit needs a load first")
		}
		p, s.writer.progress = *s.writer.progress, nil
		before := p
		c := commit{Changes: cmp.Or(batch.Changes, &model.Changes{Counters: p.counters}), progress: &p}
		if err := firstError(tx, c.writeCluster, c.writeApps, c.writeRequests, c.writeRetries, c.writeSweeps, c.writeContainers, c.writeUserHistories, c.writeHistory); err != nil {
			return err
		}
		for _, write := range batch.Writes {
			if err := s.isolate(tx, write); err != nil {
				return err
			}
		}
		if batch.Retention != nil {
			if backlog, err = c.prune(tx, *batch.Retention, batch.Now); err != nil {
				return err
			}
		}
		if p == before {
			return nil
		}
		return p.write(tx)
	})
	if err != nil {
		return false, s.named(err)
	}
	s.writer.mu.Lock()
	defer s.writer.mu.Unlock()
	s.writer.progress = &p
	return backlog, nil
}

func (s *Store) isolate(tx *Tx, w *Write) error {
	if err := tx.script(`SAVEPOINT write`); err != nil {
		return err
	}
	if w.Err = s.failures.asRefusal(tx.ctx, w.Run(tx)); w.Err != nil {
		if err := tx.script(`ROLLBACK TO write`); err != nil {
			return errors.Join(w.Err, err)
		}
	}
	return tx.script(`RELEASE write`)
}

// commit writes one Changes.
type commit struct {
	*model.Changes
	*progress
}

func (c commit) writeCluster(tx *Tx) error {
	if err := runBulk(tx, insertInto("settings_versions", settingsColumns), c.Settings, appendSettings); err != nil {
		return err
	}
	// A queue may have been removed and made again since the last commit.
	if err := runBulk(tx, deleteFrom("queues", "path"), slices.Concat(c.RemovedQueues, c.CreatedQueues), appendOne); err != nil {
		return err
	}
	if err := runBulk(tx, insertInto("queues", "path"), c.CreatedQueues, appendOne); err != nil {
		return err
	}
	if err := runBulk(tx, deleteFrom("nodes", "key"), c.DeletedNodes, appendOne); err != nil {
		return err
	}
	if err := runBulk(tx, upsertNodes, c.Nodes, appendNode); err != nil {
		return err
	}
	if err := runBulk(tx, updateNodeSeqs, c.NodeSeqs, func(values []any, n *model.NodeSeq) []any { return append(values, n.Key, n.Seq) }); err != nil {
		return err
	}
	if err := runBulk(tx, deleteFrom("reservations", "node_key"), c.ClearedReservations, appendOne); err != nil {
		return err
	}
	return runBulk(tx, upsertReservations, c.Reservations, appendReservation)
}

func (c commit) writeApps(tx *Tx) error {
	if err := runBulk(tx, upsertApps, c.Apps, appendApp); err != nil {
		return err
	}
	for _, key := range c.RetiredApps {
		c.retiredApps++
		if _, err := tx.Exec(`UPDATE apps SET retired = ? WHERE key = ?`, c.retiredApps, key); err != nil {
			return err
		}
	}
	return runBulk(tx, deleteFrom("launches", "app_key"), c.RetiredApps, appendOne)
}

func (c commit) writeContainers(tx *Tx) error {
	var assigned, changed, ended []*model.Container
	var moved []int64
	for i := range c.Containers {
		container := &c.Containers[i]
		switch stored, active := container.Key <= c.counters.Container, container.State.Active(); {
		case !stored && container.State == model.ContainerAssigned && detailsOf(container) == nil:
			assigned = append(assigned, container)
		case active:
			changed = append(changed, container)
		case stored:
			moved = append(moved, container.Key)
			fallthrough
		default:
			ended = append(ended, container)
		}
	}
	appendActive := func(values []any, container **model.Container) []any { return appendContainer(values, *container) }
	if err := runBulk(tx, insertAssigned, assigned, appendActive); err != nil {
		return err
	}
	if err := runBulk(tx, upsertActive, changed, appendActive); err != nil {
		return err
	}
	if err := runBulk(tx, deleteFrom("active_containers", "key"), moved, appendOne); err != nil {
		return err
	}
	slices.SortFunc(ended, func(a, b *model.Container) int { return cmp.Compare(a.Seq, b.Seq) })
	return runBulk(tx, insertEnded, ended, func(values []any, container **model.Container) []any {
		c.endedContainers++
		return appendContainer(append(values, c.endedContainers), *container)
	})
}

// writeHistory comes last, since it moves the counters by which the other steps tell new rows from old.
func (c commit) writeHistory(tx *Tx) error {
	c.counters = c.Counters
	if c.newHistory != "" && len(c.Events) > 0 {
		if _, err := tx.Exec(`INSERT INTO histories (first_seq, id) VALUES (?, ?)`, c.Events[0].Seq, c.newHistory); err != nil {
			return err
		}
		c.newHistory = ""
	}
	if err := runBulk(tx, addUsage, sumUsage(c.Usage), appendUsage); err != nil {
		return err
	}
	return c.writeEvents(tx)
}
