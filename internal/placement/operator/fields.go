package operator

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/model/mapping"
)

var followed = []string{
	"nodeSelector", "tolerations", "nodeAffinity", "podAffinity", "podAntiAffinity", "topologySpreadConstraints",
	"priorityClassName",
}

// field is a scheduling field that a resource sets.
type field struct {
	path  string // in the resource
	name  string // in a pod
	value any
}

func (f field) String() string {
	value, _ := json.Marshal(f.value) // it was decoded from JSON
	return fmt.Sprintf("%s %s", f.path, value)
}

// fieldsOf finds a resource's scheduling fields by their names and types, at any depth, so it needs no mapping.
func fieldsOf(resource map[string]any) []field { return findFields("spec", resource["spec"]) }

func findFields(path string, value any) []field {
	var found []field
	switch typed := value.(type) {
	case []any:
		for i, element := range typed {
			found = append(found, findFields(fmt.Sprintf("%s[%d]", path, i), element)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			if !slices.Contains(followed, key) {
				found = append(found, findFields(path+"."+key, typed[key])...)
			} else if normal := asInAPod(key, typed[key]); !isEmpty(normal) {
				found = append(found, field{path: path + "." + key, name: key, value: normal})
			}
		}
	}
	return found
}

// asInAPod drops the keys that a pod's field does not have. It returns nil for a value of another type.
func asInAPod(name string, value any) any {
	fragment := map[string]any{}
	var spec corev1.PodSpec
	if unstructured.SetNestedField(fragment, value, mapping.InPodSpec(name)...) != nil ||
		runtime.DefaultUnstructuredConverter.FromUnstructured(fragment, &spec) != nil {
		return nil
	}
	return valueIn(&spec, name)
}

func valueIn(spec *corev1.PodSpec, name string) any {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(spec) // a PodSpec always converts
	value, _, _ := unstructured.NestedFieldNoCopy(fields, mapping.InPodSpec(name)...)
	return value
}

func isEmpty(value any) bool {
	table, isTable := value.(map[string]any)
	return value == nil || isTable && len(table) == 0
}

func (f field) isIn(spec *corev1.PodSpec) bool { return contains(valueIn(spec, f.name), f.value) }

// contains allows for what an operator or admission adds: more keys, more entries.
func contains(whole, part any) bool {
	switch typed := part.(type) {
	case map[string]any:
		table, _ := whole.(map[string]any)
		for key, value := range typed {
			if !contains(table[key], value) {
				return false
			}
		}
		return true
	case []any:
		list, _ := whole.([]any)
		return !slices.ContainsFunc(typed, func(wanted any) bool {
			return !slices.ContainsFunc(list, func(entry any) bool { return contains(entry, wanted) })
		})
	}
	return reflect.DeepEqual(whole, part)
}

// lost says which fields have not arrived in the pods, and which of an earlier version are still there. A field that
// the resource has in several places is for several sets of pods, so each need only reach one.
func lost(fields, earlier []field, specs []*corev1.PodSpec) []string {
	var faults []string
	for _, f := range fields {
		hasTwin := slices.ContainsFunc(fields, func(other field) bool {
			return other.name == f.name && other.path != f.path
		})
		missesOne := slices.ContainsFunc(specs, func(spec *corev1.PodSpec) bool { return !f.isIn(spec) })
		if missesOne && (!hasTwin || !slices.ContainsFunc(specs, f.isIn)) {
			faults = append(faults, f.String()+" does not arrive in the pods")
		}
	}
	for _, f := range earlier {
		kept := slices.ContainsFunc(fields, func(now field) bool {
			return now.name == f.name && contains(now.value, f.value)
		})
		if !kept && slices.ContainsFunc(specs, f.isIn) {
			faults = append(faults, "the old "+f.String()+" is still in the pods")
		}
	}
	return faults
}
