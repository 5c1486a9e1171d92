package policy

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/mapping"
)

// likeness groups each namespace's workloads by what decides the nodes that their pods may use, and keeps
// the first two of each group by name: one to stand for the group, and one for when the first is the subject.
type likeness map[string][][]*item

func newLikeness(items []*item) likeness {
	groups, positions := likeness{}, map[string]int{}
	for _, it := range items {
		if !it.IsWorkload() || it.deleting() {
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
	if it.pod == nil { // nothing is known of it, so it stands for itself
		return fmt.Sprint(it.identity())
	}
	spec := it.pod.Spec
	placing := corev1.PodSpec{RestartPolicy: spec.RestartPolicy, NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations}
	if spec.Affinity != nil {
		placing.Affinity = &corev1.Affinity{NodeAffinity: spec.Affinity.NodeAffinity}
	}
	var mode any
	if it.mapping != nil && it.mapping.Mode != nil {
		mode = at(it.Object.Object, mapping.Keys(it.mapping.Mode.Path)...)
	}
	encoded, err := placing.Marshal() // protobuf, with its maps in order
	if err != nil {
		return fmt.Sprint(it.identity())
	}
	hook := at(it.Object.Object, "metadata", "annotations", "helm.sh/hook") != nil
	return fmt.Sprintln(it.namespace, it.kind, mode, hook, metav1.GetControllerOf(it) != nil, string(encoded))
}

// alike is the `alike` narrowing: the first workload of each group in the subject's namespace, but for the subject.
func (l likeness) alike(subject *item, kinds kindSet) []*item {
	var found []*item
	for _, group := range l[subject.namespace] {
		for _, it := range group {
			if kinds[it.kind] && it.identity() != subject.identity() {
				found = append(found, it)
				break
			}
		}
	}
	return found
}
