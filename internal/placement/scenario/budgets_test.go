package scenario

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/yaml"
)

func TestWhyPodDisruptionBudgetsRefuseAnEviction(t *testing.T) {
	for name, c := range map[string]struct {
		budgets, cause, fix string
		isUnready           bool
	}{
		"one needs every pod": {
			budgets: "{metadata: {name: web}, spec: {minAvailable: 3}, status: {expectedPods: 3, desiredHealthy: 3, currentHealthy: 2}}",
			cause:   "PodDisruptionBudget/web needs 3 healthy and has 2", fix: "(maxUnavailable: 1), or run more replicas.",
		},
		"one needs every pod, however many there are": {
			budgets: "{metadata: {name: web}, spec: {maxUnavailable: 0}, status: {expectedPods: 2, desiredHealthy: 2, currentHealthy: 2}}",
			cause:   "PodDisruptionBudget/web needs 2 healthy and has 2", fix: "(maxUnavailable: 1).",
		},
		"another pod is not Ready": {
			budgets: "{metadata: {name: web}, spec: {maxUnavailable: 1}, status: {expectedPods: 2, desiredHealthy: 1, currentHealthy: 1}}",
			cause:   "PodDisruptionBudget/web needs 1 healthy and has 1 of 2", fix: "Make the other pods Ready",
		},
		"no pod is Ready": {
			budgets: "{metadata: {name: web}, spec: {maxUnavailable: 1}, status: {expectedPods: 2, desiredHealthy: 1}}", isUnready: true,
			cause: "PodDisruptionBudget/web needs 1 healthy and has 0", fix: "unhealthyPodEvictionPolicy: AlwaysAllow",
		},
		"the pods have no controller": {
			budgets: "{metadata: {name: web}, spec: {maxUnavailable: 1}, status: {currentHealthy: 2}}",
			cause:   "PodDisruptionBudget/web cannot count its pods: no controller asks for any", fix: "minAvailable as a number",
		},
		"one cannot read the scale of a pod's owner": {
			budgets: "{metadata: {name: web}, status: {conditions: [{type: DisruptionAllowed, reason: SyncFailed, message: jobs have no scale}]}}",
			cause:   "PodDisruptionBudget/web cannot count its pods: jobs have no scale", fix: "minAvailable as a number",
		},
		"two cover the pod, whatever they allow": {
			budgets: "{metadata: {name: all}, status: {disruptionsAllowed: 1}}, {metadata: {name: web}, status: {disruptionsAllowed: 1}}",
			cause:   "PodDisruptionBudget/all and PodDisruptionBudget/web each cover it", fix: "one PodDisruptionBudget",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var budgets []*policyv1.PodDisruptionBudget
			require.NoError(t, yaml.UnmarshalStrict([]byte("["+c.budgets+"]"), &budgets))
			cause, fix := describeBudgets(budgets, !c.isUnready)
			assert.Equal(t, c.cause, cause)
			assert.Contains(t, fix, c.fix)
		})
	}
}
