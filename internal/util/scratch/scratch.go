// Package scratch makes temporary folders that do not outlive their process for long: what a killed run left, the
// next one clears.
package scratch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockName = "lock"
	heldName = "held"
	// lockTime is how long a new folder may lack its lock before it counts as abandoned.
	lockTime = time.Minute
)

// Dir is a private temporary folder, locked for as long as its process lives.
type Dir struct {
	Path string
	lock *flock.Flock
}

// New clears the abandoned folders of one purpose, and makes a new one. If undo is not nil it is first called on each,
// to remove what else that run left; a folder stays if it fails.
func New(purpose string, undo func(path string) error) (*Dir, error) {
	prefix := "podfit-" + purpose + "-"
	sweep(prefix, undo)
	dir, err := createLocked(prefix)
	if err != nil {
		return nil, fmt.Errorf("cannot write to the temporary folder (set TMPDIR to another): %w", err)
	}
	return dir, nil
}

func createLocked(prefix string) (*Dir, error) {
	path, err := os.MkdirTemp("", prefix)
	if err != nil {
		return nil, err
	}
	dir := &Dir{Path: path, lock: flock.New(filepath.Join(path, lockName))}
	// A sweep tries the lock only once it is marked as held, so it cannot take it first.
	if err = dir.lock.Lock(); err == nil {
		err = os.WriteFile(filepath.Join(path, heldName), nil, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, dir.Remove())
	}
	return dir, nil
}

// Remove deletes the folder.
func (d *Dir) Remove() error { return errors.Join(d.Abandon(), os.RemoveAll(d.Path)) }

// Abandon leaves the folder for the next run to clear.
func (d *Dir) Abandon() error { return d.lock.Close() }

// sweep ignores errors: what cannot be cleared is no reason to stop.
func sweep(prefix string, undo func(path string) error) {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) || !entry.IsDir() {
			continue
		}
		path := filepath.Join(os.TempDir(), entry.Name())
		if abandoned(path) && (undo == nil || undo(path) == nil) {
			_ = os.RemoveAll(path)
		}
	}
}

func abandoned(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !isOurs(info) {
		return false
	}
	if _, err := os.Stat(filepath.Join(path, heldName)); err != nil {
		entries, _ := os.ReadDir(path)
		isEmpty := len(entries) == 0 || len(entries) == 1 && entries[0].Name() == lockName
		return isEmpty && time.Since(info.ModTime()) > lockTime
	}
	lock := flock.New(filepath.Join(path, lockName), flock.SetFlag(os.O_RDONLY))
	free, _ := lock.TryLock()
	_ = lock.Close()
	return free
}
