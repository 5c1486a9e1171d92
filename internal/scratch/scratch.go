// Package scratch makes temporary folders that do not outlive their process for long: what a killed run left, the
// next one clears.
package scratch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	prefix   = "podfit-run-"
	lockName = "lock"
	heldName = "held"
	// claimTime is how long a new folder may lack its lock before it counts as abandoned.
	claimTime = time.Minute
)

// Dir is a private temporary folder, locked for as long as its process lives.
type Dir struct {
	Path string
	lock *flock.Flock
}

// New clears abandoned folders and makes a new one.
func New() (*Dir, error) {
	sweep()
	path, err := os.MkdirTemp("", prefix)
	if err != nil {
		return nil, fmt.Errorf("cannot write to the temporary folder (set TMPDIR to another): %w", err)
	}
	// A sweep tries the lock only once it is marked as held, so it cannot take it first.
	dir := &Dir{Path: path, lock: flock.New(filepath.Join(path, lockName))}
	if err = dir.lock.Lock(); err == nil {
		err = os.WriteFile(filepath.Join(path, heldName), nil, 0o600)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot write to the temporary folder (set TMPDIR to another): %w", err), dir.Remove())
	}
	return dir, nil
}

// Remove deletes the folder.
func (d *Dir) Remove() error {
	return errors.Join(d.lock.Close(), os.RemoveAll(d.Path))
}

// sweep ignores errors: another user's folder is not ours to clear, and no reason to stop.
func sweep() {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		path := filepath.Join(os.TempDir(), entry.Name())
		if ours, _ := filepath.Match(prefix+"*", entry.Name()); ours && entry.IsDir() && abandoned(path) {
			_ = os.RemoveAll(path)
		}
	}
}

func abandoned(path string) bool {
	if _, err := os.Stat(filepath.Join(path, heldName)); err != nil {
		info, err := os.Stat(path)
		return err == nil && time.Since(info.ModTime()) > claimTime
	}
	lock := flock.New(filepath.Join(path, lockName), flock.SetFlag(os.O_RDONLY))
	free, _ := lock.TryLock()
	_ = lock.Close()
	return free
}
