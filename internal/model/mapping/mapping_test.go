package mapping

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestShippedMappingsAreValid(t *testing.T) {
	var kinds []string
	for _, m := range Builtin() {
		require.NoError(t, m.Validate(), m.Kind)
		kinds = append(kinds, m.Kind)
	}
	assert.Equal(t, []string{
		"EtcdCluster", "Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler", "Rollout", "Cluster", "OpenTelemetryCollector",
	}, kinds)
}

func TestOwnMappingReplacesTheShippedOneOfItsGroupAndKind(t *testing.T) {
	all := WithBuiltin([]Mapping{
		{APIVersion: "argoproj.io/v9", Kind: "Rollout", PodSpec: "spec.own"},
		{APIVersion: "example.com/v1", Kind: "Cluster", PodSpec: "spec"},
	})
	assert.Len(t, all, len(Builtin())+1)
	assert.Equal(t, "spec.own", Find(all, "argoproj.io", "Rollout").PodSpec)
	assert.Equal(t, "spec.instances", Find(all, "postgresql.cnpg.io", "Cluster").Replicas)
	assert.Nil(t, Find(all, "cluster.x-k8s.io", "Cluster"))
}

func TestValidateNamesTheKeyAtFault(t *testing.T) {
	for want, change := range map[string]func(*Mapping){
		`apiVersion: "apps/v1" is not a custom resource's`: func(m *Mapping) { m.APIVersion = "apps/v1" },
		`kind: "" is not a kind`:                           func(m *Mapping) { m.Kind = "" },
		"podSpec: give podSpec or fields":                  func(m *Mapping) { m.PodSpec = "" },
		`podSpec: ".spec" is not a path`:                   func(m *Mapping) { m.PodSpec = ".spec" },
		`replicas: "spec.sets[0].size" is not a path`:      func(m *Mapping) { m.Replicas = "spec.sets[0].size" },
		`fields: unknown field "taints"`:                   func(m *Mapping) { m.Fields = map[string]string{"taints": "spec.taints"} },
		`labels: "{Name}" is not a label's value`:          func(m *Mapping) { m.Labels = map[string]string{"app": "{Name}"} },
		`variableLabels: "a b" is not a label's key`:       func(m *Mapping) { m.VariableLabels = []string{"a b"} },
		`minReplicas: "spec." is not a path`:               func(m *Mapping) { m.MinReplicas = "spec." },
		`shards.label: "" is not a label's key`:            func(m *Mapping) { m.Shards = &Shards{Count: "spec.shards"} },
		`skipIf: "a b" is not a condition`:                 func(m *Mapping) { m.SkipIf = []Condition{"a b"} },
		`skipIf: "" is not a condition`:                    func(m *Mapping) { m.SkipIf = []Condition{""} },
		"workloadRef: it needs a podSpec":                  func(m *Mapping) { m.WorkloadRef = "spec.ref" },
		"budgets: give from":                               func(m *Mapping) { m.Budgets = []Budget{{Name: "{name}"}} },
		"claims: give spec or size":                        func(m *Mapping) { m.Claims = []Claim{{Name: "data"}} },
		"roles: give primary and replica":                  func(m *Mapping) { m.Roles = &Roles{} },
		`mode.runsAs.batch: unknown kind "Job"`: func(m *Mapping) {
			m.Mode = &Mode{Path: "spec.mode", RunsAs: map[string]Runner{"batch": "Job"}}
		},
	} {
		m := Mapping{APIVersion: "example.com/v1", Kind: "Queue", PodSpec: "spec"}
		require.NoError(t, m.Validate())
		change(&m)
		assert.ErrorContains(t, m.Validate(), want)
	}
}

func TestConditionsReadAResourceByPath(t *testing.T) {
	resource := map[string]any{"spec": map[string]any{
		"size": int64(3), "on": false, "steps": []any{}, "canary": map[string]any{},
	}}
	for condition, want := range map[Condition]bool{
		"": true, "spec.size>2,spec.on=false": true, "spec.size>2,spec.on=true": false, "spec.absent!=false": true,
		"spec.canary": true, "spec.steps": false, "!spec.size.below": true,
	} {
		assert.Equal(t, want, condition.Holds(resource), condition)
	}
}
