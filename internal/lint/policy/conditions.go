package policy

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// conditions are what a rule may name under onlyWith. Most workloads meet none, and are then never converted for Rego.
// Each is asked only about a built-in workload, and may hold too often but never too seldom.
var conditions = map[string]func(*item) bool{
	"keylessToleration": func(it *item) bool {
		return slices.ContainsFunc(it.pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == "" })
	},
	"nodeRoleToleration": func(it *item) bool {
		return slices.ContainsFunc(it.pod.Spec.Tolerations, func(t corev1.Toleration) bool {
			return strings.HasPrefix(t.Key, "node-role.kubernetes.io/")
		})
	},
	"uncommonNodeLabel": hasUncommonNodeLabel,
	"termForOtherPods":  hasTermForOtherPods,
	"surgeFirst": func(it *item) bool {
		deployment, isDeployment := it.Typed.(*appsv1.Deployment)
		if !isDeployment || deployment.Spec.Strategy.RollingUpdate == nil {
			return true
		}
		unavailable := deployment.Spec.Strategy.RollingUpdate.MaxUnavailable
		return unavailable == nil || unavailable.IntVal == 0 // as that of a percentage is
	},
}

func (p *plan) meetsCondition(subject *item) bool {
	return len(p.OnlyWith) == 0 || subject.pod == nil || subject.mapping != nil ||
		slices.ContainsFunc(p.OnlyWith, func(name string) bool { return conditions[name](subject) })
}

var commonNodeLabels = []string{
	corev1.LabelHostname, corev1.LabelOSStable, corev1.LabelArchStable, corev1.LabelTopologyZone,
	corev1.LabelTopologyRegion,
}

func hasUncommonNodeLabel(it *item) bool {
	spec := &it.pod.Spec
	keys := slices.Collect(maps.Keys(spec.NodeSelector))
	for _, term := range terms(it) {
		keys = append(keys, term.TopologyKey)
	}
	return spec.Affinity != nil && spec.Affinity.NodeAffinity != nil ||
		slices.ContainsFunc(keys, func(key string) bool { return !slices.Contains(commonNodeLabels, key) })
}

func hasTermForOtherPods(it *item) bool {
	return slices.ContainsFunc(terms(it), func(term corev1.PodAffinityTerm) bool {
		wanted := term.LabelSelector
		return wanted == nil || len(wanted.MatchLabels) == 0 || len(wanted.MatchExpressions) > 0 ||
			term.NamespaceSelector != nil || len(term.Namespaces) > 0 ||
			len(term.MatchLabelKeys) > 0 || len(term.MismatchLabelKeys) > 0 ||
			!labels.SelectorFromValidatedSet(wanted.MatchLabels).Matches(labels.Set(it.pod.Labels))
	})
}
