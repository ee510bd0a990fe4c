package keeper

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"example.com/bobbin/store/output"
)

// Home is the absolute path of a node's directory. Its layout is shared between releases, since an
// upgraded agent follows the keeper of the one before.
type Home string

func (h Home) join(parts ...string) string {
	return filepath.Join(string(h), filepath.Join(parts...))
}

// Dirs holds the containers' own directories.
func (h Home) Dirs() string { return h.join("containers") }

// Dir is a container's own directory.
func (h Home) Dir(id string) string { return h.join("containers", id) }

// Log is the file that keepers log to.
func (h Home) Log() string { return h.join("keeper.log") }

// Stream is a container's stdout or stderr.
func (h Home) Stream(id, name string) output.Stream {
	return output.Stream{Dir: h.join("output", id), Name: name}
}

func (h Home) recordPath(id string) string { return h.join("records", id) }
func (h Home) sparePath(id string) string  { return h.join("spares", id) }
func (h Home) stopPath(id string) string   { return h.join("stops", id) }

// Prepare creates the directories. Other users may pass through to a directory of their own, and
// see nothing else.
func (h Home) Prepare() error {
	if err := os.MkdirAll(h.Dirs(), 0o711); err != nil {
		return err
	}
	for _, name := range []string{"records", "spares", "stops", "output"} {
		if err := os.MkdirAll(h.join(name), 0o700); err != nil {
			return err
		}
	}
	// The umask may have taken away the right to pass.
	return errors.Join(os.Chmod(string(h), 0o711), os.Chmod(h.Dirs(), 0o711))
}

// ErrInUse says that another agent has the Home, or that its keeper is still reading its orders.
var ErrInUse = errors.New("in use by another agent")

// Lock claims the Home until the file is closed. A keeper shares the claim until it has carried out
// its agent's last order, so the next agent finds a record of all that was ever started.
func (h Home) Lock() (*os.File, error) {
	file, err := os.OpenFile(h.join("lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := tryLock(file); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", h, err)
	}
	return file, nil
}

func tryLock(file *os.File) error {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return ErrInUse
	}
	return err
}

// Record is what the disk says of a container from its launch until the server has its result. Its
// file is a series of JSON objects, each adding fields, and its keeper holds a lock on it.
type Record struct {
	GPUs []string `json:"gpus,omitempty"`
	// Hold marks a container without a command.
	Hold   bool    `json:"hold,omitempty"`
	Leader *leader `json:"leader,omitempty"`
	Cgroup cgroup  `json:"cgroup,omitempty"`
	Exit   *Exit   `json:"exit,omitempty"`
	// Kept says that a keeper is still looking after the container.
	Kept bool `json:"-"`
}

// leader identifies a container's first process beyond any reuse of its pid.
type leader struct {
	PID     int    `json:"pid"`
	Started int64  `json:"started"`
	Boot    string `json:"boot"`
}

// createRecord returns a new record's file, locked. It fails if the container has a record.
func (h Home) createRecord(id, spare string) (*os.File, error) {
	path, flags := h.recordPath(id), syscall.O_WRONLY|syscall.O_CREAT|syscall.O_EXCL|syscall.O_CLOEXEC
	if spare != "" && syscall.Access(path, 0) != nil && syscall.Rename(h.sparePath(spare), path) == nil {
		flags &^= syscall.O_EXCL
	}
	fd, err := syscall.Open(path, flags, 0o600)
	if err != nil {
		return nil, &os.PathError{Op: "create", Path: path, Err: err}
	}
	file := os.NewFile(uintptr(fd), path)
	if err := tryLock(file); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// RecordHold records a container that only holds room.
func (h Home) RecordHold(id, spare string, gpus []string) error {
	file, err := h.createRecord(id, spare)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(Record{Hold: true, GPUs: gpus}), file.Close())
}

// Recorded lists the containers that have a record, sorted.
func (h Home) Recorded() ([]string, error) {
	entries, err := os.ReadDir(h.join("records"))
	ids := make([]string, len(entries))
	for i, entry := range entries {
		ids[i] = entry.Name()
	}
	return ids, err
}

// Record reads a container's record as far as it is whole.
func (h Home) Record(id string) (Record, error) {
	file, err := os.Open(h.recordPath(id))
	if err != nil {
		return Record{}, err
	}
	defer file.Close()
	// The lock is tried first: a keeper writes the exit before it lets go.
	record := Record{Kept: tryLock(file) != nil}
	for decoder := json.NewDecoder(file); decoder.Decode(&record) == nil; {
	}
	return record, nil
}

// RequestStop reaches a container whose keeper has lost its agent.
func (h Home) RequestStop(stop Stop) error {
	text, err := json.Marshal(stop)
	if err != nil {
		return err
	}
	return os.WriteFile(h.stopPath(stop.ID), text, 0o600)
}

// takeStop returns a requested stop, once.
func (h Home) takeStop(id string) (stop Stop, requested bool) {
	text, err := os.ReadFile(h.stopPath(id))
	if err != nil || json.Unmarshal(text, &stop) != nil {
		return stop, false
	}
	_ = os.Remove(h.stopPath(id))
	return stop, true
}

// Forget removes what is kept about an ended container, but not its directory. Its record's file,
// if it had one, becomes a spare for one later container: on some file systems, each file deleted
// lately slows the creation of the next.
func (h Home) Forget(id string) (spare string, err error) {
	_ = syscall.Unlink(h.stopPath(id))
	if _, err := os.Lstat(h.join("output", id)); err == nil {
		if err := os.RemoveAll(h.join("output", id)); err != nil {
			return "", err
		}
	}
	if syscall.Rename(h.recordPath(id), h.sparePath(id)) != nil {
		return "", os.RemoveAll(h.recordPath(id))
	}
	fd, err := syscall.Open(h.sparePath(id), syscall.O_WRONLY|syscall.O_TRUNC|syscall.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	return id, syscall.Close(fd)
}

// DropSpares removes the spares that an earlier agent left.
func (h Home) DropSpares() error {
	return errors.Join(os.RemoveAll(h.join("spares")), os.Mkdir(h.join("spares"), 0o700))
}
