package probe_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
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
