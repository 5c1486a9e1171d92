package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/model/result"
)

const (
	probeCharts     = "../../internal/lint/probe/testdata/"
	unsteerableHook = "../../policies/rules/pod-not-steerable/fail"
)

func runWords(t *testing.T, line string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	status = run(t.Context(), strings.Fields(line), strings.NewReader(""), &out, &errs)
	return status, out.String(), errs.String()
}

// assertStream takes an empty part to mean that nothing was printed.
func assertStream(t *testing.T, printed, part string) {
	t.Helper()
	if part == "" {
		assert.Empty(t, printed)
	} else {
		assert.Contains(t, printed, part)
	}
}

func TestProbeCommandLines(t *testing.T) {
	for _, test := range []struct {
		name, line     string
		status         int
		stdout, stderr string
	}{
		{"check probes a chart", "check " + unsteerableHook, 1, "pod-not-steerable", ""},
		{"check can leave the probe out", "check --no-probe " + unsteerableHook, 0, "no findings", ""},
		{"the table is no verdict", "probe " + unsteerableHook, 0, "no key", ""},
		{"the table shows a key's switch", "probe " + probeCharts + "lookalikes", 0, "placement.tolerations  (with ", ""},
		{"skips are told", "probe " + probeCharts + "switched-off", 0, "Deployment/reader", "this needs a licence"},
		{"a pin prints values", "probe --pin pool=db " + probeCharts + "umbrella", 0, "global:\n  nodeSelector:\n    pool: db\n", ""},
		{"a pod left behind fails the pin", "probe --tolerate spot:NoSchedule " + unsteerableHook, 1, "operator: Exists", "Job/migrate is left behind"},
		{"a pin needs a value", "probe --pin pool " + probeCharts + "umbrella", 2, "", "not a node label"},
		{"a label has one value", "probe --pin a=1 --pin a=2 " + probeCharts + "umbrella", 2, "", "only one value"},
		{"a taint needs its effect", "probe --tolerate a=b " + probeCharts + "umbrella", 2, "", "--tolerate"},
		{"only a chart is probed", "probe ../../fixtures/manager-overlay", 2, "", "Chart.yaml"},
	} {
		t.Run(test.name, func(t *testing.T) {
			status, stdout, stderr := runWords(t, test.line)
			assert.Equal(t, test.status, status, stderr)
			assertStream(t, stdout, test.stdout)
			assertStream(t, stderr, test.stderr)
		})
	}
}

func TestProbeAndCheckPrintTheSameTableAsJSON(t *testing.T) {
	var table result.Probe
	_, stdout, _ := runWords(t, "probe -o json "+probeCharts+"umbrella")
	require.NoError(t, json.Unmarshal([]byte(stdout), &table))
	require.Len(t, table.Pods, 3)

	var report result.Report
	_, stdout, _ = runWords(t, "check -o json "+probeCharts+"umbrella")
	require.NoError(t, json.Unmarshal([]byte(stdout), &report))
	assert.Equal(t, []result.Probe{table}, report.Probes)
}

func TestInitRefuses(t *testing.T) {
	for _, test := range []struct{ name, line, stderr string }{
		{"to overwrite", "init --out probe_test.go " + probeCharts + "umbrella", "never overwrites"},
		{"standard input", "init -", "cannot read standard input"},
		{"a folder that is not there", "init --out absent/a.suite.yaml " + probeCharts + "umbrella", "there is no folder"},
		{"a source with no workload", "init " + probeCharts + "umbrella/values.yaml", "no workload"},
	} {
		t.Run(test.name, func(t *testing.T) {
			status, _, stderr := runWords(t, test.line)
			assert.Equal(t, result.ExitBadInput, status)
			assert.Contains(t, stderr, test.stderr)
		})
	}
}
