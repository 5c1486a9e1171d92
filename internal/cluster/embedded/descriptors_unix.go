//go:build unix

package embedded

import (
	"fmt"
	"os"
	"syscall"
)

// neededDescriptors covers start-up, when the API server's informers all connect to it at once and take about 60.
// Short of them, they can hold every descriptor while it waits for one to accept them with.
const neededDescriptors = 80

func checkDescriptors() error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return fmt.Errorf("reading the limit on open files: %w", err)
	}
	open, _ := os.ReadDir("/dev/fd") // without it, the limit alone decides
	if needed := len(open) + neededDescriptors; float64(limit.Cur) < float64(needed) {
		return fmt.Errorf("it needs %d open files, and the limit is %d: raise it with ulimit -n", needed, limit.Cur)
	}
	return nil
}
