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
	budgetKind    = schema.GroupKind{Group: "policy", Kind: "PodDisruptionBudget"}
	namespaceKind = schema.GroupKind{Kind: "Namespace"}
)

// anyNamespace is the shelf of the whole cluster. No namespace can have this name.
const anyNamespace = "*"

type label struct{ key, value string }

// shelf holds the workloads of one kind in one namespace.
type shelf struct {
	all     []*item
	byLabel map[label][]*item
	// unread workloads do not decode, so their labels are not known here.
	unread []*item
	// variable are the keys of the labels that the kind's operator adds.
	variable []string
}

// selection indexes who may select whom. It may offer too much, never too little: Rego does the matching.
type selection struct {
	shelves    map[string]map[schema.GroupKind]*shelf // by namespace
	budgets    map[*item][]*budgetGroup               // by workload
	byName     map[target][]*item
	scalers    map[target][]*item
	namespaces map[string]*item
	variants   map[string][]*item // by namespace
}

// budgetGroup holds the budgets of a namespace that have one selector.
type budgetGroup struct{ members []*item }

type target struct{ namespace, name string }

func newSelection(inv *inventory) *selection {
	s := &selection{
		shelves: map[string]map[schema.GroupKind]*shelf{}, budgets: map[*item][]*budgetGroup{},
		byName: map[target][]*item{}, scalers: map[target][]*item{}, namespaces: map[string]*item{},
	}
	for _, it := range inv.items {
		if it.IsWorkload() {
			s.shelve(it, it.namespace)
			s.shelve(it, anyNamespace)
		}
		s.byName[target{it.namespace, it.name}] = append(s.byName[target{it.namespace, it.name}], it)
		for _, reference := range []string{"scaleTargetRef", "workloadRef"} {
			if name, ok := at(it.Object.Object, "spec", reference, "name").(string); ok {
				s.scalers[target{it.namespace, name}] = append(s.scalers[target{it.namespace, name}], it)
			}
		}
	}
	bySelector := map[target]*budgetGroup{}
	for _, budget := range inv.byKind[budgetKind] {
		for _, term := range terms(budget) {
			key := target{budget.namespace, term.LabelSelector.String()}
			if bySelector[key] == nil {
				bySelector[key] = &budgetGroup{}
				for _, workload := range s.selected(budget, nil) {
					s.budgets[workload] = append(s.budgets[workload], bySelector[key])
				}
			}
			bySelector[key].members = append(bySelector[key].members, budget)
		}
	}
	s.indexVariants(inv.items)
	for _, namespace := range inv.byKind[namespaceKind] {
		s.namespaces[namespace.name] = namespace
	}
	return s
}

func (s *selection) shelve(it *item, namespace string) {
	if s.shelves[namespace] == nil {
		s.shelves[namespace] = map[schema.GroupKind]*shelf{}
	}
	sh := s.shelves[namespace][it.kind]
	if sh == nil {
		sh = &shelf{byLabel: map[label][]*item{}}
		s.shelves[namespace][it.kind] = sh
	}
	sh.all = append(sh.all, it)
	if it.pod == nil {
		sh.unread = append(sh.unread, it)
		return
	}
	if it.mapping != nil {
		sh.variable = it.mapping.VariableLabels
		if shards := it.mapping.Shards; shards != nil {
			sh.variable = append(slices.Clip(sh.variable), shards.Label)
		}
	}
	for key, value := range it.pod.Labels {
		sh.byLabel[label{key, value}] = append(sh.byLabel[label{key, value}], it)
	}
}

// related is the `related` narrowing: the workloads that the subject may select, the owners, budgets and autoscalers
// of those and of the subject, their Namespaces, and one workload of each namespace that a term names.
func (s *selection) related(subject *item, kinds kindSet) []*item {
	found := s.selected(subject, kinds)
	for _, term := range terms(subject) {
		for _, namespace := range term.Namespaces {
			found = append(found, s.residents(namespace)...)
		}
	}
	seen := map[*budgetGroup]bool{}
	for _, workload := range append(slices.Clone(found), subject) {
		if kinds[budgetKind] {
			for _, budgets := range s.budgets[workload] {
				if !seen[budgets] {
					seen[budgets], found = true, append(found, budgets.members...)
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

// residents returns enough of a namespace's workloads to show that it has some besides the subject.
func (s *selection) residents(namespace string) []*item {
	var found []*item
	for _, sh := range s.shelves[namespace] {
		living := 0
		for _, it := range sh.all {
			if living == 2 {
				break
			}
			if !it.deleting() {
				found, living = append(found, it), living+1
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
		for kind, sh := range s.shelves[namespace] {
			if term.LabelSelector != nil && (kinds == nil || kinds[kind]) {
				found = append(append(found, sh.candidates(term.LabelSelector)...), sh.unread...)
			}
		}
	}
	return found
}

// candidates returns the workloads that meet the selector's rarest requirement of equality.
func (sh *shelf) candidates(selector *metav1.LabelSelector) []*item {
	fewest := [][]*item{sh.all}
	least := len(sh.all)
	consider := func(key string, values ...string) {
		var having [][]*item
		count := 0
		for _, value := range values {
			having = append(having, sh.byLabel[label{key, value}])
			count += len(sh.byLabel[label{key, value}])
		}
		if count < least && !generatedKeys[key] && !slices.Contains(sh.variable, key) {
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
		found = append(found, corev1.PodAffinityTerm{LabelSelector: constraint.LabelSelector})
	}
	add := func(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		found = append(found, required...)
		for _, weighted := range preferred {
			found = append(found, weighted.PodAffinityTerm)
		}
	}
	if affinity := it.pod.Spec.Affinity; affinity != nil {
		if near := affinity.PodAffinity; near != nil {
			add(near.RequiredDuringSchedulingIgnoredDuringExecution, near.PreferredDuringSchedulingIgnoredDuringExecution)
		}
		if apart := affinity.PodAntiAffinity; apart != nil {
			add(apart.RequiredDuringSchedulingIgnoredDuringExecution, apart.PreferredDuringSchedulingIgnoredDuringExecution)
		}
	}
	return found
}
