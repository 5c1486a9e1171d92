package operator

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// signalGroup ends the tree at the first call: Windows has no gentler way, and by the second the id may be another's.
func signalGroup(leader *os.Process, kill bool) {
	if !kill && leader.WithHandle(func(uintptr) {
		_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run() // Kill follows
	}) == nil {
		return
	}
	_ = leader.Kill() // it fails only if the process is gone
}
