package atomicfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

// maxLinks is the most that Linux follows.
const maxLinks = 40

// descriptorPath matches an open file of a process, and captures the process id and the descriptor.
var descriptorPath = regexp.MustCompile(`^/(?:dev|proc/(\d+)(?:/task/\d+)?)/fd/(\d+)$`)

// follow returns the path at the end of a chain of links, which need not exist. It stops at a descriptor.
func follow(path string) (string, error) {
	for range maxLinks {
		dir, name := filepath.Split(path) // Dir would drop a .. that follows a link
		dir, err := filepath.EvalSymlinks(cmp.Or(dir, "."))
		if err != nil {
			return "", err
		}
		path = filepath.Join(dir, name)
		if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 || isDescriptor(path) {
			return path, nil
		}
		if path, err = os.Readlink(path); err != nil {
			return "", err
		}
		if !filepath.IsAbs(path) {
			path = dir + string(filepath.Separator) + path
		}
	}
	return "", errors.New("too many levels of symbolic links")
}

func isDescriptor(path string) bool { return descriptorPath.MatchString(path) }

// Descriptor returns the descriptor of this process that path leads to, as /dev/stdout and /dev/fd/3 do, and as does
// the file to which standard output or standard error is redirected.
func Descriptor(path string) (fd int, ok bool) {
	target, _ := follow(path)
	if m := descriptorPath.FindStringSubmatch(target); m != nil && (m[1] == "" || m[1] == strconv.Itoa(os.Getpid())) {
		fd, err := strconv.Atoi(m[2])
		return fd, err == nil
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		for i, stream := range []*os.File{os.Stdout, os.Stderr} {
			if open, err := stream.Stat(); err == nil && os.SameFile(info, open) {
				return i + 1, true
			}
		}
	}
	return 0, false
}

// Check says why Write would fail, as far as that can be known beforehand. It changes no file.
func Check(path string) error {
	if fd, ok := Descriptor(path); ok {
		return describe(path, checkDescriptor(fd))
	}
	if dir, _ := filepath.Split(path); dir != "" {
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("there is no folder %s", filepath.Clean(dir))
		}
	}
	target, err := follow(path)
	if err != nil {
		return describe(path, err)
	}
	switch old, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return describe(path, err)
	case old.IsDir():
		return fmt.Errorf("%s is a folder", path)
	case old.Mode()&fs.ModeSocket != 0:
		return fmt.Errorf("%s is a socket", path)
	default:
		if err := checkAccess(path); err != nil || isStream(target, old) {
			return describe(path, err)
		}
	}
	return describe(path, stage(target, nil, func(string) error { return nil }))
}

// isStream reports whether a file must be added to and never replaced: a device, a pipe or a process's open file.
func isStream(target string, info fs.FileInfo) bool {
	return !info.Mode().IsRegular() || isDescriptor(target)
}

// Same reports whether two paths lead to one file, which need not exist yet. A device such as /dev/null is no file.
func Same(a, b string) bool {
	if info, same := sameFile(a, b); same {
		return info.Mode()&fs.ModeCharDevice == 0
	}
	a, errA := follow(a)
	b, errB := follow(b)
	_, sameDir := sameFile(filepath.Dir(a), filepath.Dir(b))
	return errA == nil && errB == nil && sameDir && filepath.Base(a) == filepath.Base(b)
}

func sameFile(a, b string) (fs.FileInfo, bool) {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return infoA, errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
