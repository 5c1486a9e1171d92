package config

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/model/mapping"
)

func TestVersion1WorkloadsStillRead(t *testing.T) {
	text, err := os.ReadFile("testdata/v1-workloads.yaml")
	require.NoError(t, err)
	assert.Equal(t, []mapping.Mapping{{
		APIVersion: "example.com/v1", Kind: "Cache", PodSpec: "spec.podTemplate.spec", Replicas: "spec.size",
		Fields: map[string]string{"tolerations": "spec.placement.tolerations"},
		Labels: map[string]string{"app": "cache", "cluster": "{name}"}, LabelsFrom: []string{"spec.podTemplate.metadata.labels"},
	}}, mustParse(t, string(text)).Workloads)
}

func TestEveryShippedMappingCanBeWrittenInAConfig(t *testing.T) {
	text, err := json.Marshal(map[string]any{"version": 1, "workloads": mapping.Builtin()})
	require.NoError(t, err)
	assert.Equal(t, mapping.Builtin(), mustParse(t, string(text)).Workloads)
}

func TestWorkloadProblemsHaveTheirLines(t *testing.T) {
	_, err := parse(`version: 1
workloads:
- apiVersion: example.com/v1
  kind: Cache
  replicas: spec..size
  fields:
    toleration: spec.tolerations
- {apiVersion: example.com/v2, kind: Cache, podspec: spec}
`)
	assert.EqualError(t, err, `podfit.yaml:5: replicas: "spec..size" is not a path of keys joined by dots, such as spec.podTemplate.spec
podfit.yaml:7: unknown key "toleration" in fields; did you mean "tolerations"?
podfit.yaml:8: Cache of example.com is mapped twice
podfit.yaml:8: unknown key "podspec" in a workload; did you mean "podSpec"?`)
}
