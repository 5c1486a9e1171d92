package scenario

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/yaml"
)

func TestWhyPodDisruptionBudgetsRefuseAnEviction(t *testing.T) {
	for name, c := range map[string]struct{ budgets, cause, fix string }{
		"one has too few healthy pods": {
			"{metadata: {name: web}, status: {desiredHealthy: 3, currentHealthy: 2, conditions: [{type: DisruptionAllowed, reason: InsufficientPods}]}}",
			"PodDisruptionBudget/web needs 3 healthy and has 2", "maxUnavailable: 1",
		},
		"one cannot read the scale of a pod's owner": {
			"{metadata: {name: web}, status: {conditions: [{type: DisruptionAllowed, reason: SyncFailed, message: jobs have no scale}]}}",
			"PodDisruptionBudget/web cannot count its pods: jobs have no scale", "minAvailable as a number",
		},
		"two cover the pod, whatever they allow": {
			"{metadata: {name: all}, status: {disruptionsAllowed: 1}}, {metadata: {name: web}, status: {disruptionsAllowed: 1}}",
			"PodDisruptionBudget/all and PodDisruptionBudget/web each cover it", "one PodDisruptionBudget",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var budgets []*policyv1.PodDisruptionBudget
			require.NoError(t, yaml.UnmarshalStrict([]byte("["+c.budgets+"]"), &budgets))
			cause, fix := describeBudgets(budgets)
			assert.Equal(t, c.cause, cause)
			assert.Contains(t, fix, c.fix)
		})
	}
}
