package manifest

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/model/mapping"
)

// WorkloadRef names the object whose pod template a mapped resource runs.
type WorkloadRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	// ScaleDown says when the operator takes that workload's own pods away: never, onsuccess or progressively.
	ScaleDown string `json:"scaleDown"`
}

// referable gives the path of the pod template in each kind that a WorkloadRef may name.
var referable = map[schema.GroupKind]string{
	{Group: "apps", Kind: "Deployment"}: "spec.template",
	{Group: "apps", Kind: "ReplicaSet"}: "spec.template",
	{Kind: "PodTemplate"}:               "template",
}

// WorkloadRef returns the reference of a mapped resource that has one.
func (o *Object) WorkloadRef() (ref WorkloadRef, refers bool) {
	if o.mapping == nil || o.pods != nil {
		return ref, false
	}
	_ = Convert(o.at(o.mapping.WorkloadRef), &ref) // a malformed one names nothing, which Resolved reports
	return ref, true
}

// Resolved returns the resource with the pod template that its WorkloadRef names. Any other object is returned as it
// is. The error says why the operator would make no pod.
func (o *Object) Resolved(others []*Object) (*Object, error) {
	ref, refers := o.WorkloadRef()
	if !refers {
		return o, nil
	}
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
	if referable[kind] == "" {
		return nil, errors.New("its workloadRef must name an apps/v1 Deployment or ReplicaSet, or a v1 PodTemplate")
	}
	if own, _ := o.at(o.mapping.PodSpec).(map[string]any); len(own) > 0 {
		return nil, errors.New("it has both a workloadRef and a pod template")
	}
	at := slices.IndexFunc(others, func(other *Object) bool {
		return other.GetName() == ref.Name && other.GetNamespace() == o.GetNamespace() &&
			other.kind().GroupKind() == kind
	})
	if at < 0 || others[at].Invalid {
		return nil, fmt.Errorf("its workloadRef names %s/%s, and namespace %s has none", ref.Kind, ref.Name,
			o.GetNamespace())
	}
	resolved := o.edited(func(tree map[string]any) {
		unstructured.RemoveNestedField(tree, mapping.Keys(o.mapping.WorkloadRef)...)
		// It fails only below a scalar.
		_ = unstructured.SetNestedField(tree, others[at].at(referable[kind]),
			mapping.Keys(parent(o.mapping.PodSpec))...)
	})
	if resolved.Invalid {
		return nil, errors.New(resolved.Refusal)
	}
	return resolved, nil
}
