// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path, or creates it. An existing file keeps its permissions, and a link to it stays a
// link. A device, a pipe or a Descriptor is written to instead.
func Write(path string, data []byte) error {
	return describe(path, write(path, data))
}

// Create makes a new file. If path exists it is left alone, and the error is fs.ErrExist.
func Create(path string, data []byte) error {
	return describe(path, stage(path, data, func(staged string) error {
		err := os.Link(staged, path)
		if err == nil || errors.Is(err, fs.ErrExist) {
			return err
		}
		// The file system has no hard links: reserve the name, then fill it.
		reserved, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		return errors.Join(reserved.Close(), os.Rename(staged, path))
	}))
}

func write(path string, data []byte) error {
	if fd, ok := Descriptor(path); ok {
		return writeDescriptor(fd, data)
	}
	target, err := follow(path)
	if err != nil {
		return err
	}
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return stage(target, data, func(staged string) error { return os.Rename(staged, target) })
	case err != nil:
		return err
	case isStream(target, old):
		stream, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		return writeAndClose(stream, data)
	}
	return stage(target, data, func(staged string) error {
		if err := os.Chmod(staged, old.Mode().Perm()); err != nil {
			return err
		}
		return os.Rename(staged, target)
	})
}

func writeAndClose(file *os.File, data []byte) error {
	_, err := file.Write(data)
	return errors.Join(err, file.Close())
}

// stage writes data to a temporary file beside path, hands it to publish, and leaves no temporary file behind.
func stage(path string, data []byte, publish func(staged string) error) (err error) {
	staged := filepath.Join(filepath.Dir(path), ".podfit-"+rand.Text())
	file, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer func() {
		if removal := os.Remove(staged); err == nil && !errors.Is(removal, fs.ErrNotExist) {
			err = removal
		}
	}()
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return publish(staged)
}

// describe names the file that the user asked for, in place of the temporary one.
func describe(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return &fs.PathError{Op: "write", Path: path, Err: err}
}
