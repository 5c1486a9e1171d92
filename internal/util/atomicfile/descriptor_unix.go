//go:build unix

package atomicfile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// checkDescriptor refuses a descriptor that the caller did not pass in for writing. Go opens its own close-on-exec.
func checkDescriptor(fd int) error {
	own, errOwn := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	mode, errMode := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if errOwn != nil || errMode != nil || own&unix.FD_CLOEXEC != 0 || mode&unix.O_ACCMODE == unix.O_RDONLY {
		return errors.New("the descriptor is not open for writing")
	}
	return nil
}

// writeDescriptor writes through a duplicate, which shares the caller's position in the file.
func writeDescriptor(fd int, data []byte) error {
	duplicate, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return writeAndClose(os.NewFile(uintptr(duplicate), ""), data)
}

// checkAccess does not open the file, which would end the input of a pipe's reader.
func checkAccess(path string) error { return unix.Access(path, unix.W_OK) }
