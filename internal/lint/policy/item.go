package policy

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"weak"

	"github.com/open-policy-agent/opa/v1/ast"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/mapping"
	"github.com/podfit/podfit/internal/model/owners"
)

// item is an object of the input or the inventory.
type item struct {
	*manifest.Object
	kind      schema.GroupKind
	version   string
	namespace string
	name      string
	// pod is nil unless the object is a workload that decodes.
	pod *corev1.PodTemplateSpec
	// A workload has either a mapping, or the pod spec as it was written.
	mapping     *mapping.Mapping
	writtenSpec any

	// owner is nil unless the object is reviewed, and its controller is too.
	owner *owners.Link

	defaulted func() map[string]any
	mutex     sync.Mutex
	converted weak.Pointer[ast.Term]
}

func (e *Engine) newItem(object *manifest.Object, defaulted func() map[string]any) *item {
	kind := object.GroupVersionKind()
	if object.Typed != nil { // it may have been converted from an older version
		kind = object.Typed.GetObjectKind().GroupVersionKind()
	}
	it := &item{
		Object: object, kind: kind.GroupKind(), version: kind.Version, defaulted: defaulted,
		namespace: object.GetNamespace(), name: cmp.Or(object.GetName(), object.GetGenerateName()),
	}
	if pod, specPath, ok := object.Template(); ok {
		it.pod, it.mapping = pod, mapping.Find(e.mappings, it.kind.Group, it.kind.Kind)
		if it.mapping == nil {
			it.writtenSpec = at(object.Object, mapping.Keys(specPath)...)
		}
	}
	return it
}

// term is the object as Gatekeeper would see it. All rules share one conversion, but it is held weakly:
// few objects are looked at again after their own review, and keeping them all would double the memory.
func (i *item) term() (*ast.Term, error) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if kept := i.converted.Value(); kept != nil {
		return kept, nil
	}
	converted, err := term(i.defaulted())
	if err != nil {
		return nil, fmt.Errorf("convert %s: %w", i.Ref(), err)
	}
	i.converted = weak.Make(converted)
	return converted, nil
}

func (i *item) deleting() bool { return at(i.Object.Object, "metadata", "deletionTimestamp") != nil }

// hasTolerationsOf reports whether the item surely has the key, value and effect of each of another's tolerations.
func (i *item) hasTolerationsOf(other *item) bool {
	if !i.sameInRego() || !other.sameInRego() {
		return false
	}
	for _, wanted := range other.pod.Spec.Tolerations {
		if !slices.ContainsFunc(i.pod.Spec.Tolerations, func(own corev1.Toleration) bool {
			return own.Key == wanted.Key && own.Value == wanted.Value && own.Effect == wanted.Effect
		}) {
			return false
		}
	}
	return true
}

// sameInRego reports whether Rego sees the same pod as Go. It sees a mapped resource as written, wrong types and all.
func (i *item) sameInRego() bool { return i.pod != nil && (i.mapping == nil || !i.Invalid) }

// at returns the value at a path, or nil.
func at(value any, path ...string) any {
	for _, key := range path {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

func (e *Engine) newItems(objects []*manifest.Object) []*item {
	items := make([]*item, len(objects))
	for i, object := range objects {
		items[i] = e.newItem(object, object.Defaulted)
	}
	return items
}

func (e *Engine) nodeItems(nodes []*corev1.Node) ([]*item, error) {
	items := make([]*item, len(nodes))
	for i, node := range nodes {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(node)
		if err != nil {
			return nil, fmt.Errorf("convert node %s: %w", node.Name, err)
		}
		object := &unstructured.Unstructured{Object: content}
		object.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Node"))
		items[i] = e.newItem(&manifest.Object{Unstructured: object}, object.UnstructuredContent)
	}
	return items, nil
}

// identity is what makes two documents one object of a cluster.
type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func (i *item) identity() identity { return identity{i.kind, i.namespace, i.name} }
