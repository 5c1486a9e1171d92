package worker

import (
	"fmt"
	"os"
	"syscall"
)

// limitMemory has the kernel refuse the address space that would take the process past the limit. Go reserves much
// at its start that it never uses, so the limit is counted from here.
func limitMemory(limit int) {
	// Go maps its heap in steps of this size, and has yet to fill the last one.
	const arena = 64 << 20
	var mapped, resident uint64
	var current syscall.Rlimit
	text, _ := os.ReadFile("/proc/self/statm") // Sscan fails too
	if _, err := fmt.Sscan(string(text), &mapped, &resident); err != nil {
		return
	}
	if syscall.Getrlimit(syscall.RLIMIT_AS, &current) == nil {
		current.Cur = min(current.Cur, (mapped-resident)*uint64(os.Getpagesize())+uint64(limit)-arena)
		_ = syscall.Setrlimit(syscall.RLIMIT_AS, &current) // watchMemory remains
	}
}
