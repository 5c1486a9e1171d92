package operator

import (
	"errors"
	"io/fs"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
)

// stopGrace is how long an operator has between the request to stop and the kill.
const stopGrace = 2 * time.Second

// StartCommand runs a suite's operator in a process group of its own, with kubeconfig as its only way to a cluster.
func StartCommand(spec *suite.Operator, kubeconfig string) (*Operator, error) {
	o := newOperator()
	cmd := exec.Command(spec.Command[0],
		spec.Command[1:]...) //nolint:gosec,noctx // The user allowed it, and Stop ends its whole group.
	cmd.Dir, cmd.Stdout, cmd.Stderr = spec.Dir, o.log, o.log
	cmd.WaitDelay = stopGrace // a child that outlives it may hold the log's pipe
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), pointsAtACluster), "KUBECONFIG="+kubeconfig)

	processes, err := startInGroup(cmd)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, result.BadInput("", 0, "operator.command cannot be run from %s: %v", spec.Dir, err)
	} else if err != nil {
		return nil, err
	}
	go func() {
		defer close(o.done)
		o.err = cmd.Wait()
	}()
	o.stop = func() {
		processes.terminate()
		select {
		case <-o.done:
		case <-time.After(stopGrace):
		}
		processes.kill() // its children may still be there
	}
	return o, nil
}

// pointsAtACluster spots the variables by which a client would find the cluster that podfit itself runs in.
func pointsAtACluster(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{
		"KUBECONFIG", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT", "KUBERNETES_MASTER",
	}, name)
}
