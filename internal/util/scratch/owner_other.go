//go:build !unix

package scratch

import "io/fs"

// isOurs is true because the temporary folder is the user's own.
func isOurs(fs.FileInfo) bool { return true }
