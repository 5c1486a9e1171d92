package deploy

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/scheduling"
)

// IDOf is the ID that an object has in a record.
func IDOf(object *manifest.Object) scheduling.Workload {
	name := cmp.Or(object.GetName(), object.GetGenerateName())
	return scheduling.Workload{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: name}
}

// Namesakes returns each Kind/name that workloads of several namespaces have.
func Namesakes(objects []*manifest.Object, isWorkload func(*manifest.Object) bool) sets.Set[string] {
	shared, namespaces := sets.New[string](), map[string]string{}
	for _, object := range objects {
		if !isWorkload(object) {
			continue
		}
		if other, found := namespaces[object.Ref()]; found && other != object.GetNamespace() {
			shared.Insert(object.Ref())
		}
		namespaces[object.Ref()] = object.GetNamespace()
	}
	return shared
}

// name decides what records call the objects. A name outlasts an upgrade, since records are compared across it.
func (s *Installation) name(objects []*manifest.Object) {
	shared := Namesakes(slices.Concat(s.Input, objects), s.IsWorkload)
	for _, object := range objects {
		w := IDOf(object)
		if _, isNamed := s.names[w]; !isNamed {
			w.SharesName = shared.Has(object.Ref()) || object.Live != nil && object.Live.SharesName
			s.names[w.ID()] = w
		}
	}
}
