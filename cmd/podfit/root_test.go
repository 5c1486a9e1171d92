package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/model/result"
)

// stubRun is how a run of a stub command ended.
type stubRun struct {
	status         int
	stdout, stderr string
}

// runStub runs podfit with one more command, `stub`, which has the report flags and the given body.
func runStub(ctx context.Context, stdin io.Reader, body func(*cobra.Command, *output) error, args ...string) stubRun {
	stub := &cobra.Command{Use: "stub", Args: cobra.NoArgs}
	out := addOutputFlags(stub)
	out.addBaselineFlags(stub)
	stub.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := out.validate(); err != nil {
			return err
		}
		return body(cmd, out)
	}
	root := newRootCommand()
	root.AddCommand(stub)
	var stdout, stderr strings.Builder
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	status := execute(ctx, root, args, stdin)
	return stubRun{status, stdout.String(), stderr.String()}
}

func runFailing(t *testing.T, err error, args ...string) stubRun {
	return runStub(t.Context(), nil, func(*cobra.Command, *output) error { return err }, args...)
}

func runReporting(t *testing.T, r result.Report, args ...string) stubRun {
	body := func(cmd *cobra.Command, out *output) error { return out.finish(cmd, &r) }
	return runStub(t.Context(), nil, body, append([]string{"stub"}, args...)...)
}

func reportOf(levels ...result.Severity) result.Report {
	r := result.Report{Summary: result.Summary{Workloads: 1}}
	for _, level := range levels {
		r.Findings = append(r.Findings, result.Finding{Rule: "r", Severity: level, Object: "Job/a", Message: "m"})
	}
	return r
}

func TestUsageErrorsExit2(t *testing.T) {
	for args, want := range map[string]string{
		"stbu":                           "Did you mean this?",
		"stub --nope":                    "Run 'podfit stub --help' for usage.",
		"stub extra":                     `unknown command "extra"`,
		"completion csh":                 `unknown command "csh"`,
		"stub -o yaml":                   `unknown format "yaml"`,
		"stub -o json=":                  "no file follows",
		"stub -o json=.":                 "is a folder",
		"stub -o json=absent/r":          "there is no folder absent",
		"stub -o json -o sarif":          "already goes to standard output",
		"stub -o json=r -o sarif=./r":    "already goes to r",
		"stub --fail-on sometimes":       `unknown level "sometimes"`,
		"stub --baseline absent.json":    "absent.json: no such file",
		"stub --write-baseline absent/b": "there is no folder absent",

		"stub --baseline a --write-baseline b": "to record one, not both",
		"fix c --plain-http":                   "unknown flag: --plain-http",
	} {
		t.Run(args, func(t *testing.T) {
			got := runFailing(t, nil, strings.Fields(args)...)
			assert.Equal(t, result.ExitBadInput, got.status)
			assert.Contains(t, got.stderr, want)
			assert.Empty(t, got.stdout)
		})
	}
}

func TestErrorsAreClassedAndMadePlain(t *testing.T) {
	assert.Equal(t, stubRun{2, "", "podfit: a.yaml:3: \\x1b[2J\n        \\::error::x\n"},
		runFailing(t, result.BadInput("a.yaml", 3, "\x1b[2J\n::error::x"), "stub"))
	assert.Equal(t, stubRun{3, "", "podfit: disk full\n"}, runFailing(t, errors.New("disk full"), "stub"))
}

func TestAnInterruptEndsABlockedReadAndWaitsForTheCleanUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stdin, feed := io.Pipe()
	t.Cleanup(func() { assert.NoError(t, feed.Close()) })
	go func() {
		_, err := feed.Write([]byte("kind:"))
		assert.NoError(t, err)
		cancel()
	}()
	cleaned := false
	got := runStub(ctx, stdin, func(cmd *cobra.Command, out *output) error {
		defer func() { cleaned = true }()
		_, err := io.ReadAll(cmd.InOrStdin())
		return errors.Join(err, out.finish(cmd, new(reportOf())))
	}, "stub")
	assert.Equal(t, stubRun{3, "", "podfit: interrupted\n"}, got)
	assert.True(t, cleaned)
}

func TestSeveralReportsInOneRun(t *testing.T) {
	t.Chdir(t.TempDir())
	got := runReporting(t, reportOf(result.Warning), "-o", "junit=r.xml", "-o", "sarif=r.sarif", "--fail-on", "warning")
	assert.Equal(t, result.ExitFailed, got.status)
	assert.Contains(t, got.stdout, "1 workload checked: 1 warning", "text goes to standard output when nothing else does")
	for file, want := range map[string]string{"r.xml": `failures="1"`, "r.sarif": `"ruleId": "r"`} {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Contains(t, string(data), want)
	}
	assert.Regexp(t, `(?s)^warning .*\n::warning `, runReporting(t, reportOf(result.Warning), "-o", "text", "-o", "github").stdout)
}

func TestAClosedPipeCostsNoOtherReport(t *testing.T) {
	file := filepath.Join(t.TempDir(), "r.json")
	reader, writer := io.Pipe()
	require.NoError(t, reader.Close())
	got := runStub(t.Context(), nil, func(cmd *cobra.Command, out *output) error {
		cmd.SetOut(writer)
		return out.finish(cmd, new(reportOf()))
	}, "stub", "-o", "text", "-o", "json="+file)
	assert.Equal(t, stubRun{3, "", "podfit: the text report: " + io.ErrClosedPipe.Error() + "\n"}, got)
	assert.FileExists(t, file)
}

func TestWhatWasNotCheckedGoesToStandardError(t *testing.T) {
	partial := reportOf()
	partial.Errors = []result.InputError{{File: "a.yaml", Line: 2, Message: "not YAML"}}
	for want, r := range map[string]result.Report{
		"podfit: a.yaml:2: not YAML\n":                      partial,
		"podfit: nothing to check: no workload was found\n": {},
	} {
		got := runReporting(t, r, "-o", "json")
		assert.Equal(t, result.ExitBadInput, got.status)
		assert.Equal(t, want, got.stderr)
	}
}

func TestAdoptingABaseline(t *testing.T) {
	t.Chdir(t.TempDir())
	accepted := stubRun{0, "1 workload checked: no findings (1 in the baseline)\n", ""}
	assert.Equal(t, accepted, runReporting(t, reportOf(result.Error), "--write-baseline", "b.json"))

	incomplete := runReporting(t, result.Report{}, "--write-baseline", "b.json")
	assert.Contains(t, incomplete.stderr, "b.json was not written")

	assert.Equal(t, accepted, runReporting(t, reportOf(result.Error), "--baseline", "b.json"))
	assert.Equal(t, result.ExitFailed, runReporting(t, reportOf(result.Error, result.Error), "--baseline", "b.json").status)
}

func TestShellCompletion(t *testing.T) {
	assert.Contains(t, runFailing(t, nil, "completion", "bash").stdout, "__start_podfit")
	assert.Contains(t, runFailing(t, nil, "__complete", "stub", "-o", "").stdout, "sarif\n")
}

func TestUnderHelmTheNamespaceComesFromHelm(t *testing.T) {
	t.Setenv("HELM_NAMESPACE", "storage")
	for plugin, want := range map[string]string{"podfit": "storage", "": "default"} {
		t.Setenv("HELM_PLUGIN_NAME", plugin)
		root, check := &cobra.Command{Use: "podfit"}, &cobra.Command{Use: "check", Run: func(*cobra.Command, []string) {}}
		namespace := check.Flags().String("namespace", "default", "")
		root.AddCommand(check)
		require.Zero(t, execute(t.Context(), root, []string{"check"}, nil))
		assert.Equal(t, want, *namespace)
	}
}
