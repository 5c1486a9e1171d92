package filter

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"
)

// Spread is a hard topology spread constraint, parsed.
type Spread struct {
	corev1.TopologySpreadConstraint
	owner    *corev1.Pod
	selector labels.Selector
	affinity nodeaffinity.RequiredNodeAffinity
}

// SpreadsOf parses a pod's DoNotSchedule constraints.
func SpreadsOf(pod *corev1.Pod) []Spread {
	var spreads []Spread
	for _, constraint := range HardSpreads(pod) {
		selector, err := metav1.LabelSelectorAsSelector(constraint.LabelSelector)
		if err != nil {
			continue // the pre-filter refuses the pod
		}
		for _, key := range constraint.MatchLabelKeys {
			_, merged := selector.RequiresExactMatch(key) // by the API server, as a rule
			if value, has := pod.Labels[key]; has && !merged {
				own, _ := labels.SelectorFromValidatedSet(labels.Set{key: value}).Requirements()
				selector = selector.Add(own...)
			}
		}
		spreads = append(spreads, Spread{constraint, pod, selector, nodeaffinity.GetRequiredNodeAffinity(pod)})
	}
	return spreads
}

// Selects reports whether the constraint counts the pod. An empty selector counts none.
func (s Spread) Selects(pod *corev1.Pod) bool {
	return pod.Namespace == s.owner.Namespace && !s.selector.Empty() && s.selector.Matches(labels.Set(pod.Labels))
}

func (s Spread) selectsOwner() bool { return s.selector.Matches(labels.Set(s.owner.Labels)) }

// MinDomainCount is minDomains, or its default.
func (s Spread) MinDomainCount() int { return int(ptr.Deref(s.MinDomains, 1)) }

// SpreadsOver reports whether the constraint counts the node and the pods on it.
func (f *Filters) SpreadsOver(s Spread, node *corev1.Node) bool {
	for _, constraint := range s.owner.Spec.TopologySpreadConstraints {
		if _, has := node.Labels[constraint.TopologyKey]; !has && constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			return false
		}
	}
	if ptr.Deref(s.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor {
		if matches, err := s.affinity.Match(node); err != nil || !matches {
			return false
		}
	}
	return ptr.Deref(s.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyIgnore ||
		!slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
			return taint.Effect != corev1.TaintEffectPreferNoSchedule && !f.tolerates(s.owner, &taint)
		})
}
