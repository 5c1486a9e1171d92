package policy

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// likeness groups each namespace's workloads by what decides the nodes that their pods may use, and keeps
// the first two of each group by name: one to stand for the group, and one for when the first is the subject.
type likeness map[string][][]*item

func newLikeness(items []*item) likeness {
	groups, positions := likeness{}, map[string]int{}
	for _, it := range items {
		if it.layout == nil || it.deleting() {
			continue
		}
		key := likenessKey(it)
		position, known := positions[key]
		switch {
		case !known:
			positions[key] = len(groups[it.namespace])
			groups[it.namespace] = append(groups[it.namespace], []*item{it})
		case len(groups[it.namespace][position]) == 1:
			groups[it.namespace][position] = append(groups[it.namespace][position], it)
		}
	}
	return groups
}

func likenessKey(it *item) string {
	// Go's syntax writes maps in key order, and quotes strings.
	return fmt.Sprintf("%#v", []any{
		it.namespace, it.GetAPIVersion(), it.kind.Kind, metav1.GetControllerOf(it) != nil,
		at(it.Object.Object, "metadata", "annotations", "helm.sh/hook") != nil,
		at(it.Object.Object, it.layout.PodSpec...) != nil,
		it.field("restartPolicy"), it.field("nodeSelector"), it.field("affinity", "nodeAffinity"), it.field("tolerations"),
	})
}

// alike is the `alike` narrowing: the first workload of each group in the subject's namespace, but for the subject.
func (l likeness) alike(subject *item, kinds kindSet) []*item {
	var found []*item
	for _, group := range l[subject.namespace] {
		for _, it := range group {
			if kinds.has[it.kind] && it.identity() != subject.identity() {
				found = append(found, it)
				break
			}
		}
	}
	return found
}
