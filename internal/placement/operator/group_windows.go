package operator

import (
	"os"
	"os/exec"
	"strconv"
)

// group is an operator and the processes under it.
type group struct{ root *os.Process }

func startInGroup(cmd *exec.Cmd) (*group, error) {
	err := cmd.Start()
	return &group{root: cmd.Process}, err
}

// terminate ends the whole tree, as Windows has no gentler way. While the handle is held, the id cannot pass to
// another.
func (g *group) terminate() {
	_ = g.root.WithHandle(func(uintptr) {
		_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(g.root.Pid)).Run() // kill follows
	})
}

func (g *group) kill() { _ = g.root.Kill() } // it fails only if the process is gone
