package store

import (
	"context"

	"example.com/bobbin/scheduler/model"
)

// SettingsHistory lists up to limit versions above after, oldest first.
func (s *Store) SettingsHistory(ctx context.Context, after int64, limit int) ([]model.SettingsVersion, error) {
	return Fetch(ctx, s, func(tx *Tx) ([]model.SettingsVersion, error) {
		return Select(tx, scanSettings, `SELECT `+settingsColumns+` FROM settings_versions WHERE version > ? ORDER BY version LIMIT ?`, after, limit)
	})
}

// Usage returns the ledger for the days from and to, inclusive, by day, queue, user and resource.
func (s *Store) Usage(ctx context.Context, from, to int64) ([]model.Usage, error) {
	return Fetch(ctx, s, func(tx *Tx) ([]model.Usage, error) {
		return Select(tx, scanUsage, `SELECT `+usageColumns+` FROM usage WHERE day >= ? AND day <= ?
			ORDER BY day, queue, user_name, resource`, from, to)
	})
}
