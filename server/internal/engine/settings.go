package engine

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"example.com/bobbin/scheduler"
	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/store"
)

// SettingsFile is the file that a server was started with.
type SettingsFile struct {
	Path string
	// Hash tells one content from another.
	Hash     string
	Settings config.Settings
}

// VersionedSettings are settings, which must not be changed, and their version.
type VersionedSettings struct {
	config.Settings
	Version int64
}

// SettingsChange edits the settings.
type SettingsChange struct {
	// Edit returns valid new settings, and leaves current as it is. It holds up no other kind of call.
	Edit func(current config.Settings) (config.Settings, error)
	// IfMatch, when not nil, lists the versions that may be replaced.
	IfMatch []int64
	DryRun  bool
	Author  string
}

// Where a version of the settings came from.
const (
	sourceDefault = "default"
	sourceFile    = "file"
	sourceAPI     = "api"
)

// Settings returns the committed settings. It takes no lock.
func (e *Engine) Settings() (VersionedSettings, error) {
	t, err := e.current()
	if err != nil {
		return VersionedSettings{}, err
	}
	return *t.settings.Load(), nil
}

// ChangeSettings returns the new settings. A dry run, or an edit that changes nothing, makes no new version.
func (e *Engine) ChangeSettings(ctx context.Context, change SettingsChange) (VersionedSettings, error) {
	t, err := e.current()
	if err != nil {
		return VersionedSettings{}, err
	}
	t.settingsMu.Lock()
	defer t.settingsMu.Unlock()
	current := *t.settings.Load()
	if change.IfMatch != nil && !slices.Contains(change.IfMatch, current.Version) {
		return current, model.Errorf(model.PreconditionFailed, "precondition_failed",
			"the settings have changed, and are now at version %d; read them again", current.Version)
	}
	next, err := change.Edit(current.Settings)
	if err != nil {
		return current, err
	}
	if change.DryRun || bytes.Equal(next.JSON(), current.JSON()) {
		err = t.do(ctx, func(s *scheduler.Scheduler, _ model.Time) error { return s.CheckSettings(next) })
		return VersionedSettings{next, current.Version}, err
	}
	err = t.configure(ctx, next, model.SettingsVersion{Source: sourceAPI, Author: change.Author})
	return *t.settings.Load(), err
}

// configure commits the next version. Its callers take turns.
func (t *term) configure(ctx context.Context, settings config.Settings, version model.SettingsVersion) error {
	version.Version, version.Document = t.settings.Load().Version+1, settings.JSON()
	err := t.do(ctx, func(s *scheduler.Scheduler, now model.Time) error {
		version.At = now
		if err := s.Configure(now, settings, version); err != nil {
			return err
		}
		t.clock.tune(&settings.Heartbeat)
		t.wakeTimer.send()
		return nil
	})
	if err == nil {
		t.settings.Store(&VersionedSettings{settings, version.Version})
	}
	return err
}

func storedSettings(stored model.SettingsVersion) (*VersionedSettings, error) {
	if stored.Version == 0 {
		return &VersionedSettings{Settings: config.Default()}, nil
	}
	settings, err := config.Parse(stored.Document)
	return &VersionedSettings{settings, stored.Version}, err
}

// applyFile applies the settings file if it differs from the one applied last, and gives a new
// database its first version. A file that does not suit the state stops a start, but not a takeover.
func (t *term) applyFile(loaded *store.Loaded, atStart bool) error {
	e := t.engine
	if e.file == nil {
		if loaded.Settings.Version > 0 {
			return nil
		}
		return t.configure(t.ctx, config.Default(), model.SettingsVersion{Source: sourceDefault})
	}
	var err error
	if e.file.Hash != loaded.FileHash {
		err = t.configure(t.ctx, e.file.Settings, model.SettingsVersion{Source: sourceFile, FileHash: e.file.Hash})
		if err == nil && loaded.Settings.Source == sourceAPI {
			e.log.Warn(fmt.Sprintf("the settings file replaced changes made through the API; version %d in /api/v1/config/history holds them",
				loaded.Settings.Version), "file", e.file.Path)
		}
	}
	if err != nil {
		if atStart || model.IsKind(err, model.Unavailable) {
			return fmt.Errorf("%s: %w", e.file.Path, err)
		}
		e.log.Error("the settings file was not applied", "file", e.file.Path, "cause", err)
	}
	e.file = nil
	return nil
}
