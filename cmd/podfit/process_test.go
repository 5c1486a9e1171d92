//go:build linux

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	asPodfit = "PODFIT_TEST_AS_MAIN"
	// patience bounds a wait for something that is sure to happen.
	patience = 5 * time.Minute
)

// TestMain lets the test binary stand for podfit, which spares a second link.
func TestMain(m *testing.M) {
	if os.Getenv(asPodfit) != "" {
		main()
	}
	os.Exit(m.Run())
}

const smallRelease = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: app}]}
`

// workspace is a folder with a one-case suite, and a temporary folder of its own.
type workspace struct {
	t         *testing.T
	dir, temp string
}

func newWorkspace(t *testing.T) *workspace {
	t.Helper()
	w := &workspace{t: t, dir: t.TempDir(), temp: t.TempDir()}
	w.write("release.yaml", smallRelease)
	w.write("web.suite.yaml", "version: 1\nname: web\nsource: release.yaml\nnodes: {general: {count: 1}}\ncases: [{name: default}]\n")
	return w
}

func (w *workspace) write(name, text string) string {
	path := filepath.Join(w.dir, name)
	require.NoError(w.t, os.WriteFile(path, []byte(text), 0o644)) //nolint:gosec // One test reads it as another user.
	return path
}

// process is podfit, run as a user would.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
}

func (w *workspace) podfit(args ...string) *process {
	self, err := os.Executable()
	require.NoError(w.t, err)
	p := &process{t: w.t, Cmd: exec.CommandContext(w.t.Context(), self, args...)}
	p.Dir, p.Stdout, p.Stderr, p.WaitDelay = w.dir, &p.stdout, &p.stderr, time.Second
	p.Env = append(os.Environ(), asPodfit+"=1", "TMPDIR="+w.temp, "HOME="+w.temp)
	return p
}

func (p *process) start() *process {
	require.NoError(p.t, p.Start())
	return p
}

// ends waits for the process, and asserts its status and that its error stream says something, or nothing.
func (p *process) ends(status int, says string) {
	p.t.Helper()
	_ = p.Wait() // the status tells
	assert.Equal(p.t, status, p.ProcessState.ExitCode(), "%s%s", &p.stdout, &p.stderr)
	if says == "" {
		assert.Empty(p.t, p.stderr.String())
	}
	assert.Contains(p.t, p.stderr.String(), says)
	assert.NotContains(p.t, p.stderr.String(), "goroutine ")
}

func (w *workspace) leftovers() []string {
	left, err := filepath.Glob(filepath.Join(w.temp, "*"))
	require.NoError(w.t, err)
	return left
}

func (w *workspace) await(what string, happened func() bool) {
	w.t.Helper()
	require.Eventually(w.t, happened, patience, 2*time.Millisecond, what)
}
