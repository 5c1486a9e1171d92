//go:build !unix

package embedded

// Only Unix has a low limit on open files.
func checkDescriptors() error { return nil }
