package result

import (
	"os"
	"path/filepath"
	"strings"
)

// IsLocalFile reports whether the File of a finding or an error is a path, and not standard input or a chart's address.
func IsLocalFile(file string) bool {
	return file != "" && file != "-" && !strings.HasPrefix(file, "<") && !strings.Contains(file, "://")
}

// RealPath resolves links in as much of the path as exists: the rest may lie inside an archive.
func RealPath(path string) string {
	if !filepath.IsAbs(path) {
		// The working folder is resolved first, because .. leads out of the real one.
		if dir, err := os.Getwd(); err == nil {
			path = filepath.Join(RealPath(dir), path)
		}
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); filepath.IsAbs(path) && parent != path {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}
