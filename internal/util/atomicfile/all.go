package atomicfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Change replaces the content of a file. Old is nil if the file does not exist yet.
type Change struct {
	Path     string
	Old, New []byte
}

// WriteAll makes all of the changes or none. It refuses if a file no longer holds Old. Both contents of every file are
// on the disk before the first is replaced, so a full disk stops nothing half-way, and undoing takes only renames.
func WriteAll(changes []Change) error { return stageAll(changes, nil, os.Rename) }

// staged is a change whose contents wait in temporary files.
type staged struct {
	Change
	target, before, after string
}

func stageAll(changes []Change, ready []staged, rename func(from, to string) error) error {
	if len(changes) == 0 {
		return publishAll(ready, rename)
	}
	c := changes[0]
	if err := Check(c.Path); err != nil {
		return err
	}
	target, err := follow(c.Path)
	if err != nil {
		return describe(c.Path, err)
	}
	var later error
	err = stage(target, c.Old, func(before string) error {
		return stage(target, c.New, func(after string) error {
			if info, err := os.Stat(target); err == nil {
				if err := errors.Join(os.Chmod(before, info.Mode().Perm()),
					os.Chmod(after, info.Mode().Perm())); err != nil {
					return err
				}
			}
			later = stageAll(changes[1:], append(ready, staged{c, target, before, after}), rename)
			return nil
		})
	})
	return errors.Join(later, describe(c.Path, err))
}

func publishAll(all []staged, rename func(from, to string) error) error {
	for _, s := range all {
		data, err := os.ReadFile(s.target)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if (err != nil) != (s.Old == nil) || !bytes.Equal(data, s.Old) {
			return fmt.Errorf("%s has changed since it was read", s.Path)
		}
	}
	for i, s := range all {
		err := describe(s.Path, rename(s.after, s.target))
		if err == nil {
			continue
		}
		for _, done := range all[:i] {
			undo := func() error { return rename(done.before, done.target) }
			if done.Old == nil {
				undo = func() error { return os.Remove(done.target) }
			}
			if failure := undo(); failure != nil {
				err = errors.Join(err, fmt.Errorf("%s keeps its new content: %w", done.Path, failure))
			}
		}
		return err
	}
	return nil
}
