//go:build !linux

package worker

// limitMemory leaves the limit to watchMemory.
func limitMemory(int) {}
