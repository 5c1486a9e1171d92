package settle

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	policyv1 "k8s.io/api/policy/v1"
)

func TestAPodDisruptionBudgetsStatusIsAwaited(t *testing.T) {
	const (
		all     = "spec: {selector: {}, minAvailable: 1}, "
		counted = "expectedPods: 3, desiredHealthy: 1, currentHealthy: 2, disruptionsAllowed: 1"
		stale   = "PodDisruptionBudget web has a stale status"
	)
	for name, c := range map[string]struct{ budget, want string }{
		"until it counts the Ready pods":              {all + "status: {expectedPods: 3, desiredHealthy: 1, currentHealthy: 1}", stale},
		"until its controller has seen a change":      {all + "metadata: {generation: 2}, status: {observedGeneration: 1, " + counted + "}", stale},
		"until it has forgotten an evicted pod":       {all + "status: {disruptedPods: {app-9: '2026-01-01T00:00:00Z'}, " + counted + "}", stale},
		"not for a pod that is Pending":               {all + "status: {" + counted + "}", ""},
		"not for pods that its selector leaves out":   {"spec: {selector: {matchLabels: {app: other}}}", ""},
		"not for the pods of another namespace":       {all + "metadata: {namespace: other}", ""},
		"not for any pod if it has no selector":       {"spec: {minAvailable: 1}", ""},
		"not for an allowance that it can never have": {all + "status: {expectedPods: 3, desiredHealthy: 3, currentHealthy: 2}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			budget := fromYAML[policyv1.PodDisruptionBudget](t, c.budget)
			budget.Name = "web"
			step, err := BudgetsAreCurrent(t.Context(), stateOf(append(podsIn("ready ready pending"), budget)...))
			require.NoError(t, err)
			assert.Equal(t, c.want, step)
		})
	}
}
