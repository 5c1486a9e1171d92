//go:build linux

package main

import (
	"context"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inProject makes the working folder one with an input of every kind.
func inProject(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"plain/app.yaml": smallRelease, "values.yaml": "a: b", "empty.yaml": "", "nodes.yaml": "general: {}",
		"given.yaml": smallRelease, "next.yaml": smallRelease, "podfit.yaml": "version: 1", "shared.txt": "text",
		"baseline.json": `{"version": 1, "findings": []}`, "policy/p.rego": "package main\ndeny contains 1 if false",
		"chart/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "chart/templates/a.yaml": smallRelease,
		"chart/files/a.json": "{}", "base/app.yaml": smallRelease, "base/kustomization.yaml": "resources: [app.yaml]",
		"overlay/kustomization.yaml": "{resources: [../base], transformers: [plugin.yaml]}", "overlay/patch.json": "[]",
		"overlay/plugin.yaml": "{apiVersion: builtin, kind: PatchTransformer, path: patch.json}",
		"a.suite.yaml": "{version: 1, source: chart, nodes: nodes.yaml, given: given.yaml, cases: " +
			"[{name: c, valuesFiles: values.yaml, then: [{upgrade: {}, source: next.yaml}]}]}",
		"faulty.yaml": "{version: 1, source: plain, nodes: nodes.yaml, csaes: []}",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o750))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
	require.NoError(t, os.Link("plain/app.yaml", "hard"))
	for link, target := range map[string]string{
		"soft": "plain/app.yaml", "deep": "chart/templates", "dangling": "new.json", "loop": "loop",
		"chart/files/linked.txt": "../../shared.txt",
	} {
		require.NoError(t, os.Symlink(target, link))
	}
}

func projectFiles(t *testing.T) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // a folder has none
		files[path] = string(data)
		return err
	}))
	return files
}

func runLine(t *testing.T, line string) (status int, stderr string) {
	t.Helper()
	var errs strings.Builder
	return run(t.Context(), strings.Fields(line), nil, io.Discard, &errs), errs.String()
}

func TestNoOutputReplacesAnInputOrAnotherOutput(t *testing.T) {
	inProject(t)
	before := projectFiles(t)
	for says, lines := range map[string][]string{
		"which this run reads": {
			"check plain/app.yaml -o json=plain/app.yaml", "check plain -o json=plain/app.yaml",
			"check plain -o json=hard", "check plain -o json=soft", "check soft -o json=./plain//app.yaml",
			"check plain --write-baseline plain/app.yaml", "check chart -o json=deep/../Chart.yaml",
			"check chart -o json=chart/files/a.json", "check chart -o text=shared.txt", "check . -o json=deep/a.yaml",
			"check overlay -o json=base/app.yaml", "check overlay -o json=base/kustomization.yaml",
			"check overlay -o json=overlay/patch.json", "check chart -f values.yaml -o json=values.yaml",
			"check chart -f empty.yaml -o json=empty.yaml", "check plain --nodes nodes.yaml -o json=nodes.yaml",
			"check plain -o json=podfit.yaml", "check plain --policy policy -o json=policy/p.rego",
			"check plain --baseline baseline.json -o json=baseline.json",
			"test -o json=a.suite.yaml", "test -o json=nodes.yaml", "test -o json=given.yaml",
			"test -o json=values.yaml", "test -o json=next.yaml", "test -o json=chart/Chart.yaml",
			"test -o json=podfit.yaml", "test faulty.yaml -o json=hard",
		},
		"already goes to": {
			"check plain --write-baseline new.json -o json=new.json", "check plain -o json=new.json -o sarif=dangling",
			"check chart -o json=hard -o sarif=soft", "check plain -o json=chart/r -o sarif=deep/../r",
			"check plain -o json -o sarif=/dev/stdout",
		},
		"write ": {
			"check plain -o json=/proc/report", "check plain -o json=loop", "check plain -o json=/dev/fd/999",
			"check plain -o json=values.yaml/r", "test -o json=" + strings.Repeat("x", 300),
		},
	} {
		for _, line := range lines {
			status, stderr := runLine(t, line)
			assert.Equal(t, 2, status, line)
			assert.Contains(t, stderr, says, line)
		}
	}
	assert.Equal(t, before, projectFiles(t))
}

func TestARunMayReplaceItsEarlierOutputs(t *testing.T) {
	for _, dir := range []string{"plain", "chart", "base"} {
		t.Run(dir, func(t *testing.T) {
			inProject(t)
			t.Chdir(dir)
			for range 2 {
				status, stderr := runLine(t, "check . --no-probe -o json=r.json -o sarif=s.json -o junit=r.xml "+
					"-o html=r.html -o text=r.txt -o github=r.log --write-baseline b.json")
				assert.Zero(t, status, stderr)
			}
		})
	}
}

// shell runs a script in which podfit is a command, and returns what the file log then holds.
func (w *workspace) shell(script string) string {
	w.t.Helper()
	p := w.podfit()
	sh := exec.CommandContext(w.t.Context(), "sh", "-ec", `podfit() { "$0" "$@"; }; `+script, p.Path)
	sh.Dir, sh.Env = p.Dir, p.Env
	output, err := sh.CombinedOutput()
	require.NoError(w.t, err, "%s", output)
	log, err := os.ReadFile(filepath.Join(w.dir, "log"))
	require.NoError(w.t, err)
	return string(log)
}

func TestAReportForAStreamIsAddedToItsLog(t *testing.T) {
	for _, tc := range []struct{ path, fd string }{
		{"/dev/stdout", "1"}, {"/dev/stderr", "2"}, {"/dev/fd/3", "3"}, {"link", "3"}, {"log", "1"},
	} {
		t.Run(tc.path, func(t *testing.T) {
			script := "ln -s /proc/self/fd/3 link; " +
				"{ echo before >&FD; podfit check release.yaml -o junit=" + tc.path + "; echo after >&FD; } FD>log"
			log := newWorkspace(t).shell(strings.ReplaceAll(script, "FD", tc.fd))
			assert.Regexp(t, `(?s)^before\n<\?xml.*</testsuites>\nafter\n$`, log)
		})
	}
}

func TestAReportGoesThroughANamedPipe(t *testing.T) {
	w := newWorkspace(t)
	require.NoError(t, syscall.Mkfifo(filepath.Join(w.dir, "pipe"), 0o600))
	log := w.shell("cat pipe >log & podfit check release.yaml -o junit=pipe; wait; test -p pipe")
	assert.Contains(t, log, "</testsuites>")
}

func TestAReportIsRefusedTheFileOnStandardInput(t *testing.T) {
	log := newWorkspace(t).shell("cp release.yaml log; podfit check - -o json=log <log && exit 1; test $? = 2")
	assert.Equal(t, smallRelease, log)
}

func TestAnInterruptEndsTheWaitForAPipesReader(t *testing.T) {
	dir := t.TempDir()
	first, pipe := filepath.Join(dir, "first"), filepath.Join(dir, "pipe")
	require.NoError(t, syscall.Mkfifo(first, 0o600))
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	go func() { // once one report is read, the next is being written
		_, err := os.ReadFile(first)
		assert.NoError(t, err)
		cancel()
	}()
	body := func(cmd *cobra.Command, out *output) error { return out.finish(cmd, new(reportOf())) }
	got := runStub(ctx, nil, body, "stub", "-o", "json="+first, "-o", "junit="+pipe)
	assert.Equal(t, 3, got.status)
}
