package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/model/result"
)

const checkedPod = `apiVersion: v1
kind: Pod
metadata: {name: NAME}
spec:
  containers: [{name: main, image: app}]
`

func inCheckFolder(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"chart/Chart.yaml":  "apiVersion: v2\nname: c\nversion: 1.0.0",
		"chart/values.yaml": "nodeSelector: {}\ntolerations: []",
		"chart/templates/p.yaml": strings.Replace(checkedPod, "NAME",
			`"{{ .Release.Name }}-{{ .Capabilities.KubeVersion.Minor }}-{{ .Capabilities.APIVersions.Has "a/v1" }}"`, 1) +
			"  nodeSelector: {{ toJson .Values.nodeSelector }}\n  tolerations: {{ toJson .Values.tolerations }}\n",
		"ssd.yaml":      "nodeSelector: {ssd: true}",
		"nodes.yaml":    "general: {count: 1}",
		"lenient.yaml":  "version: 1\nrules: {invalid-field: warning}",
		"policy/p.rego": "package main\n\ndeny contains \"no pods\" if input.kind == \"Pod\"\n",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o750))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func runCheckLine(t *testing.T, line string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	stdin := strings.NewReader(strings.Replace(checkedPod, "NAME", "piped", 1))
	status = run(t.Context(), append([]string{"check"}, strings.Fields(line)...), stdin, &out, &errs)
	return status, out.String(), errs.String()
}

func TestCheckFlagsDecideTheStatus(t *testing.T) {
	inCheckFolder(t)
	for _, step := range []struct {
		line   string
		status int
		says   string
	}{
		{"chart", result.ExitClean, "1 workload"},
		{"-", result.ExitClean, "1 workload"},
		{"chart -f ssd.yaml", result.ExitFailed, "invalid-field"},
		{"chart --set nodeSelector.ssd=true", result.ExitFailed, "invalid-field"},
		{"chart --set-string nodeSelector.ssd=true", result.ExitClean, "1 workload checked"},
		{`chart --set-json nodeSelector={"ssd":1}`, result.ExitFailed, "the number 1"},
		{"chart --set nodeSelector.pool=db --nodes nodes.yaml", result.ExitFailed, "fits-no-node"},
		{"chart --policy policy", result.ExitFailed, "no pods"},
		{"chart -f ssd.yaml --config lenient.yaml", result.ExitClean, "invalid-field"},
		{"chart -f ssd.yaml --config lenient.yaml --fail-on warning", result.ExitFailed, "invalid-field"},
		{"chart -f ssd.yaml --write-baseline accepted.txt", result.ExitClean, "in the baseline"},
		{"chart -f ssd.yaml --baseline accepted.txt", result.ExitClean, "in the baseline"},
		{"chart --set nodeSelector.new=1 --baseline accepted.txt", result.ExitFailed, "nodeSelector.new"},
		{"- --set a=b", result.ExitClean, "values apply only to charts"},
		{"ssd.yaml", result.ExitBadInput, "no workload"},
		{"chart absent", result.ExitBadInput, "absent"},
		{"chart --nodes absent", result.ExitBadInput, "absent"},
		{"chart --namespace Team", result.ExitBadInput, `"Team" is not a namespace's name`},
		{"chart --set-literal nodeSelector.pool=a,b=c", result.ExitFailed, "a,b=c"},
		{"chart --set-file nodeSelector.pool=ssd.yaml", result.ExitFailed, "invalid-field"},
		{"- --set-file a=-", result.ExitBadInput, "standard input cannot hold both"},
		{"- -f -", result.ExitBadInput, "standard input cannot hold both"},
	} {
		status, stdout, stderr := runCheckLine(t, step.line)
		assert.Equal(t, step.status, status, "%s\n%s%s", step.line, stdout, stderr)
		assertStream(t, stdout+stderr, step.says)
	}
}

func TestCheckRendersWithHelmsFlags(t *testing.T) {
	inCheckFolder(t)
	_, stdout, stderr := runCheckLine(t, "chart -o json -f ssd.yaml -n team --release-name rel --kube-version 1.30.0 --api-versions a/v1")
	assert.Empty(t, stderr)
	var report result.Report
	require.NoError(t, json.Unmarshal([]byte(stdout), &report))
	require.NotEmpty(t, report.Findings)
	assert.Equal(t, "team Pod/rel-30-true", report.Findings[0].Namespace+" "+report.Findings[0].Object)
}

func TestAGatekeeperExportAddsNoSkips(t *testing.T) {
	inChart(t, tree{"r/web.yaml": podWith("web", ""), "r/podfit/tests/mine.yaml": podWith("mine", "")})
	status, _, stderr := runWords(t, "gatekeeper export --out r/podfit")
	require.Equal(t, result.ExitClean, status, stderr)
	assert.Equal(t, "status 0, 1 workloads, 1 passed\nskipped r/podfit/tests/mine.yaml: "+
		"it lies with a kustomization that does not use it; name the file to check it alone\n", outcomeOf(t, "check", "r"))
}
