package pool

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podfit/podfit/internal/model/result"
)

// listedPools groups a list's nodes into the pools that Import makes, and keeps each one's name, labels and features.
func listedPools(path string, data []byte) ([]Pool, error) {
	nodes, err := ParseNodeList(path, data)
	if err != nil {
		return nil, err
	}
	labels := map[string]map[string]string{}
	for _, node := range nodes {
		if _, twice := labels[node.Name]; twice {
			return nil, result.BadInput(path, 0, "node %q is listed twice", node.Name)
		}
		meta := &metav1.ObjectMeta{Name: node.Name, Labels: node.Labels}
		faults := validation.ValidateObjectMeta(meta, false, validation.NameIsDNSSubdomain, field.NewPath("metadata"))
		if len(faults) > 0 {
			return nil, result.BadInput(path, 0, "node %q: %v", node.Name, faults.ToAggregate())
		}
		addStableZone(node)
		labels[node.Name] = maps.Clone(node.Labels)
	}
	_, pools, err := importNodes(path, nodes)
	for _, p := range pools {
		for i, node := range p.Listed {
			// With the few kilobytes that tell like machines apart, the search could prove few guarantees.
			p.Listed[i] = newNode(node.Name, labels[node.Name], p.Taints, p.Capacity)
			p.Listed[i].Status.DeclaredFeatures = sets.List(sets.New(node.Status.DeclaredFeatures...))
		}
		slices.SortFunc(p.Listed, func(a, b *corev1.Node) int {
			return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
		})
	}
	return pools, err
}
