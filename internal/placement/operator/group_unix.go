//go:build unix

package operator

import (
	"errors"
	"fmt"
	"os/exec"
	"syscall"
)

// group is an operator's process group. Its leader is a shell that kills the group when its input closes, so the group
// ends even if podfit is killed, and its id cannot pass to another while podfit may still signal it.
type group struct{ leader *exec.Cmd }

func startInGroup(cmd *exec.Cmd) (*group, error) {
	g := &group{
		leader: exec.Command("/bin/sh", "-c", "trap '' TERM; read -r _; kill -s KILL 0"),
	} //nolint:noctx // kill ends it.
	g.leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err := g.leader.StdinPipe()
	if err := errors.Join(err, g.leader.Start()); err != nil {
		return nil, fmt.Errorf("starting the operator's watchdog: %v",
			err) //nolint:errorlint // It must not pass for a fault of the command.
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.leader.Process.Pid}
	if err := cmd.Start(); err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

func (g *group) terminate() { _ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGTERM) } // kill follows

func (g *group) kill() {
	_ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGKILL) // it fails only if the group is gone
	_ = g.leader.Wait()                                      // it reports the kill
}
