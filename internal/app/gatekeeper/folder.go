package gatekeeper

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/util/atomicfile"
)

// Verb is what happens to a file or an object.
type Verb string

// The verbs.
const (
	Create Verb = "create"
	Update Verb = "update"
	Remove Verb = "remove"
)

// Change is one difference between what is there and what should be.
type Change struct {
	Verb Verb
	// Name is a file's path within the export, or an object's Kind/name.
	Name string
	// Diff is a unified diff of an object, or empty.
	Diff string
}

// Compare lists what Write would change, by name. A file in the way that podfit did not write is bad input.
func (f Files) Compare(dir string) ([]Change, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, result.BadInput(dir, 0, "not a folder")
	}
	var (
		changes []Change
		faults  []error
	)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		file := filepath.Join(dir, name)
		old, err := os.ReadFile(file)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			changes = append(changes, Change{Verb: Create, Name: name})
		case err != nil:
			faults = append(faults, err)
		case !isGenerated(name, old):
			faults = append(faults,
				result.BadInput(file,
					0, "podfit did not write this file and will not replace it; move it, or export to another folder"))
		case !bytes.Equal(unixLines(old), f[name]):
			changes = append(changes, Change{Verb: Update, Name: name})
		}
	}
	stale, err := f.leftovers(dir)
	changes = append(changes, stale...)
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.Name, b.Name) })
	return changes, errors.Join(append(faults, err)...)
}

// leftovers finds the files of an earlier export that are no part of this one.
func (f Files) leftovers(dir string) (stale []Change, err error) {
	for _, top := range []string{templatesDir, constraintsDir, testsDir} {
		err = errors.Join(err, fs.WalkDir(os.DirFS(dir), top, func(name string, entry fs.DirEntry, err error) error {
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			if err != nil || f[name] != nil || !entry.Type().IsRegular() || path.Ext(name) != ".yaml" {
				return err
			}
			start, err := readStart(filepath.Join(dir, name), len(header(name))+len("\r"))
			if isGenerated(name, start) {
				stale = append(stale, Change{Verb: Remove, Name: name})
			}
			return err
		}))
	}
	return stale, err
}

func readStart(name string, size int) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	start, err := io.ReadAll(io.LimitReader(file, int64(size)))
	return start, errors.Join(err, file.Close())
}

func isGenerated(name string, content []byte) bool {
	return bytes.HasPrefix(unixLines(content), []byte(header(name)))
}

// unixLines undoes what Git does to a checkout on Windows.
func unixLines(content []byte) []byte { return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")) }

// Write brings the export in dir up to date, and lists what it changed. It touches only files that podfit wrote.
func (f Files) Write(dir string) ([]Change, error) {
	changes, err := f.Compare(dir)
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		file := filepath.Join(dir, change.Name)
		if change.Verb == Remove {
			err = remove(dir, change.Name)
		} else if err = os.MkdirAll(filepath.Dir(file), 0o777); err == nil {
			err = atomicfile.Write(file, f[change.Name])
		}
		if err != nil {
			return nil, err
		}
	}
	return changes, nil
}

// remove deletes a file, and the folder of a rule's tests once that is empty.
func remove(dir, name string) error {
	file := filepath.Join(dir, name)
	if err := os.Remove(file); err != nil || path.Dir(path.Dir(name)) != testsDir {
		return err
	}
	if rest, err := os.ReadDir(filepath.Dir(file)); err != nil || len(rest) > 0 {
		return err
	}
	return os.Remove(filepath.Dir(file))
}
