package probe_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/podfit/podfit/internal/lint/probe"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/source"
	"github.com/podfit/podfit/internal/source/helm"
)

// failingExample is the folder of the chart that a rule's documentation shows.
func failingExample(id string) string { return filepath.Join("../../../policies/rules", id, "fail") }

func load(t *testing.T, name string, set ...string) source.Source {
	t.Helper()
	if name == filepath.Base(name) {
		name = filepath.Join("testdata", name)
	}
	chart, err := source.Source{Kind: source.HelmChart, Path: name, Options: helm.Options{Set: set}}.Open(t.Context())
	require.NoError(t, err)
	return chart
}

func run(t *testing.T, name string, set ...string) *probe.Result {
	t.Helper()
	found, err := probe.Run(t.Context(), load(t, name, set...), nil, nil)
	require.NoError(t, err)
	return found
}

func aboveInfo(found *probe.Result) []result.Finding {
	return slices.DeleteFunc(slices.Clone(found.Findings), func(f result.Finding) bool { return f.Severity == result.Info })
}

func summaries(findings []result.Finding) []string {
	lines := []string{}
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s %s %s %s", f.Severity, f.Rule, f.Object, f.Path))
	}
	return lines
}

func row(t *testing.T, found *probe.Result, workload string) result.ProbedPod {
	t.Helper()
	at := slices.IndexFunc(found.Table.Pods, func(p result.ProbedPod) bool { return p.Workload == workload })
	require.GreaterOrEqual(t, at, 0, "no row for %s", workload)
	return found.Table.Pods[at]
}

const spec = " spec.template.spec"

var faults = []struct {
	name, chart string
	want        []string
	says        string
}{
	{"a chart with no keys cannot be steered", "no-keys", []string{
		"error pod-not-steerable Deployment/web" + spec + ".nodeSelector",
		"error pod-not-steerable Deployment/web" + spec + ".tolerations",
	}, "no value sends this pod to a node pool"},
	{"a hook that reads no key is an error", failingExample("pod-not-steerable"), []string{
		"error pod-not-steerable Job/migrate" + spec + ".nodeSelector",
		"error pod-not-steerable Job/migrate" + spec + ".tolerations",
	}, "the key nodeSelector reaches other pods"},
	{"a DaemonSet is a warning, and a test pod is not", "test-and-daemon", []string{
		"warning pod-not-steerable DaemonSet/agent" + spec + ".nodeSelector",
		"warning pod-not-steerable DaemonSet/agent" + spec + ".tolerations",
	}, "no value sends"},
	{"a wrong scope breaks the chart", failingExample("value-breaks-chart"), []string{
		"error value-breaks-chart Deployment/web" + spec + ".tolerations",
	}, "does not render with tolerations set"},
	{"a block at the wrong depth is misplaced", "wrong-depth", []string{
		"error misplaced-field Deployment/web" + spec + ".containers[0].tolerations",
	}, "with tolerations set"},
	{"a label value without quotes is invalid", "unquoted", []string{
		"error invalid-field Deployment/web" + spec + ".nodeSelector",
	}, "with nodeSelector set"},
	{"a field that the value writes again is a duplicate", "written-twice", []string{
		"error duplicate-key Deployment/web" + spec + ".nodeSelector",
	}, "with nodeSelector set"},
	{"a duplicate that takes two keys names both", "twice-together", []string{
		"error duplicate-key Deployment/web" + spec + ".nodeSelector",
	}, "with global.nodeSelector and nodeSelector set"},
	{"a key that nothing reads is ignored", failingExample("value-ignored"), []string{
		"warning value-ignored Chart/value-ignored affinity",
	}, "setting it changes no pod"},
	{"a key behind another key's guard is ignored", "wrong-guard", []string{
		"warning pod-not-steerable Deployment/worker" + spec + ".tolerations",
		"warning value-ignored Chart/wrong-guard worker.tolerations",
	}, "only while another is set"},
	{"a global key that skips a pod misses it", failingExample("value-misses-pod"), []string{
		"warning value-misses-pod Deployment/worker" + spec + ".tolerations",
	}, "global.tolerations reaches other pods"},
	{"a global key that a default shadows misses the pod", "global-shadowed", []string{
		"warning value-misses-pod Deployment/worker" + spec + ".nodeSelector",
	}, "the default of worker.nodeSelector shadows it"},
	{"a schema that takes no valid value breaks the chart", "schema-refuses", []string{
		"error value-breaks-chart Chart/schema-refuses tolerations",
	}, "values.schema.json refuses it"},
	{"a pod behind a switch is probed", "switched-off", []string{
		"error pod-not-steerable Job/backup-podfit" + spec + ".tolerations",
	}, "no value gives this pod tolerations"},
	{"a hook that only an upgrade renders is probed", "upgrade-hook", []string{
		"error pod-not-steerable Job/migrate" + spec + ".tolerations",
	}, "--is-upgrade"},
	{"a mapped resource is judged at its own paths", "custom-resource", []string{
		"error pod-not-steerable Prometheus/main spec.tolerations",
	}, "no value gives this pod tolerations"},
}

func TestFindsEachKindOfFault(t *testing.T) {
	for _, test := range faults {
		t.Run(test.name, func(t *testing.T) {
			findings := aboveInfo(run(t, test.chart))
			require.Equal(t, test.want, summaries(findings))
			assert.Contains(t, findings[0].Message, test.says)
			assert.NotEmpty(t, findings[0].Fix)
		})
	}
}

func TestValuesOfAFindingReproduceItInAPlainRender(t *testing.T) {
	for _, test := range faults {
		t.Run(test.name, func(t *testing.T) {
			for _, f := range aboveInfo(run(t, test.chart)) {
				docs, err := load(t, test.chart).Chart.Render(t.Context(), helm.Options{Values: f.Values, Upgrade: strings.Contains(f.Message, "--is-upgrade")})
				if f.Rule == probe.ValueBreaksChart {
					require.Error(t, err)
					continue
				}
				require.NoError(t, err)
				objects, decoded, err := manifest.Decode(docs, manifest.Options{})
				require.NoError(t, err)
				switch f.Rule {
				case probe.ValueIgnored:
					require.NotEmpty(t, f.Values)
					for _, doc := range docs {
						assert.NotContains(t, string(doc.YAML), "example.com/probe")
					}
				case probe.PodNotSteerable, probe.ValueMissesPod:
					at := slices.IndexFunc(objects, func(o *manifest.Object) bool { return o.Ref() == f.Object })
					require.GreaterOrEqual(t, at, 0)
					assert.NotContains(t, fmt.Sprint(objects[at].Object), "example.com/probe")
				default:
					assert.Contains(t, fmt.Sprint(summaries(decoded)), summaries([]result.Finding{f})[0])
				}
			}
		})
	}
}

func TestIsQuietOnSoundCharts(t *testing.T) {
	for _, chart := range []string{"text-values", "patch", "json-patch", "lookalikes", "umbrella"} {
		t.Run(chart, func(t *testing.T) {
			found := run(t, chart)
			assert.Empty(t, summaries(aboveInfo(found)))
			assert.Empty(t, found.Skipped)
			assert.NotEmpty(t, found.Table.Pods)
		})
	}
}

func TestTableNamesTheKeysThatWorkAlone(t *testing.T) {
	umbrella := run(t, "umbrella")
	web := row(t, umbrella, "Deployment/web")
	assert.Equal(t, result.Steering{Keys: []string{"web.nodeSelector", "global.nodeSelector"}, Precedence: "merges"}, web.NodeSelector)
	assert.Equal(t, result.Steering{Keys: []string{"web.tolerations", "global.tolerations"}, Precedence: "replaces"}, web.Tolerations)
	assert.Empty(t, web.Affinity.Keys)
	assert.Equal(t, []string{"cache.nodeSelector", "global.nodeSelector"}, row(t, umbrella, "StatefulSet/cache").NodeSelector.Keys)

	sessions := row(t, umbrella, "StatefulSet/sessions")
	assert.Equal(t, []string{"sessions.tolerations", "global.tolerations"}, sessions.Tolerations.Keys)
	assert.Equal(t, map[string]any{"sessions": map[string]any{"enabled": true}}, sessions.EnabledBy)

	assert.Equal(t, []string{"workload.merge.spec.template.spec.affinity"}, row(t, run(t, "patch"), "Deployment/web").Affinity.Keys)

	assert.Equal(t, []string{"podTemplate.patch"}, row(t, run(t, "json-patch"), "Deployment/web").Affinity.Keys)

	gated := row(t, run(t, "lookalikes"), "Deployment/web")
	assert.Equal(t, []string{"nodeAffinity"}, gated.Affinity.Keys)
	assert.Equal(t, map[string]any{"placement": map[string]any{"enabled": true}}, gated.Tolerations.Requires)
}

func TestWorkloadThatCannotBeTurnedOnIsSkippedAndItsKeyIsNotCalledDead(t *testing.T) {
	found := run(t, "switched-off")
	assert.Equal(t, map[string]any{"mode": "distributed"}, row(t, found, "Deployment/reader").EnabledBy)
	require.Len(t, found.Skipped, 1)
	assert.Contains(t, found.Skipped[0].What, "licensed.yaml")
	assert.Contains(t, found.Skipped[0].Reason, "this needs a licence")
	assert.NotContains(t, fmt.Sprint(summaries(found.Findings)), probe.ValueIgnored)
}

func TestPodThatTakesOnlyAWordIsSkippedAndOneThatToleratesAllNeedsNoKey(t *testing.T) {
	found := run(t, "pool-name")
	assert.Empty(t, summaries(aboveInfo(found)))
	require.Len(t, found.Skipped, 1)
	assert.Equal(t, "probe of nodeSelector of Deployment/web", found.Skipped[0].What)
	assert.Contains(t, found.Skipped[0].Reason, "pool fills in a part of its nodeSelector")
}

func TestPodsOfOneLoopShareRenders(t *testing.T) {
	var renders atomic.Int64
	found, err := probe.Run(t.Context(), load(t, "loop"), nil, func(string) { renders.Add(1) })
	require.NoError(t, err)
	require.Len(t, found.Table.Pods, 6)
	assert.Equal(t, []string{"groups[5].tolerations"}, row(t, found, "Deployment/f").Tolerations.Keys)
	assert.Less(t, renders.Load(), int64(12), "fewer renders than keys")
}

func TestMissingAffinityAndSpreadAreOnlyInfo(t *testing.T) {
	assert.Equal(t, []string{
		"info pod-not-steerable Deployment/web" + spec + ".affinity",
		"info pod-not-steerable Deployment/web" + spec + ".topologySpreadConstraints",
	}, summaries(run(t, "text-values").Findings))
}

func TestUsersOwnValueIsNoShadowingDefault(t *testing.T) {
	assert.Empty(t, summaries(aboveInfo(run(t, "umbrella", "cache.nodeSelector.pool=db"))))
}

func TestFindingsPointAtTheLineAtFault(t *testing.T) {
	ignored := aboveInfo(run(t, failingExample("value-ignored")))[0]
	assert.Equal(t, filepath.Join(failingExample("value-ignored"), "values.yaml"), ignored.File)
	assert.Equal(t, 3, ignored.Line)
	broken := aboveInfo(run(t, failingExample("value-breaks-chart")))[0]
	assert.Equal(t, filepath.Join(failingExample("value-breaks-chart"), "templates", "web.yaml"), broken.File)
	assert.Equal(t, 21, broken.Line)
}

func TestFreshHelmChartIsClean(t *testing.T) {
	dir, err := chartutil.Create("fresh", t.TempDir())
	require.NoError(t, err)
	assert.Empty(t, summaries(aboveInfo(run(t, dir))))
}

func TestChartThatDoesNotRenderIsBadInput(t *testing.T) {
	_, err := probe.Run(t.Context(), load(t, "switched-off", "licensed.enabled=true"), nil, nil)
	assert.True(t, result.IsBadInput(err), "%v", err)
}

func TestCancelledProbeGivesNoResult(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := probe.Run(ctx, load(t, failingExample("pod-not-steerable")), nil, func(string) { cancel() })
	assert.ErrorIs(t, err, context.Canceled)
}
