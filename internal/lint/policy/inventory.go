package policy

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// inventory is what the cluster would hold once the input is applied.
type inventory struct {
	items  []*item // by name
	byKind map[schema.GroupKind][]*item
	// The indexes are built if a rule narrows by them.
	selection  func() *selection
	placements func() placementIndex
	ports      func() *portIndex
	storage    func() *storageIndex
	// tolerators is built if a pod lacks a sibling's toleration.
	tolerators func() map[target]sets.Set[string]
	// unmappedOwners is built if a selector matches nothing.
	unmappedOwners func() map[string][]*item
}

// newInventory indexes items. Of two with one identity it keeps the later, as a cluster would.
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
	inv.placements = sync.OnceValue(func() placementIndex { return newPlacementIndex(inv.items) })
	inv.ports = sync.OnceValue(func() *portIndex { return newPortIndex(inv.items) })
	inv.storage = sync.OnceValue(func() *storageIndex { return newStorageIndex(inv) })
	inv.tolerators = sync.OnceValue(func() map[target]sets.Set[string] { return tolerators(inv.items) })
	inv.unmappedOwners = sync.OnceValue(func() map[string][]*item { return unmappedOwners(inv.items) })
	return inv
}

// inventoryData lays items out as Gatekeeper's data.inventory.
func inventoryData(items []*item) (*ast.Term, error) {
	var root objectTree
	for _, it := range items {
		object, err := it.term()
		if err != nil {
			return nil, err
		}
		version := it.kind.WithVersion(it.version).GroupVersion().String()
		if it.namespace == "" {
			root.insert(object, "inventory", "cluster", version, it.kind.Kind, it.name)
		} else {
			root.insert(object, "inventory", "namespace", it.namespace, version, it.kind.Kind, it.name)
		}
	}
	return root.term(), nil
}

// objectTree is a tree of objects under construction. An ast.Object must be built from its leaves up.
type objectTree struct {
	object   *ast.Term
	children map[string]*objectTree
}

func (t *objectTree) insert(object *ast.Term, path ...string) {
	for _, name := range path {
		if t.children == nil {
			t.children = map[string]*objectTree{}
		}
		if t.children[name] == nil {
			t.children[name] = &objectTree{}
		}
		t = t.children[name]
	}
	t.object = object
}

func (t *objectTree) term() *ast.Term {
	if t.object != nil {
		return t.object
	}
	entries := make([][2]*ast.Term, 0, len(t.children))
	for name, inner := range t.children {
		entries = append(entries, entry(name, inner.term()))
	}
	return ast.ObjectTerm(entries...)
}

// lazyStore builds its data on the first read, which most evaluations never reach. Evaluation calls only Read.
type lazyStore struct {
	storage.Store
	data func() (*ast.Term, error)
}

func newLazyStore(data func() (*ast.Term, error)) *lazyStore {
	return &lazyStore{data: sync.OnceValues(data)}
}

var errNotFound = &storage.Error{Code: storage.NotFoundErr}

func (s *lazyStore) Read(_ context.Context, _ storage.Transaction, path storage.Path) (any, error) {
	found, err := s.data()
	if err != nil {
		return nil, err
	}
	for _, step := range path {
		key := ast.InternedTerm(step)
		if _, isArray := found.Value.(*ast.Array); isArray {
			index, err := strconv.Atoi(step)
			if err != nil {
				return nil, errNotFound
			}
			key = ast.InternedTerm(index)
		}
		if found = found.Get(key); found == nil {
			return nil, errNotFound
		}
	}
	return found.Value, nil
}
