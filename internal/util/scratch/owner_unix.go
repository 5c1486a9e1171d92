//go:build unix

package scratch

import (
	"io/fs"
	"os"
	"syscall"
)

// isOurs keeps a sweep from acting on what another user put in a shared folder.
func isOurs(info fs.FileInfo) bool {
	stat, known := info.Sys().(*syscall.Stat_t)
	return known && int(stat.Uid) == os.Geteuid()
}
