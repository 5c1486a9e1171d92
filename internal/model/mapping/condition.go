package mapping

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

// Condition is a label selector whose keys are paths, such as "spec.instances>2,spec.enablePDB!=false".
type Condition string

// Holds reports whether a resource meets the condition. The empty condition always holds.
func (c Condition) Holds(resource map[string]any) bool {
	selector, err := labels.Parse(string(c))
	return err == nil && selector.Matches(byPath(resource))
}

// FirstMet returns the first of the conditions that a resource meets.
func FirstMet(conditions []Condition, resource map[string]any) (Condition, bool) {
	for _, c := range conditions {
		if c.Holds(resource) {
			return c, true
		}
	}
	return "", false
}

// byPath shows a resource's fields as labels. Null and the empty list count as absent.
type byPath map[string]any

func (r byPath) Lookup(path string) (string, bool) {
	value, _, _ := unstructured.NestedFieldNoCopy(r, Keys(path)...) // nil if the path leads nowhere
	if list, isList := value.([]any); value == nil || isList && len(list) == 0 {
		return "", false
	}
	return fmt.Sprint(value), true
}

func (r byPath) Has(path string) bool {
	_, found := r.Lookup(path)
	return found
}

func (r byPath) Get(path string) string {
	value, _ := r.Lookup(path)
	return value
}
