package policy

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// generatedKeys are the labels that Kubernetes adds, as lib.workload has them. They are not in the index.
var generatedKeys = map[string]bool{
	"apps.kubernetes.io/pod-index": true, "batch.kubernetes.io/controller-uid": true,
	"batch.kubernetes.io/job-completion-index": true, "batch.kubernetes.io/job-name": true,
	"controller-revision-hash": true, "controller-uid": true, "job-name": true,
	"pod-template-generation": true, "pod-template-hash": true, "statefulset.kubernetes.io/pod-name": true,
	corev1.LabelTopologyRegion: true, corev1.LabelTopologyZone: true,
}

var (
	pdbKind       = schema.GroupKind{Group: "policy", Kind: "PodDisruptionBudget"}
	namespaceKind = schema.GroupKind{Kind: "Namespace"}
)

// anyNamespace stands for the whole cluster. No namespace can have this name.
const anyNamespace = "*"

type label struct{ key, value string }

// labelIndex holds the workloads of one kind in one namespace.
type labelIndex struct {
	all     []*item
	byLabel map[label][]*item
	// undecoded workloads do not decode, so their labels are not known here.
	undecoded []*item
	// variable are the keys of the labels that the kind's operator adds.
	variable []string
}

// selection indexes which objects a selector may match. It may return too many, never too few: Rego does the matching.
type selection struct {
	byNamespace map[string]map[schema.GroupKind]*labelIndex // by namespace
	pdbs        map[*item][]*pdbGroup                       // by workload
	byName      map[target][]*item
	scalers     map[target][]*item
	namespaces  map[string]*item
	variants    map[string][]*item // by namespace
}

// pdbGroup holds the PodDisruptionBudgets of a namespace that have one selector.
type pdbGroup struct{ members []*item }

type target struct{ namespace, name string }

func newSelection(inv *inventory) *selection {
	s := &selection{
		byNamespace: map[string]map[schema.GroupKind]*labelIndex{}, pdbs: map[*item][]*pdbGroup{},
		byName: map[target][]*item{}, scalers: map[target][]*item{}, namespaces: map[string]*item{},
	}
	for _, it := range inv.items {
		if it.IsWorkload() {
			s.addWorkload(it, it.namespace)
			s.addWorkload(it, anyNamespace)
		}
		s.byName[target{it.namespace, it.name}] = append(s.byName[target{it.namespace, it.name}], it)
		for _, reference := range []string{"scaleTargetRef", "workloadRef"} {
			if name, ok := at(it.Object.Object, "spec", reference, "name").(string); ok {
				s.scalers[target{it.namespace, name}] = append(s.scalers[target{it.namespace, name}], it)
			}
		}
	}
	bySelector := map[target]*pdbGroup{}
	for _, pdb := range inv.byKind[pdbKind] {
		for _, term := range terms(pdb) {
			key := target{pdb.namespace, term.LabelSelector.String()}
			if bySelector[key] == nil {
				bySelector[key] = &pdbGroup{}
				for _, workload := range s.selected(pdb, nil) {
					s.pdbs[workload] = append(s.pdbs[workload], bySelector[key])
				}
			}
			bySelector[key].members = append(bySelector[key].members, pdb)
		}
	}
	s.indexVariants(inv.items)
	for _, namespace := range inv.byKind[namespaceKind] {
		s.namespaces[namespace.name] = namespace
	}
	return s
}

func (s *selection) addWorkload(it *item, namespace string) {
	if s.byNamespace[namespace] == nil {
		s.byNamespace[namespace] = map[schema.GroupKind]*labelIndex{}
	}
	index := s.byNamespace[namespace][it.kind]
	if index == nil {
		index = &labelIndex{byLabel: map[label][]*item{}}
		s.byNamespace[namespace][it.kind] = index
	}
	index.all = append(index.all, it)
	if it.pod == nil {
		index.undecoded = append(index.undecoded, it)
		return
	}
	if it.mapping != nil {
		index.variable = it.mapping.VariableLabels
		if shards := it.mapping.Shards; shards != nil {
			index.variable = append(slices.Clip(index.variable), shards.Label)
		}
	}
	for key, value := range it.pod.Labels {
		index.byLabel[label{key, value}] = append(index.byLabel[label{key, value}], it)
	}
}

// related is the `related` narrowing: the workloads that the subject may select, the owners, PodDisruptionBudgets and
// autoscalers of those and of the subject, their Namespaces, and one workload of each namespace that a term names.
func (s *selection) related(subject *item, kinds kindSet) []*item {
	found := s.selected(subject, kinds)
	for _, term := range terms(subject) {
		for _, namespace := range term.Namespaces {
			found = append(found, s.someWorkloads(namespace)...)
		}
	}
	seen := map[*pdbGroup]bool{}
	for _, workload := range append(slices.Clone(found), subject) {
		if kinds[pdbKind] {
			for _, pdbs := range s.pdbs[workload] {
				if !seen[pdbs] {
					seen[pdbs], found = true, append(found, pdbs.members...)
				}
			}
		}
		if owner := metav1.GetControllerOf(workload); owner != nil {
			found = append(found, s.byName[target{workload.namespace, owner.Name}]...)
		}
		found = append(found, s.scalers[target{workload.namespace, workload.name}]...)
		if namespace := s.namespaces[workload.namespace]; namespace != nil {
			found = append(found, namespace)
		}
	}
	return slices.DeleteFunc(found, func(it *item) bool { return !kinds[it.kind] })
}

// someWorkloads returns enough of a namespace's workloads to show that it has some besides the subject.
func (s *selection) someWorkloads(namespace string) []*item {
	var found []*item
	for _, index := range s.byNamespace[namespace] {
		enough := len(found) + 2
		for i := 0; i < len(index.all) && len(found) < enough; i++ {
			if !index.all[i].deleting() {
				found = append(found, index.all[i])
			}
		}
	}
	return found
}

// selected returns the workloads that any of the subject's selectors may match. Nil kinds are all.
func (s *selection) selected(subject *item, kinds kindSet) []*item {
	var found []*item
	for _, term := range terms(subject) {
		namespace := subject.namespace
		if term.NamespaceSelector != nil || len(term.Namespaces) > 0 {
			namespace = anyNamespace
		}
		if kinds != nil && term.LabelSelector != nil {
			found = append(found, s.variants[namespace]...)
		}
		for kind, index := range s.byNamespace[namespace] {
			if term.LabelSelector != nil && (kinds == nil || kinds[kind]) {
				found = append(append(found, index.candidates(term.LabelSelector)...), index.undecoded...)
			}
		}
	}
	return found
}

// candidates returns the workloads that meet the selector's rarest requirement of equality.
func (index *labelIndex) candidates(selector *metav1.LabelSelector) []*item {
	fewest := [][]*item{index.all}
	least := len(index.all)
	consider := func(key string, values ...string) {
		var having [][]*item
		count := 0
		for _, value := range values {
			having = append(having, index.byLabel[label{key, value}])
			count += len(index.byLabel[label{key, value}])
		}
		if count < least && !generatedKeys[key] && !slices.Contains(index.variable, key) {
			fewest, least = having, count
		}
	}
	for key, value := range selector.MatchLabels {
		consider(key, value)
	}
	for _, expression := range selector.MatchExpressions {
		if expression.Operator == metav1.LabelSelectorOpIn {
			consider(expression.Key, expression.Values...)
		}
	}
	return slices.Concat(fewest...)
}

// terms gives every way in which an object selects pods the form of an affinity term.
func terms(it *item) []corev1.PodAffinityTerm {
	switch typed := it.Typed.(type) {
	case *policyv1.PodDisruptionBudget:
		return []corev1.PodAffinityTerm{{LabelSelector: typed.Spec.Selector}}
	case *corev1.Service:
		if len(typed.Spec.Selector) > 0 {
			return []corev1.PodAffinityTerm{{LabelSelector: &metav1.LabelSelector{MatchLabels: typed.Spec.Selector}}}
		}
	}
	if it.pod == nil {
		return nil
	}
	var found []corev1.PodAffinityTerm
	for _, constraint := range it.pod.Spec.TopologySpreadConstraints {
		found = append(found, corev1.PodAffinityTerm{
			LabelSelector: constraint.LabelSelector, TopologyKey: constraint.TopologyKey,
			MatchLabelKeys: constraint.MatchLabelKeys,
		})
	}
	add := func(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		found = append(found, required...)
		for _, weighted := range preferred {
			found = append(found, weighted.PodAffinityTerm)
		}
	}
	if affinity := it.pod.Spec.Affinity; affinity != nil {
		if together := affinity.PodAffinity; together != nil {
			add(together.RequiredDuringSchedulingIgnoredDuringExecution,
				together.PreferredDuringSchedulingIgnoredDuringExecution)
		}
		if anti := affinity.PodAntiAffinity; anti != nil {
			add(anti.RequiredDuringSchedulingIgnoredDuringExecution,
				anti.PreferredDuringSchedulingIgnoredDuringExecution)
		}
	}
	return found
}
