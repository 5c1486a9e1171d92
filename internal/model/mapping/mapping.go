// Package mapping says, as data, where a custom resource keeps the scheduling fields of the pods that its operator
// makes.
package mapping

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"
)

// Mapping describes one kind of custom resource. A path is keys joined by dots, such as spec.podTemplate.spec.
type Mapping struct {
	// APIVersion and Kind name the resource. Only the API group counts, so a mapping serves every version.
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// PodSpec is the path of a whole or partial pod spec.
	PodSpec string `json:"podSpec,omitempty"`
	// Fields gives the paths of single fields, by the names in FieldNames. Each overrides PodSpec.
	Fields map[string]string `json:"fields,omitempty"`
	// Complete says that the resource has these fields nowhere else, so that one found nearby is misplaced.
	Complete bool `json:"complete,omitempty"`
	// Replicas is the path of the number of pods. Without a number there is one pod.
	Replicas string `json:"replicas,omitempty"`
	// MinReplicas is the path of the least count of the operator's own autoscaler. It holds where it is above Replicas.
	MinReplicas string `json:"minReplicas,omitempty"`
	// Shards is set where the operator may run the replicas several times over.
	Shards *Shards `json:"shards,omitempty"`
	// Resources is the path of the main container's requests and limits.
	Resources string `json:"resources,omitempty"`
	// Ports, Sidecars, Volumes and ClaimTemplates are the paths of lists in Kubernetes' own shapes: the main
	// container's ports, further containers, the pod's volumes, and a StatefulSet's volumeClaimTemplates.
	Ports          string  `json:"ports,omitempty"`
	Sidecars       string  `json:"sidecars,omitempty"`
	Volumes        string  `json:"volumes,omitempty"`
	ClaimTemplates string  `json:"claimTemplates,omitempty"`
	Claims         []Claim `json:"claims,omitempty"`
	// MainContainer is a name. The one of Sidecars that has it is no further container, but changes the main one.
	MainContainer string `json:"mainContainer,omitempty"`

	// The pods' labels are DefaultLabels, then the maps at the paths in LabelsFrom, then Labels; the later wins.
	// A value may hold {name} and {namespace}.
	DefaultLabels map[string]string `json:"defaultLabels,omitempty"`
	LabelsFrom    []string          `json:"labelsFrom,omitempty"`
	Labels        map[string]string `json:"labels,omitempty"`
	// UpdateLabelsFrom takes the place of LabelsFrom on the new pods, while an update lasts.
	UpdateLabelsFrom []string `json:"updateLabelsFrom,omitempty"`
	// VariableLabels are the keys of labels whose values are not known until the pods run.
	VariableLabels []string `json:"variableLabels,omitempty"`

	// RunsAs is the kind of workload that the pods behave as. Empty means StatefulSet.
	RunsAs Runner `json:"runsAs,omitempty"`
	// Mode is set where a field of the resource chooses that kind.
	Mode *Mode `json:"mode,omitempty"`
	// NoPodsIf is a path. A resource that sets it does not describe its pods itself.
	NoPodsIf string `json:"noPodsIf,omitempty"`
	// WorkloadRef is the path of a reference, in Argo Rollouts' shape, to the object whose pod template stands in the
	// place of the one that holds PodSpec.
	WorkloadRef string `json:"workloadRef,omitempty"`

	// AntiAffinity is set where the operator adds a term that keeps the resource's own pods apart.
	AntiAffinity *AntiAffinity `json:"antiAffinity,omitempty"`
	// SpreadOwnPodsIf is a key. The operator gives a spread constraint that has it a selector for the resource's own
	// pods.
	SpreadOwnPodsIf string `json:"spreadOwnPodsIf,omitempty"`

	// Update is nil where it is not known how the operator replaces pods.
	Update  *Update  `json:"update,omitempty"`
	Budgets []Budget `json:"budgets,omitempty"`
	Roles   *Roles   `json:"roles,omitempty"`
	// SkipIf are the conditions under which the operator runs pods that the mapping does not describe.
	SkipIf []Condition `json:"skipIf,omitempty"`
}

// Runner is a kind of workload that can stand for a resource's pods.
type Runner string

// The runners.
const (
	StatefulSet Runner = "StatefulSet"
	Deployment  Runner = "Deployment"
	DaemonSet   Runner = "DaemonSet"
	None        Runner = "None" // the resource has no pods of its own
)

// Mode is a field whose value chooses the runner. A value that is absent or not listed leaves Mapping.RunsAs.
type Mode struct {
	Path   string            `json:"path"`
	RunsAs map[string]Runner `json:"runsAs"`
}

// Shards are sets of replicas that differ in one label. Mapping.Labels has the first shard's value for it.
type Shards struct {
	// Count is the path of their number, 1 if absent.
	Count string `json:"count"`
	Label string `json:"label"`
	// Autoscaled says that an autoscaler sets this count, and not the replicas.
	Autoscaled bool `json:"autoscaled,omitempty"`
	// SpreadOwnPods is the value of Mapping.SpreadOwnPodsIf with which a constraint counts only the pod's own shard.
	SpreadOwnPods string `json:"spreadOwnPods,omitempty"`
	// Zones is the path of a list of zones. Where ZonesIf holds, the shards are dealt out over them.
	Zones   string    `json:"zones,omitempty"`
	ZonesIf Condition `json:"zonesIf,omitempty"`
}

// AntiAffinity gives the paths of the settings of an operator's own anti-affinity term.
type AntiAffinity struct {
	// Enabled leads to a boolean, true if absent.
	Enabled string `json:"enabled,omitempty"`
	// Type leads to "required" or "preferred", the latter if absent.
	Type string `json:"type,omitempty"`
	// Types lists the values that the operator accepts there. Empty means any.
	Types []string `json:"types,omitempty"`
	// TopologyKey leads to a node label's key, kubernetes.io/hostname if absent.
	TopologyKey string `json:"topologyKey,omitempty"`
}

// FieldNames lists the keys that Mapping.Fields may have.
func FieldNames() []string {
	return []string{
		"nodeSelector", "tolerations", "affinity", "nodeAffinity", "podAffinity", "podAntiAffinity",
		"topologySpreadConstraints", "priorityClassName", "schedulerName", "runtimeClassName",
	}
}

// InPodSpec returns where one of FieldNames lies in a pod spec.
func InPodSpec(field string) []string {
	if strings.HasSuffix(field, "Affinity") {
		return []string{"affinity", field}
	}
	return []string{field}
}

// Keys splits a path. The empty path has none.
func Keys(path string) []string {
	if path == "" {
		return nil
	}
	return strings.Split(path, ".")
}

// Group is the resource's API group.
func (m Mapping) Group() string {
	group, _, _ := strings.Cut(m.APIVersion, "/")
	return group
}

//go:embed builtin.yaml
var builtinYAML []byte

var builtin = sync.OnceValue(func() []Mapping {
	var mappings []Mapping
	if err := yaml.UnmarshalStrict(builtinYAML, &mappings); err != nil {
		panic("the embedded mappings are malformed: " + err.Error())
	}
	return mappings
})

// Builtin returns the mappings that podfit ships. Their maps are shared, and must not be changed.
func Builtin() []Mapping { return slices.Clone(builtin()) }

// WithBuiltin returns the user's mappings, and the shipped ones for every other kind.
func WithBuiltin(own []Mapping) []Mapping {
	shipped := slices.DeleteFunc(Builtin(), func(m Mapping) bool { return Find(own, m.Group(), m.Kind) != nil })
	return slices.Concat(own, shipped)
}

// Find returns the first mapping for a kind, or nil.
func Find(mappings []Mapping, group, kind string) *Mapping {
	for i := range mappings {
		if mappings[i].Kind == kind && mappings[i].Group() == group {
			return &mappings[i]
		}
	}
	return nil
}
