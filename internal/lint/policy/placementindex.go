package policy

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/model/mapping"
)

// group stands for the workloads of one namespace and kind whose pods may use the same nodes. It holds the first
// two by name: one to stand for all, and one for when the first is the subject.
type group struct{ members []*item }

// placementIndex lists the groups under their namespace, and again under each node label that they name.
type placementIndex map[place][]*group

type place struct {
	namespace string
	label     label
}

// undecodedLabel indexes the workloads that do not decode, and so may name any label. No label has this key.
var undecodedLabel = label{key: "?"}

func newPlacementIndex(items []*item) placementIndex {
	l, groups := placementIndex{}, map[string]*group{}
	for _, it := range items {
		if !it.IsWorkload() || it.deleting() {
			continue
		}
		key := placementKey(it)
		g := groups[key]
		if g == nil {
			g = &group{}
			groups[key] = g
			for _, named := range append(namedLabels(it), label{}) {
				l[place{it.namespace, named}] = append(l[place{it.namespace, named}], g)
			}
		}
		if len(g.members) < 2 {
			g.members = append(g.members, it)
		}
	}
	return l
}

// namedLabels lists the node labels in a workload's nodeSelector and required node affinity.
func namedLabels(it *item) []label {
	if it.pod == nil {
		return []label{undecodedLabel}
	}
	var named []label
	for key, value := range it.pod.Spec.NodeSelector {
		named = append(named, label{key, value})
	}
	for _, term := range requiredNodes(it).NodeSelectorTerms {
		for _, requirement := range term.MatchExpressions {
			for _, value := range requirement.Values {
				named = append(named, label{requirement.Key, value})
			}
		}
	}
	return named
}

func requiredNodes(it *item) corev1.NodeSelector {
	affinity := ptr.Deref(it.pod.Spec.Affinity, corev1.Affinity{})
	nodes := ptr.Deref(affinity.NodeAffinity, corev1.NodeAffinity{})
	return ptr.Deref(nodes.RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{})
}

func placementKey(it *item) string {
	if it.pod == nil { // nothing is known of it, so it stands for itself
		return fmt.Sprint(it.identity())
	}
	spec := it.pod.Spec
	scheduling := corev1.PodSpec{
		RestartPolicy: spec.RestartPolicy, NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations,
	}
	if spec.Affinity != nil {
		scheduling.Affinity = &corev1.Affinity{NodeAffinity: spec.Affinity.NodeAffinity}
	}
	var mode any
	if it.mapping != nil && it.mapping.Mode != nil {
		mode = at(it.Object.Object, mapping.Keys(it.mapping.Mode.Path)...)
	}
	encoded, err := scheduling.Marshal() // protobuf, with its maps in order
	if err != nil {
		return fmt.Sprint(it.identity())
	}
	hook := at(it.Object.Object, "metadata", "annotations", "helm.sh/hook") != nil
	owner := ptr.Deref(metav1.GetControllerOf(it), metav1.OwnerReference{})
	return fmt.Sprintln(it.namespace, it.kind, mode, hook, extendedResources(spec), owner.Kind, string(encoded))
}

// extendedResources lists the extended resources that a pod is limited to, which are those that it asks for.
func extendedResources(spec corev1.PodSpec) []corev1.ResourceName {
	var names []corev1.ResourceName
	for i := range spec.Containers {
		for name := range spec.Containers[i].Resources.Limits {
			if strings.Contains(string(name), "/") {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}

// alike is the `alike` narrowing: the first workload of each group in the subject's namespace, but for the subject.
// Where the subject's nodeSelector alone sends it to a pool, only the groups that name a label of that pool count.
func (l placementIndex) alike(subject *item, kinds kindSet) []*item {
	labels := append(selectedPool(subject), undecodedLabel)
	if len(labels) == 1 {
		labels = []label{{}}
	}
	var found []*item
	for _, named := range labels {
		for _, g := range l[place{subject.namespace, named}] {
			i := slices.IndexFunc(g.members, func(it *item) bool { return it.identity() != subject.identity() })
			if i >= 0 && kinds[g.members[i].kind] {
				found = append(found, g.members[i])
			}
		}
	}
	return found
}

func selectedPool(it *item) []label {
	if it.pod == nil || (it.pod.Spec.Affinity != nil && it.pod.Spec.Affinity.NodeAffinity != nil) {
		return nil
	}
	return slices.DeleteFunc(namedLabels(it), func(named label) bool {
		return slices.Contains([]string{corev1.LabelOSStable, corev1.LabelArchStable},
			strings.TrimPrefix(named.key, "beta."))
	})
}
