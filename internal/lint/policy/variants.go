package policy

import (
	"slices"

	"github.com/podfit/podfit/internal/model/mapping"
)

// indexVariants indexes what inventory.variants reads, as the index of labels does not know the pods that it makes.
func (s *selection) indexVariants(items []*item) {
	s.variants = map[string][]*item{}
	refers := func(it *item) bool {
		_, found := it.WorkloadRef()
		return found
	}
	for _, it := range items {
		if refers(it) || changesLabels(it) || slices.ContainsFunc(s.scalers[target{it.namespace, it.name}], refers) {
			s.variants[it.namespace] = append(s.variants[it.namespace], it)
			s.variants[anyNamespace] = append(s.variants[anyNamespace], it)
		}
	}
}

// changesLabels reports whether a mapped resource's new pods have other labels while an update lasts.
func changesLabels(it *item) bool {
	m := it.mapping
	if m == nil || len(m.UpdateLabelsFrom) == 0 {
		return false
	}
	return slices.ContainsFunc(slices.Concat(m.LabelsFrom, m.UpdateLabelsFrom), func(path string) bool {
		isInBoth := slices.Contains(m.LabelsFrom, path) && slices.Contains(m.UpdateLabelsFrom, path)
		return !isInBoth && at(it.Object.Object, mapping.Keys(path)...) != nil
	})
}
