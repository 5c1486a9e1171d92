package policy

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/model/result"
)

const broker = "apiVersion: queues.example.com/v1\nkind: MessageBroker\nmetadata: {name: orders, namespace: %s}\nspec: %s"

func onlyFinding(t *testing.T, stream string) result.Finding {
	t.Helper()
	findings, err := newEngine(t, Options{}).Evaluate(t.Context(), Input{Objects: decodeMapped(t, stream)})
	require.NoError(t, err)
	require.Len(t, findings, 1)
	return findings[0]
}

func TestABudgetMayBeForTheUnknownPodsOfAnUnmappedResource(t *testing.T) {
	engine := newEngine(t, Options{})
	for name, c := range map[string]struct {
		namespace, spec, labels string
		want                    result.Severity
	}{
		"by its name":                     {"default", "{replicas: 3}", "{app: orders}", result.Info},
		"by a name made of its name":      {"default", "{tolerations: [{key: a}]}", "{app: orders-server}", result.Info},
		"by its kind":                     {"default", "{image: broker}", "{app: message-broker}", result.Info},
		"by its operator's domain":        {"default", "{sets: [{count: 3}]}", "{example.com/role: leader}", result.Info},
		"by the labels that it holds":     {"default", "{template: {metadata: {labels: {a: b}}, spec: {containers: []}}}", "{a: b}", result.Info},
		"not by only some of them":        {"default", "{replicas: 3, podLabels: {a: b}}", "{a: b, c: d}", result.Warning},
		"not by unrelated labels":         {"default", "{replicas: 3}", "{app: web}", result.Warning},
		"not by a part of a word":         {"default", "{replicas: 3}", "{app: borders}", result.Warning},
		"not from another namespace":      {"other", "{replicas: 3}", "{app: orders}", result.Warning},
		"not if it shows no sign of pods": {"default", "{privateKey: {size: 2048}, resources: [pods]}", "{app: orders}", result.Warning},
	} {
		t.Run(name, func(t *testing.T) {
			stream := fmt.Sprintf(broker+pdb+"{maxUnavailable: 1, selector: {matchLabels: %s}}", c.namespace, c.spec, c.labels)
			findings, err := engine.Evaluate(t.Context(), Input{Objects: decodeMapped(t, stream)})
			require.NoError(t, err)
			require.Len(t, findings, 1)
			assert.Equal(t, "pdb-selects-nothing", findings[0].Rule)
			assert.Equal(t, c.want, findings[0].Severity)
		})
	}
}

func TestATermMayBeForTheUnknownPodsOfAnUnmappedResource(t *testing.T) {
	const term = "{topologyKey: rack, labelSelector: {matchLabels: {app: orders}}"
	beside := fmt.Sprintf(broker, "default", "{replicas: 3}") + "\n---\n" + collector

	near := onlyFinding(t, beside+"{affinity: {podAffinity: {"+required+": ["+term+"}]}}}")
	assert.Equal(t, result.Info, near.Severity)
	assert.Contains(t, near.Message, "; it may be meant for the pods of MessageBroker/orders, whose labels are not known")
	assert.Equal(t, "To have it checked, map MessageBroker under workloads in podfit.yaml.", near.Fix)

	spread := onlyFinding(t, beside+"{topologySpreadConstraints: ["+term+", maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]}")
	assert.Equal(t, result.Warning, spread.Severity, "a spread constraint is about a workload's own pods")
}

func TestAMappedResourceHasNoUnknownPods(t *testing.T) {
	finding := onlyFinding(t, etcd+"{size: 3}"+pdb+"{maxUnavailable: 1, selector: {matchLabels: {cluster: db}}}")
	assert.Equal(t, result.Warning, finding.Severity)
}
