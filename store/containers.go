package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"

	"example.com/bobbin/scheduler/model"
)

// ContainerFilter selects containers. Empty fields select all.
type ContainerFilter struct {
	AppID string
	// NodeID selects only active containers.
	NodeID string
	State  model.ContainerState
}

const (
	activeContainers = "active_containers"
	endedContainers  = "ended_containers"
)

var allContainers = []string{activeContainers, endedContainers}

// Containers returns up to limit containers past the key after. An unknown app is NotFound.
func (s *Store) Containers(ctx context.Context, filter ContainerFilter, after int64, limit int) ([]model.ContainerView, error) {
	tables := allContainers
	if filter.NodeID != "" || filter.State.Active() {
		tables = []string{activeContainers}
	} else if filter.State != "" {
		tables = []string{endedContainers}
	}
	return Fetch(ctx, s, func(tx *Tx) ([]model.ContainerView, error) {
		var where conditions
		where.add(`key > ?`, after)
		where.match(`state = ?`, string(filter.State))
		where.match(`node_id = ?`, filter.NodeID)
		if filter.AppID != "" {
			key, err := appKey(tx, filter.AppID)
			if err != nil {
				return nil, err
			}
			where.add(`app_key = ?`, key)
		}
		return selectContainers(tx, tables, where, byKey, limit)
	})
}

// Container returns one container, or a NotFound refusal.
func (s *Store) Container(ctx context.Context, id string) (model.ContainerView, error) {
	return Fetch(ctx, s, func(tx *Tx) (model.ContainerView, error) {
		key, _ := model.KeyOf(id)
		var where conditions
		where.add(`key = ? AND id = ?`, key, id)
		found, err := selectContainers(tx, allContainers, where, byKey, 1)
		return only(found, err, "container", id)
	})
}

// ChangedContainers returns up to limit of an app's containers that have changed since the cursor
// after, in the order of their last change, and the cursor to go on from.
func (s *Store) ChangedContainers(ctx context.Context, appID, after string, limit int) (changed []model.ContainerView, next string, err error) {
	err = s.Read(ctx, func(tx *Tx) error {
		key, err := appKey(tx, appID)
		if err != nil {
			return err
		}
		seq, p, err := resolveCursor(tx, cmp.Or(after, "0"))
		if err != nil {
			return err
		}
		var where conditions
		where.add(`app_key = ? AND seq > ?`, key, seq)
		if changed, err = selectContainers(tx, allContainers, where, byChange, limit); err != nil {
			return err
		}
		if seq = p.counters.Event; len(changed) == limit {
			seq = changed[limit-1].Seq
		}
		next, err = cursorAt(tx, seq)
		return err
	})
	return changed, next, err
}

type containerOrder struct {
	column string
	value  func(*model.ContainerView) int64
}

var (
	byKey    = containerOrder{"key", func(c *model.ContainerView) int64 { return c.Key }}
	byChange = containerOrder{"seq", func(c *model.ContainerView) int64 { return c.Seq }}
)

// selectContainers merges the first rows of each table, and completes them from their requests.
func selectContainers(tx *Tx, tables []string, where conditions, order containerOrder, limit int) (views []model.ContainerView, err error) {
	scanner := containerScanner{}
	scan := func(rows *sql.Rows, view *model.ContainerView) error { return scanner.scan(rows, &view.Container) }
	where.add(`app_key NOT IN (SELECT key FROM pruned_apps)`)
	for _, table := range tables {
		query := `SELECT ` + containerColumns + ` FROM ` + table + ` WHERE ` + where.String() + ` ORDER BY ` + order.column + ` LIMIT ?`
		if views, err = appendRows(views, tx, scan, query, append(where.args, limit)...); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(views, func(a, b model.ContainerView) int { return cmp.Compare(order.value(&a), order.value(&b)) })
	views = views[:min(len(views), limit)]
	for part := range slices.Chunk(views, keysInQuery) {
		if err := completeContainers(tx, part); err != nil {
			return nil, err
		}
	}
	return views, nil
}

func completeContainers(tx *Tx, views []model.ContainerView) error {
	requests, apps := map[int64]model.Request{}, map[int64]model.App{}
	for i := range views {
		requests[views[i].RequestKey], apps[views[i].AppKey] = model.Request{}, model.App{}
	}
	found, err := selectRequests(tx, `key IN (`+placeholders(len(requests))+`)`, toArgs(slices.Collect(maps.Keys(requests)))...)
	if err != nil {
		return err
	}
	for _, r := range found {
		requests[r.Key] = r
	}
	query := `SELECT key, id, user_name FROM apps WHERE key IN (` + placeholders(len(apps)) + `)`
	err = tx.each(query, toArgs(slices.Collect(maps.Keys(apps))), func(rows *sql.Rows) error {
		var app model.App
		err := rows.Scan(&app.Key, &app.ID, &app.User)
		apps[app.Key] = app
		return err
	})
	if err != nil {
		return err
	}
	if len(found) < len(requests) {
		return damaged(errors.New("a container's request is missing"))
	}
	for i := range views {
		view := &views[i]
		request, app := requests[view.RequestKey], apps[view.AppKey]
		view.Spec, view.AppID, view.User = request.Spec, app.ID, app.User
		view.Count = request.WholeCount()
	}
	return nil
}
