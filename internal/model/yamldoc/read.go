package yamldoc

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/podfit/podfit/internal/model/result"
)

// MaxBytes is the limit on a manifest, a values file or a chart's archive.
const MaxBytes = 128 << 20

// StdinPath is the path that stands for standard input, and StdinName is its name in reports.
const (
	StdinPath = "-"
	StdinName = "<stdin>"
)

// UTF8 turns UTF-8, or UTF-16 with a byte order mark, into UTF-8 without one.
func UTF8(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // bad bytes are kept or replaced
	return text
}

// ReadPath reads a file or standard input, and returns its name for reports.
func ReadPath(path string, stdin io.Reader) (name string, data []byte, err error) {
	if path != StdinPath {
		data, err = ReadFile(path, MaxBytes)
		return path, data, err
	}
	if stdin == nil {
		return StdinName, nil, result.BadInput(StdinName, 0, "standard input cannot be read here: name a file")
	}
	data, err = ReadAll(StdinName, stdin, MaxBytes)
	return StdinName, data, err
}

// ReadText reads a file as UTF-8.
func ReadText(path string) ([]byte, error) {
	data, err := ReadFile(path, MaxBytes)
	return UTF8(data), err
}

// ReadFile reads a file of at most limit bytes.
func ReadFile(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, Unreadable(path, err)
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > int64(limit) {
		return nil, tooLarge(path, limit)
	}
	return ReadAll(path, file, limit)
}

// ReadAll is ReadFile for a stream.
func ReadAll(name string, r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, Unreadable(name, err)
	}
	if len(data) > limit {
		return nil, tooLarge(name, limit)
	}
	return data, nil
}

func tooLarge(name string, limit int) error {
	return result.BadInput(name, 0, "larger than the limit of %d MiB for one file", limit>>20)
}

// Unreadable turns a file's error into bad input, unless the system has run out of descriptors.
func Unreadable(path string, err error) error {
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		return err
	}
	return result.BadInput(path, 0, "%v", Cause(err))
}

// Cause strips the operation and path from a file error.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
