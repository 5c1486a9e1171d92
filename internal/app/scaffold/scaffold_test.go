package scaffold_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/podfit/podfit/internal/cluster"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/app/runner"
	"github.com/podfit/podfit/internal/app/scaffold"
	"github.com/podfit/podfit/internal/cluster/embedded"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/source"
	"github.com/podfit/podfit/internal/source/helm"
)

func TestWrittenSuitePassesAndKeepsFaultsInSight(t *testing.T) {
	controlPlane := &embedded.Cluster{}
	err := controlPlane.Create(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, controlPlane.Destroy(context.WithoutCancel(t.Context()))) })
	checker, err := check.New(t.Context(), check.Options{})
	require.NoError(t, err)
	run := func(cases []suite.Case) (*result.Report, error) {
		return (&runner.Runner{Checker: checker}).RunAll(t.Context(), cases, func() (cluster.Cluster, error) { return controlPlane, nil }, func(string) {})
	}

	for _, test := range []struct {
		name, source string
		isChart      bool
		holds        []string
	}{
		{"a correct chart is held to a dedicated pool", "../../lint/probe/testdata/umbrella", true, []string{
			"\n      - {pods: \"*\", onlyOn: [dedicated]}", "\n      - {drain: each}",
		}},
		{"a pod that no key steers is a comment", "../../../policies/rules/pod-not-steerable/fail", true, []string{
			"\n      - {pods: Deployment/web, onlyOn: [dedicated]}", "# - {pods: Job/migrate, onlyOn: [dedicated]}",
		}},
		{"a kustomization gets the nodes that it asks for", "../../../fixtures/manager-overlay/system", false, []string{"onlyOn: ["}},
		{"workloads of one name are told apart", "testdata/namesakes.yaml", false, []string{"\n      - {pods: default/Deployment/web, onlyOn: [front]}"}},
		{"plain files keep what fails today", "testdata/failing.yaml", false, []string{
			`gpu: {count: 5, zones: [a, b, c], labels: {accelerator: gpu, spot: "true"}`, "\n      - {pods: Deployment/train, onlyOn: [gpu]}",
			"# - {drain: each}", "{pods: Job/urgent, pending: 1}", "findings: [spread-selects-nothing]",
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			input, err := scaffold.Read(t.Context(), nil, test.source, helm.Options{}, nil)
			require.NoError(t, err)
			assert.Equal(t, test.isChart, input.Pinning != nil)
			draft := scaffold.New(input)
			require.NoError(t, draft.Verify(run))

			file := filepath.Join(t.TempDir(), "first.suite.yaml")
			text, err := draft.YAML(filepath.Dir(file))
			require.NoError(t, err)
			for _, part := range test.holds {
				assert.Contains(t, string(text), part)
			}
			require.NoError(t, os.WriteFile(file, text, 0o600))
			written, err := suite.Load(file, source.HoldsChart)
			require.NoError(t, err)
			assert.Equal(t, "release-name", written.Cases[0].ReleaseName)
			report, err := run(written.Cases)
			require.NoError(t, err)
			require.Len(t, report.Cases, len(written.Cases))
			for _, c := range report.Cases {
				assert.Equal(t, result.Passed, c.Status, "%s: %v", c.Name, c.Failures)
			}
		})
	}
}
