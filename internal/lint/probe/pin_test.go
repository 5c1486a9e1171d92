package probe_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/lint/probe"
)

func TestPinChoosesFewKeysThatReachEveryPod(t *testing.T) {
	const tolerations = "[{key: dedicated, operator: Equal, value: db, effect: NoSchedule}]"
	pool := probe.Pool{
		Labels:      map[string]string{"pool": "db"},
		Tolerations: []corev1.Toleration{probe.Tolerate(corev1.Taint{Key: "dedicated", Value: "db", Effect: corev1.TaintEffectNoSchedule})},
	}
	for _, test := range []struct {
		name, chart, values string
		missed              []string
	}{
		{name: "global keys serve all", chart: "umbrella", values: "global: {nodeSelector: {pool: db}, tolerations: " + tolerations + "}"},
		{
			name: "a pod that shadows the global key gets its own", chart: "global-shadowed",
			values: "{global: {nodeSelector: {pool: db}, tolerations: " + tolerations + "}, worker: {nodeSelector: {pool: db}}}",
		},
		{
			name: "text keeps its default entries", chart: "text-values",
			values: `{nodeSelector: "pool: db\n", tolerations: "- key: spot\n  operator: Exists\n` +
				`- effect: NoSchedule\n  key: dedicated\n  operator: Equal\n  value: db\n"}`,
		},
		{
			name: "affinity stands in for a selector, and a switch is set with its key", chart: "lookalikes",
			values: "{placement: {enabled: true, tolerations: " + tolerations + "}, nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
				"{nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [db]}]}]}}}",
		},
		{
			name: "a JSON patch keeps its default steps", chart: "json-patch",
			values: "podTemplate: {patch: [{op: add, path: /spec/hostname, value: web}, {op: add, path: /spec/nodeSelector, value: {pool: db}}, " +
				"{op: add, path: /spec/tolerations, value: " + tolerations + "}]}",
		},
		{
			name: "a pod that no key reaches is named", chart: failingExample("pod-not-steerable"),
			values: "{nodeSelector: {pool: db}, tolerations: " + tolerations + "}", missed: []string{"Job/migrate"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			pinning, err := run(t, test.chart).Pin(t.Context(), pool, true)
			require.NoError(t, err)
			var want map[string]any
			require.NoError(t, yaml.Unmarshal([]byte(test.values), &want))
			assert.Equal(t, want, pinning.Values)
			var missed []string
			for _, pod := range pinning.Pods {
				if pod.Missed != "" {
					missed = append(missed, pod.Workload)
				}
			}
			assert.Equal(t, test.missed, missed)
		})
	}
}

func TestPinLeavesNoPodTiedToAnotherPool(t *testing.T) {
	const (
		pinned = "nodeSelector: {team: db}"
		linux  = "{key: kubernetes.io/os, operator: In, values: [linux]}"
		system = "{key: pool, operator: In, values: [system]}"
	)
	requiring := func(expressions string) string {
		return "\naffinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [" + expressions + "]}]}}}"
	}
	asText := job("a", tolerates+"nodeSelector: {{ .Values.nodeSelector | nindent 8 }}")
	for name, c := range map[string]struct{ values, mine, template, pin, want, missed string }{
		"a default for another pool is null, and the system stays": {
			values: "nodeSelector: {pool: system, kubernetes.io/os: linux}", template: sound, want: "nodeSelector: {team: db, pool: null}",
		},
		"a label that is pinned too stays": {values: poolDefault, template: sound, pin: "team=db,pool=system", want: "nodeSelector: {team: db, pool: system}"},
		"an architecture only narrows": {
			values: poolDefault, template: sound, pin: "kubernetes.io/arch=arm64", want: "nodeSelector: {kubernetes.io/arch: arm64}",
		},
		"text loses the entry": {
			values: `nodeSelector: "pool: system\nteam: web\nkubernetes.io/os: linux"`, template: asText,
			want: `nodeSelector: "kubernetes.io/os: linux\nteam: db\n"`,
		},
		"a key that is merged in loses it": {
			values:   bothKeys + "a: {nodeSelector: {pool: system}}",
			template: job("a", tolerates+"nodeSelector: {{ merge (dict) .Values.a.nodeSelector .Values.nodeSelector | toJson }}"),
			want:     pinned + "\na: {nodeSelector: {pool: null}}",
		},
		"required affinity loses the expression": {values: bothKeys + requiring(system+", "+linux), template: attracts, want: pinned + requiring(linux)},
		"a term is not left empty": {
			values: bothKeys + requiring(system), template: attracts, want: pinned + requiring("{key: team, operator: In, values: [db]}"),
		},
		"affinity that the pool meets stays": {values: bothKeys + requiring("{key: spot, operator: DoesNotExist}"), template: attracts, want: pinned},
		"a label that the template writes is named": {
			values: bothKeys, template: job("a", tolerates+"nodeSelector: {{ merge (dict `pool` `system`) .Values.nodeSelector | toJson }}"),
			want: pinned, missed: "no value was found that drops what it asks of the node label pool",
		},
		"so is one that only the user's values have": {
			values: poolDefault, mine: "nodeSelector: {pool: web, disk: ssd}", template: sound,
			want: "nodeSelector: {team: db, pool: null}", missed: "no value was found that drops what it asks of the node label disk",
		},
		"so is one that the chart requires": {
			values: poolDefault, template: sound + "\n# {{ required `a pool` .Values.nodeSelector.pool }}",
			want: pinned, missed: "no value was found that drops what it asks of the node label pool",
		},
	} {
		t.Run(name, func(t *testing.T) {
			pool, err := labels.ConvertSelectorToLabelsMap(cmp.Or(c.pin, "team=db"))
			require.NoError(t, err)
			pinning, err := probeChart(t, c.values, c.mine, c.template).Pin(t.Context(), probe.Pool{Labels: pool}, true)
			require.NoError(t, err)
			got, err := yaml.Marshal(pinning.Values)
			require.NoError(t, err)
			assert.YAMLEq(t, c.want, string(got))
			assert.Equal(t, []probe.PinnedPod{{Workload: "Job/a", Missed: c.missed}}, pinning.Pods)
		})
	}
}

func TestPinSetsNoNullThatHelmWouldRender(t *testing.T) {
	pinning, err := probeFiles(t, map[string]string{
		"values.yaml": "sub: {nodeSelector: {tier: b}}", "mine.yaml": "",
		"charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}", "charts/sub/values.yaml": poolDefault,
		"charts/sub/templates/a.yaml": sound,
	}).Pin(t.Context(), probe.Pool{Labels: map[string]string{"team": "db"}}, true)
	require.NoError(t, err)
	got, err := yaml.Marshal(pinning.Values)
	require.NoError(t, err)
	assert.YAMLEq(t, "sub: {nodeSelector: {team: db, pool: null}}", string(got))
	assert.Equal(t, []probe.PinnedPod{{Workload: "Job/a", Missed: "no value was found that drops what it asks of the node label tier"}}, pinning.Pods)
}

func TestPinDropsASubchartsGlobalDefault(t *testing.T) {
	pinning, err := probeFiles(t, map[string]string{
		"values.yaml": "", "mine.yaml": "", "charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}",
		"charts/sub/values.yaml":      "global: {nodeSelector: {pool: a}}",
		"charts/sub/templates/a.yaml": strings.ReplaceAll(sound, ".Values.nodeSelector", ".Values.global.nodeSelector"),
	}).Pin(t.Context(), probe.Pool{Labels: map[string]string{"team": "db"}}, true)
	require.NoError(t, err)
	got, err := yaml.Marshal(pinning.Values)
	require.NoError(t, err)
	assert.YAMLEq(t, "global: {nodeSelector: {team: db, pool: null}}", string(got))
	assert.Equal(t, []probe.PinnedPod{{Workload: "Job/a"}}, pinning.Pods)
}
