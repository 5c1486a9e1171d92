package policy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/manifest"
	"github.com/podfit/podfit/internal/mapping"
)

// item is an object of the input or the inventory.
type item struct {
	*manifest.Object
	kind      schema.GroupKind
	namespace string
	name      string
	// pod is nil unless the object is a workload that decodes.
	pod *corev1.PodTemplateSpec
	// A workload has either a mapping, or the pod spec as it was written.
	mapping     *mapping.Mapping
	writtenSpec any
	// value is the object as Gatekeeper would see it, converted once and only if a rule asks.
	value func() (ast.Value, error)
}

func (e *Engine) newItem(object *manifest.Object, defaulted func() map[string]any) *item {
	it := &item{
		Object: object, kind: object.GroupVersionKind().GroupKind(),
		namespace: object.GetNamespace(), name: cmp.Or(object.GetName(), object.GetGenerateName()),
		value: sync.OnceValues(func() (ast.Value, error) { return ast.InterfaceToValue(defaulted()) }),
	}
	if object.Typed != nil { // it may have been converted from an older group
		it.kind = object.Typed.GetObjectKind().GroupVersionKind().GroupKind()
	}
	if pod, specPath, ok := object.Template(); ok {
		it.pod, it.mapping = pod, mapping.Find(e.mappings, it.kind.Group, it.kind.Kind)
		if it.mapping == nil {
			it.writtenSpec = at(object.Object, mapping.Keys(specPath)...)
		}
	}
	return it
}

func (i *item) deleting() bool { return at(i.Object.Object, "metadata", "deletionTimestamp") != nil }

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

// inventory is what the cluster would hold once the input is applied.
type inventory struct {
	items  []*item // by name
	byKind map[schema.GroupKind][]*item
	// The indexes are built if a rule narrows by them.
	selection func() *selection
	likeness  func() likeness
}

// newInventory files items. Of two with one identity, the later stands, as it would once applied.
func newInventory(items []*item) *inventory {
	inv := &inventory{byKind: map[schema.GroupKind][]*item{}}
	seen := make(map[identity]bool, len(items))
	for _, it := range slices.Backward(items) {
		if !seen[it.identity()] {
			seen[it.identity()] = true
			inv.items = append(inv.items, it)
		}
	}
	slices.SortStableFunc(inv.items, func(a, b *item) int { return cmp.Compare(a.name, b.name) })
	for _, it := range inv.items {
		inv.byKind[it.kind] = append(inv.byKind[it.kind], it)
	}
	inv.selection = sync.OnceValue(func() *selection { return newSelection(inv) })
	inv.likeness = sync.OnceValue(func() likeness { return newLikeness(inv.items) })
	return inv
}

// inventoryData files items as Gatekeeper does.
func inventoryData(items []*item) (map[string]any, error) {
	data := map[string]any{}
	for _, it := range items {
		value, err := it.value()
		if err != nil {
			return nil, fmt.Errorf("convert %s: %w", it.Ref(), err)
		}
		version := it.GetAPIVersion()
		if it.Typed != nil {
			version = it.Typed.GetObjectKind().GroupVersionKind().GroupVersion().String()
		}
		path := []string{"inventory", "namespace", it.namespace, version, it.kind.Kind}
		if it.namespace == "" {
			path = []string{"inventory", "cluster", version, it.kind.Kind}
		}
		folder := data
		for _, key := range path {
			inner, ok := folder[key].(map[string]any)
			if !ok {
				inner = map[string]any{}
				folder[key] = inner
			}
			folder = inner
		}
		folder[it.name] = value
	}
	return data, nil
}

// lazyStore builds its data on the first read, which most evaluations never reach. Evaluation calls only Read.
type lazyStore struct {
	storage.Store
	load func() (storage.Store, error)
}

func newLazyStore(data func() (map[string]any, error)) *lazyStore {
	return &lazyStore{load: sync.OnceValues(func() (storage.Store, error) {
		content, err := data()
		if err != nil {
			return nil, err
		}
		value, err := ast.InterfaceToValue(content)
		if err != nil {
			return nil, err
		}
		object, _ := value.(ast.Object)
		return inmem.NewFromASTObject(object), nil
	})}
}

func (s *lazyStore) Read(ctx context.Context, _ storage.Transaction, path storage.Path) (any, error) {
	store, err := s.load()
	if err != nil {
		return nil, err
	}
	return storage.ReadOne(ctx, store, path)
}
