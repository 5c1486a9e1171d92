package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/manifest"
)

// workloads stands, in a rule's metadata, for every kind that has pods.
const workloads = "workloads"

// otherKinds are those that metadata may name without their apiVersion, besides the workloads.
var otherKinds = []schema.GroupVersionKind{
	{Version: "v1", Kind: "Namespace"},
	{Version: "v1", Kind: "Node"},
	{Version: "v1", Kind: "Service"},
	{Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscaler"},
	{Group: "policy", Version: "v1", Kind: "PodDisruptionBudget"},
}

// layout says where a kind keeps its pod. It is the runner's view of lib.workload, for skipping and narrowing,
// and the form in which lib.mappings has a custom resource.
type layout struct {
	version    string
	PodSpec    []string            `json:"podSpec,omitempty"`
	Fields     map[string][]string `json:"fields,omitempty"`
	Replicas   []string            `json:"replicas,omitempty"`
	Labels     map[string]string   `json:"labels,omitempty"`
	LabelsFrom [][]string          `json:"labelsFrom,omitempty"`
}

type layouts map[schema.GroupKind]*layout

func builtinLayouts() layouts {
	at := func(template ...string) *layout {
		return &layout{
			version:    "v1",
			PodSpec:    slices.Concat(template, []string{"spec"}),
			LabelsFrom: [][]string{slices.Concat(template, []string{"metadata", "labels"})},
		}
	}
	usual := at("spec", "template")
	return layouts{
		{Kind: "Pod"}:                        at(),
		{Kind: "ReplicationController"}:      usual,
		{Group: "apps", Kind: "DaemonSet"}:   usual,
		{Group: "apps", Kind: "Deployment"}:  usual,
		{Group: "apps", Kind: "ReplicaSet"}:  usual,
		{Group: "apps", Kind: "StatefulSet"}: usual,
		{Group: "batch", Kind: "CronJob"}:    at("spec", "jobTemplate", "spec", "template"),
		{Group: "batch", Kind: "Job"}:        usual,
	}
}

// groupKind is the kind that the rules see: a built-in kind has been converted to its stable version.
func groupKind(object *manifest.Object) schema.GroupKind {
	if object.Typed != nil {
		return object.Typed.GetObjectKind().GroupVersionKind().GroupKind()
	}
	return object.GroupVersionKind().GroupKind()
}

// resolve turns the names of kinds in a rule's metadata into kinds, in order. An unknown name gives none.
func (l layouts) resolve(names []string) []schema.GroupVersionKind {
	found := map[schema.GroupVersionKind]bool{}
	for _, name := range names {
		for kind, layout := range l {
			if name == workloads || name == kind.Kind {
				found[kind.WithVersion(layout.version)] = true
			}
		}
		for _, kind := range otherKinds {
			if name == kind.Kind {
				found[kind] = true
			}
		}
		if slash := strings.LastIndex(name, "/"); slash > 0 {
			if version, err := schema.ParseGroupVersion(name[:slash]); err == nil {
				found[version.WithKind(name[slash+1:])] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b schema.GroupVersionKind) int {
		return cmp.Compare(a.String(), b.String())
	})
}

// field returns the value at a path within the pod spec, or nil.
func (l *layout) field(object map[string]any, path ...string) any {
	if own, ok := l.Fields[path[0]]; ok {
		if value := at(object, own...); value != nil {
			return at(value, path[1:]...)
		}
	}
	if l.PodSpec == nil {
		return nil
	}
	return at(at(object, l.PodSpec...), path...)
}

// labels returns the pod's labels, without those that its controller adds.
func (l *layout) labels(object *unstructured.Unstructured) map[string]string {
	labels := map[string]string{}
	for _, path := range l.LabelsFrom {
		maps.Copy(labels, stringMap(at(object.Object, path...)))
	}
	for key, value := range l.Labels {
		labels[key] = strings.NewReplacer("{name}", object.GetName(), "{namespace}", object.GetNamespace()).Replace(value)
	}
	return labels
}

// at returns the value at a path, or nil. Like the two below, it takes a value of the wrong type for an absent one.
func at(value any, path ...string) any {
	for _, key := range path {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

func list(value any) []any {
	items, _ := value.([]any)
	return items
}

func stringMap(value any) map[string]string {
	object, _ := value.(map[string]any)
	texts := make(map[string]string, len(object))
	for key, item := range object {
		texts[key], _ = item.(string)
	}
	return texts
}
