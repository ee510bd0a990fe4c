package store

import (
	"database/sql"

	"example.com/bobbin/scheduler/model"
)

// RoutedApp is an app that a router has sent to sub-clusters. Spec and Progress are the router's JSON.
type RoutedApp struct {
	Key                      int64
	ID, User, State, Home    string
	IdempotencyKey, BodyHash string
	SubmittedAt, RetiredAt   model.Time
	Spec, Progress           string
}

const routedAppColumns = `app_key, id, user_name, state, home, idempotency_key, body_hash, submitted_at, retired_at, spec, progress`

// SaveRoutedApps adds apps, or stores what can change in them. An empty Spec leaves the stored one.
func (tx *Tx) SaveRoutedApps(apps []RoutedApp) error {
	save := insertInto("federation_apps", routedAppColumns).orUpdate("app_key", "state, home, body_hash, retired_at, progress")
	save.tail += `, spec = COALESCE(NULLIF(excluded.spec, ''), federation_apps.spec)`
	return runBulk(tx, save, apps, func(values []any, a *RoutedApp) []any {
		return append(values, a.Key, a.ID, a.User, a.State, a.Home, a.IdempotencyKey, a.BodyHash,
			int64(a.SubmittedAt), int64(a.RetiredAt), a.Spec, a.Progress)
	})
}

// DeleteRoutedApps removes apps by key.
func (tx *Tx) DeleteRoutedApps(keys []int64) error {
	return runBulk(tx, deleteFrom("federation_apps", "app_key"), keys, appendOne)
}

// PruneRoutedApps removes up to limit of the retired apps beyond the newest keep, and returns how
// many. It spares those with an idempotency key that were submitted after keysSince.
func (tx *Tx) PruneRoutedApps(keep int64, keysSince model.Time, limit int64) (int64, error) {
	return tx.Exec(`DELETE FROM federation_apps WHERE app_key IN (
		SELECT app_key FROM federation_apps
		WHERE retired_at > 0 AND (idempotency_key = '' OR submitted_at <= ?) AND (retired_at, app_key) <= (
			SELECT retired_at, app_key FROM federation_apps WHERE retired_at > 0
			ORDER BY retired_at DESC, app_key DESC LIMIT 1 OFFSET ?)
		LIMIT ?)`, int64(keysSince), keep, limit)
}

// LastRoutedAppKey returns the highest key in use, or 0.
func (tx *Tx) LastRoutedAppKey() (key int64, err error) {
	err = tx.QueryRow(`SELECT COALESCE(MAX(app_key), 0) FROM federation_apps`).Scan(&key)
	return key, err
}

// LiveRoutedApps lists the apps that are not retired.
func (tx *Tx) LiveRoutedApps() ([]RoutedApp, error) { return tx.routedApps(`retired_at = 0`) }

// RoutedApps lists up to limit apps with a key above after. No states, or an empty user, selects all.
func (tx *Tx) RoutedApps(states []model.AppState, user string, after int64, limit int) ([]RoutedApp, error) {
	var where conditions
	where.add(`app_key > ?`, after)
	where.match(`user_name = ?`, user)
	where.oneOf(`state`, toArgs(states))
	return tx.routedApps(where.String()+` ORDER BY app_key LIMIT ?`, append(where.args, limit)...)
}

// RoutedApp returns the app with a key, or nil.
func (tx *Tx) RoutedApp(key int64) (*RoutedApp, error) {
	return onlyRow(tx.routedApps(`app_key = ?`, key))
}

// RoutedAppByIdempotencyKey returns the app that user submitted with key after since, or nil. An app
// whose BodyHash is empty has given up its key.
func (tx *Tx) RoutedAppByIdempotencyKey(user, key string, since model.Time) (*RoutedApp, error) {
	return onlyRow(tx.routedApps(`idempotency_key <> '' AND idempotency_key = ? AND user_name = ? AND submitted_at > ? AND body_hash <> ''`,
		key, user, int64(since)))
}

func (tx *Tx) routedApps(clauses string, args ...any) ([]RoutedApp, error) {
	return Select(tx, func(rows *sql.Rows, a *RoutedApp) error {
		return rows.Scan(&a.Key, &a.ID, &a.User, &a.State, &a.Home, &a.IdempotencyKey, &a.BodyHash,
			&a.SubmittedAt, &a.RetiredAt, &a.Spec, &a.Progress)
	}, `SELECT `+routedAppColumns+` FROM federation_apps WHERE `+clauses, args...)
}
