// Package fspath answers questions about paths.
package fspath

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Canonical is the absolute path without links, as far as it can be found.
func Canonical(p string) string {
	if resolved, err := filepath.EvalSymlinks(p); err == nil {
		p = resolved
	}
	if absolute, err := filepath.Abs(p); err == nil {
		p = absolute
	}
	return p
}

// HasExtension ignores case.
func HasExtension(p string, extensions ...string) bool {
	p = strings.ToLower(p)
	return slices.ContainsFunc(extensions, func(extension string) bool { return strings.HasSuffix(p, extension) })
}

// IsFile reports whether p exists and is no folder.
func IsFile(p string) bool {
	info, err := os.Stat(p)
	return err == nil && !info.IsDir()
}

// IsDir reports whether p is a folder.
func IsDir(p string) bool {
	info, err := os.Stat(p)
	return err == nil && info.IsDir()
}
