package policy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/podfit/podfit/internal/model/mapping"
)

// mappingsFile is the lib that holds the mappings. It is code and not data because Gatekeeper ships only code.
const mappingsFile = "lib/mappings/mappings.rego"

// regoMapping is a mapping as lib.mapped reads it, with each path split into its keys.
type regoMapping struct {
	PodSpec          []string            `json:"podSpec,omitempty"`
	Fields           []regoField         `json:"fields,omitempty"`
	Replicas         []string            `json:"replicas,omitempty"`
	MinReplicas      []string            `json:"minReplicas,omitempty"`
	Shards           *regoShards         `json:"shards,omitempty"`
	DefaultLabels    map[string]string   `json:"defaultLabels,omitempty"`
	LabelsFrom       [][]string          `json:"labelsFrom,omitempty"`
	Labels           map[string]string   `json:"labels,omitempty"`
	VariableLabels   []string            `json:"variableLabels,omitempty"`
	RunsAs           mapping.Runner      `json:"runsAs"`
	Mode             *regoMode           `json:"mode,omitempty"`
	NoPodsIf         []string            `json:"noPodsIf,omitempty"`
	WorkloadRef      []string            `json:"workloadRef,omitempty"`
	UpdateLabelsFrom [][]string          `json:"updateLabelsFrom,omitempty"`
	AntiAffinity     map[string][]string `json:"antiAffinity,omitzero"`
	SpreadOwnPodsIf  string              `json:"spreadOwnPodsIf,omitempty"`
}

type regoField struct {
	InPod []string `json:"inPod"`
	At    []string `json:"at"`
}

type regoShards struct {
	Count []string `json:"count"`
	Label string   `json:"label"`
}

type regoMode struct {
	Path   []string                  `json:"path"`
	RunsAs map[string]mapping.Runner `json:"runsAs,omitempty"`
}

func newRegoMapping(m mapping.Mapping) regoMapping {
	r := regoMapping{
		PodSpec: mapping.Keys(m.PodSpec), Replicas: mapping.Keys(m.Replicas),
		NoPodsIf: mapping.Keys(cmp.Or(m.NoPodsIf, m.WorkloadRef)), WorkloadRef: mapping.Keys(m.WorkloadRef),
		DefaultLabels: m.DefaultLabels, Labels: m.Labels, VariableLabels: m.VariableLabels,
		RunsAs: cmp.Or(m.RunsAs, mapping.StatefulSet), SpreadOwnPodsIf: m.SpreadOwnPodsIf,
		MinReplicas: mapping.Keys(m.MinReplicas),
	}
	for _, field := range mapping.FieldNames() {
		if path := m.Fields[field]; path != "" {
			r.Fields = append(r.Fields, regoField{InPod: mapping.InPodSpec(field), At: mapping.Keys(path)})
		}
	}
	for _, path := range m.LabelsFrom {
		r.LabelsFrom = append(r.LabelsFrom, mapping.Keys(path))
	}
	for _, path := range m.UpdateLabelsFrom {
		r.UpdateLabelsFrom = append(r.UpdateLabelsFrom, mapping.Keys(path))
	}
	if m.Shards != nil {
		r.Shards = &regoShards{Count: mapping.Keys(m.Shards.Count), Label: m.Shards.Label}
	}
	if m.Mode != nil {
		r.Mode = &regoMode{Path: mapping.Keys(m.Mode.Path), RunsAs: m.Mode.RunsAs}
	}
	if a := m.AntiAffinity; a != nil {
		r.AntiAffinity = map[string][]string{}
		for name, path := range map[string]string{"enabled": a.Enabled, "type": a.Type, "topologyKey": a.TopologyKey} {
			if path != "" {
				r.AntiAffinity[name] = mapping.Keys(path)
			}
		}
	}
	return r
}

// withMappings fills the empty table of lib.mappings. Each entry stays JSON text until a resource of its kind is
// met: that is quicker to compile, and the type checker would hold lib.mapped to the settings that happen to be used.
func withMappings(source string, mappings []mapping.Mapping) (string, error) {
	table := map[string]map[string]string{}
	for _, m := range mappings {
		encoded, err := json.Marshal(newRegoMapping(m))
		if err != nil {
			return "", fmt.Errorf("encode the mapping of %s: %w", m.Kind, err)
		}
		if table[m.Group()] == nil {
			table[m.Group()] = map[string]string{}
		}
		table[m.Group()][m.Kind] = string(encoded)
	}
	encoded, err := json.MarshalIndent(table, "", "\t")
	return strings.Replace(source, "custom := {}", "custom := "+string(encoded), 1), err
}
