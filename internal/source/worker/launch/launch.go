// Package launch starts the running binary again, with pipes. It imports only os and sync, so that an init function
// can call it before the rest of the program is initialized.
package launch

import (
	"os"
	"sync"
)

// The only argument of the child that renders charts, that builds kustomizations, and that expands ApplicationSets.
const (
	Helm      = "podfit-render-worker"
	Kustomize = "podfit-kustomize-worker"
	Generator = "podfit-generator-worker"
)

// Child is a process, with the parent's ends of its standard streams.
type Child struct {
	*os.Process
	Stdin, Stdout, Stderr *os.File
}

// ahead holds, by argument, a child that has been started and not yet taken.
var ahead sync.Map

// Ahead starts a child for the next Start to return.
func Ahead(argument string) {
	if child, err := Start(argument); err == nil { // the next Start tries again, and reports
		ahead.Store(argument, child)
	}
}

// Start runs the binary with one argument.
func Start(argument string) (_ *Child, err error) {
	if child, found := ahead.LoadAndDelete(argument); found {
		return child.(*Child), nil
	}
	path, err := Executable()
	if err != nil {
		return nil, err
	}
	child, streams := &Child{}, make([]*os.File, 3)
	defer func() {
		closeAll(streams...)
		if err != nil {
			child.Close()
		}
	}()
	if streams[0], child.Stdin, err = os.Pipe(); err != nil {
		return nil, err
	}
	if child.Stdout, streams[1], err = os.Pipe(); err != nil {
		return nil, err
	}
	if child.Stderr, streams[2], err = os.Pipe(); err != nil {
		return nil, err
	}
	// The collector is off until the child serves. With cgo, each of glibc's arenas would count as its memory.
	// Go reads the first of two variables with one name.
	env := append([]string{"GOGC=off", "MALLOC_ARENA_MAX=1"}, os.Environ()...)
	child.Process, err = os.StartProcess(path, []string{path, argument}, &os.ProcAttr{Env: env, Files: streams})
	if err != nil {
		return nil, err
	}
	return child, nil
}

// Close closes the parent's ends of the pipes.
func (c *Child) Close() { closeAll(c.Stdin, c.Stdout, c.Stderr) }

func closeAll(pipes ...*os.File) {
	for _, pipe := range pipes {
		_ = pipe.Close() // it may be nil or closed, and buffers nothing
	}
}

// Executable names the running binary, even if its file has been replaced since, where the system allows.
func Executable() (string, error) {
	const self = "/proc/self/exe"
	path, err := os.Executable()
	if running, selfErr := os.Stat(self); selfErr == nil {
		if named, err := os.Stat(path); err != nil || !os.SameFile(running, named) {
			return self, nil
		}
	}
	return path, err
}
