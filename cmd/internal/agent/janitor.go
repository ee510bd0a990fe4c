package agent

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"example.com/bobbin/cmd/internal/agent/keeper"
)

// sweepInterval is the longest time between two sweeps, and how long an empty directory stays.
const sweepInterval = time.Minute

// janitor removes the directories of ended containers.
type janitor struct {
	home keeper.Home
	disk disk
	keep time.Duration
	log  *slog.Logger
	wake chan struct{}
}

// hurry asks for a sweep now.
func (j *janitor) hurry() {
	select {
	case j.wake <- struct{}{}:
	default:
	}
}

func (j *janitor) run(ctx context.Context) {
	ticker := time.NewTicker(min(max(j.keep, time.Second), sweepInterval))
	defer ticker.Stop()
	for {
		if err := j.sweep(ctx, time.Now()); err != nil {
			j.log.Warn("cannot remove old directories", "error", err)
		}
		select {
		case <-ticker.C:
		case <-j.wake:
		case <-ctx.Done():
			return
		}
	}
}

// sweep removes directories that are past their time or empty and, oldest first, as many more as a
// full disk needs. It returns the first error, and goes on past it.
func (j *janitor) sweep(ctx context.Context, now time.Time) error {
	ended, failure := j.ended()
	_, full := j.disk.check()
	for _, info := range ended {
		if ctx.Err() != nil {
			break
		}
		dir, age := j.home.Dir(info.Name()), now.Sub(info.ModTime())
		if age >= j.keep || full {
			if err := removeTree(dir); failure == nil {
				failure = err
			}
			_, full = j.disk.check()
		} else if age >= sweepInterval {
			_ = syscall.Rmdir(dir)
		}
	}
	return failure
}

// ended lists the directories of containers whose results the server has, oldest first.
func (j *janitor) ended() ([]fs.FileInfo, error) {
	// A record is made before its directory, so this order cannot take a new container for an old one.
	entries, listErr := os.ReadDir(j.home.Dirs())
	recorded, recordErr := j.home.Recorded()
	if err := errors.Join(listErr, recordErr); err != nil {
		return nil, err
	}
	var ended []fs.FileInfo
	for _, entry := range entries {
		if _, live := slices.BinarySearch(recorded, entry.Name()); live {
			continue
		}
		if info, err := entry.Info(); err == nil {
			ended = append(ended, info)
		}
	}
	slices.SortFunc(ended, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return ended, nil
}

// removeTree also removes what a container has made read-only, as Go's module cache is.
func removeTree(dir string) error {
	err := os.RemoveAll(dir)
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	parent, err := os.OpenRoot(filepath.Dir(dir))
	if err != nil {
		return err
	}
	defer parent.Close()
	_ = fs.WalkDir(parent.FS(), filepath.Base(dir), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = parent.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
