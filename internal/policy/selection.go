package policy

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// generatedKeys are the labels that controllers add, as lib.workload has them. They are not in the index.
var generatedKeys = map[string]bool{
	"apps.kubernetes.io/pod-index": true, "batch.kubernetes.io/controller-uid": true,
	"batch.kubernetes.io/job-completion-index": true, "batch.kubernetes.io/job-name": true,
	"controller-revision-hash": true, "controller-uid": true, "job-name": true,
	"pod-template-generation": true, "pod-template-hash": true, "rollouts-pod-template-hash": true,
	"statefulset.kubernetes.io/pod-name": true,
}

var (
	budgetKind    = schema.GroupKind{Group: "policy", Kind: "PodDisruptionBudget"}
	serviceKind   = schema.GroupKind{Kind: "Service"}
	namespaceKind = schema.GroupKind{Kind: "Namespace"}
)

// anyNamespace is the shelf of the whole cluster. No namespace can have this name.
const anyNamespace = "*"

type label struct{ key, value string }

// shelf holds the workloads of one kind in one namespace.
type shelf struct {
	all     []*item
	byLabel map[label][]*item
}

// selection indexes who may select whom. It may offer too much, never too little: Rego does the matching.
type selection struct {
	shelves    map[string]map[schema.GroupKind]*shelf // by namespace
	budgets    map[*item][]*item                      // by workload
	scalers    map[target][]*item
	namespaces map[string]*item
}

type target struct{ namespace, name string }

func newSelection(inv *inventory) *selection {
	s := &selection{
		shelves: map[string]map[schema.GroupKind]*shelf{}, budgets: map[*item][]*item{},
		scalers: map[target][]*item{}, namespaces: map[string]*item{},
	}
	for _, it := range inv.items {
		if it.layout != nil {
			labels := it.layout.labels(it.Unstructured)
			s.shelve(it, it.namespace, labels)
			s.shelve(it, anyNamespace, labels)
		}
		if name, ok := at(it.Object.Object, "spec", "scaleTargetRef", "name").(string); ok {
			s.scalers[target{it.namespace, name}] = append(s.scalers[target{it.namespace, name}], it)
		}
	}
	for _, budget := range inv.byKind[budgetKind] {
		for _, workload := range s.selected(budget, nil) {
			s.budgets[workload] = append(s.budgets[workload], budget)
		}
	}
	for _, namespace := range inv.byKind[namespaceKind] {
		s.namespaces[namespace.name] = namespace
	}
	return s
}

func (s *selection) shelve(it *item, namespace string, labels map[string]string) {
	if s.shelves[namespace] == nil {
		s.shelves[namespace] = map[schema.GroupKind]*shelf{}
	}
	sh := s.shelves[namespace][it.kind]
	if sh == nil {
		sh = &shelf{byLabel: map[label][]*item{}}
		s.shelves[namespace][it.kind] = sh
	}
	sh.all = append(sh.all, it)
	for key, value := range labels {
		sh.byLabel[label{key, value}] = append(sh.byLabel[label{key, value}], it)
	}
}

// related is the `related` narrowing: the workloads that the subject may select, the budgets and autoscalers
// of those and of the subject, their Namespaces, and one workload of each namespace that a term names.
func (s *selection) related(subject *item, kinds kindSet) []*item {
	var found []*item
	if kinds.hasWorkloads {
		found = s.selected(subject, kinds.has)
		for _, term := range terms(subject) {
			for _, namespace := range list(at(term, "namespaces")) {
				name, _ := namespace.(string)
				found = append(found, s.residents(name)...)
			}
		}
	}
	for _, workload := range append(slices.Clone(found), subject) {
		if kinds.has[budgetKind] {
			found = append(found, s.budgets[workload]...)
		}
		found = append(found, s.scalers[target{workload.namespace, workload.name}]...)
		if namespace := s.namespaces[workload.namespace]; namespace != nil {
			found = append(found, namespace)
		}
	}
	return slices.DeleteFunc(found, func(it *item) bool { return !kinds.has[it.kind] })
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
func (s *selection) selected(subject *item, kinds map[schema.GroupKind]bool) []*item {
	var found []*item
	search := func(namespace string, selector any) {
		for kind, sh := range s.shelves[namespace] {
			if selector != nil && (kinds == nil || kinds[kind]) {
				found = append(found, sh.candidates(selector)...)
			}
		}
	}
	switch selector := at(subject.Object.Object, "spec", "selector"); subject.kind {
	case budgetKind:
		search(subject.namespace, selector)
	case serviceKind:
		if len(stringMap(selector)) > 0 {
			search(subject.namespace, map[string]any{"matchLabels": selector})
		}
	}
	for _, term := range terms(subject) {
		namespace := subject.namespace
		if at(term, "namespaceSelector") != nil || len(list(at(term, "namespaces"))) > 0 {
			namespace = anyNamespace
		}
		search(namespace, at(term, "labelSelector"))
	}
	return found
}

// candidates returns the workloads that meet the selector's rarest requirement of equality.
func (sh *shelf) candidates(selector any) []*item {
	fewest := sh.all
	consider := func(key string, values ...any) {
		var having []*item
		for _, value := range values {
			text, _ := value.(string)
			if having == nil {
				having = slices.Clip(sh.byLabel[label{key, text}])
			} else {
				having = append(having, sh.byLabel[label{key, text}]...)
			}
		}
		if !generatedKeys[key] && len(having) < len(fewest) {
			fewest = having
		}
	}
	labels := stringMap(at(selector, "matchLabels"))
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		consider(key, labels[key])
	}
	for _, expression := range list(at(selector, "matchExpressions")) {
		if key, ok := at(expression, "key").(string); ok && at(expression, "operator") == "In" {
			consider(key, list(at(expression, "values"))...)
		}
	}
	return fewest
}

// terms lists a workload's pod affinity terms, anti-affinity terms and spread constraints.
func terms(it *item) []any {
	if it.layout == nil {
		return nil
	}
	found := slices.Clone(list(it.field("topologySpreadConstraints")))
	for _, name := range []string{"podAffinity", "podAntiAffinity"} {
		affinity := it.field("affinity", name)
		found = append(found, list(at(affinity, "requiredDuringSchedulingIgnoredDuringExecution"))...)
		for _, weighted := range list(at(affinity, "preferredDuringSchedulingIgnoredDuringExecution")) {
			found = append(found, at(weighted, "podAffinityTerm"))
		}
	}
	return found
}

func (i *item) field(path ...string) any { return i.layout.field(i.Object.Object, path...) }

func (i *item) deleting() bool { return at(i.Object.Object, "metadata", "deletionTimestamp") != nil }
