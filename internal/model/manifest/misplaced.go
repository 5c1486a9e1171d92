package manifest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var podSpecType = reflect.TypeFor[corev1.PodSpec]()

// unknownField reports a key that Kubernetes does not know, if it bears on scheduling.
func (r *review) unknownField(m badField) {
	if holdsAnchors(m) {
		return
	}
	inField := r.layout.schedules(m.parent)
	sibling := nearest(m.key, sortedKeys(fieldsOf(m.holder)))
	meant := r.layout.meant(m.key)
	if inField {
		// Validation would go on to miss the field that this one was meant to be.
		r.explained = append(r.explained, m.parent)
		r.unread = append(r.unread, m.path)
		if strings.HasSuffix(m.parent, "]") { // a term or a toleration is read as a whole
			r.unread = append(r.unread, m.parent)
		}
	}
	switch {
	case sibling != "" && meant != m.key && r.layout.schedules(child(m.parent, sibling)):
		r.misspelt(m, sibling)
	case inField:
		r.misplacedInField(m, meant)
	case sibling != "" && meant != m.key:
		r.belowUnknownKey(m.path, m.value)
	case meant != "":
		r.misplaced(m, meant)
	case r.outdentedFrom(m) != "":
		field := r.outdentedFrom(m)
		r.report(MisplacedField, m.path,
			fmt.Sprintf("%q is no field of %s: it looks like an entry of %s that is not indented far enough",
				m.key, placeName(m.parent), field),
			fmt.Sprintf("Indent it under %s. In a template, raise the number given to nindent.",
				r.layout.inObject(field)))
	case r.pods == nil:
		r.belowUnknownKey(m.path, m.value)
	}
}

// holdsAnchors reports a top-level x- key. By convention what it holds takes effect where an alias uses it.
func holdsAnchors(m badField) bool { return m.parent == "" && strings.HasPrefix(m.key, "x-") }

func (r *review) misspelt(m badField, name string) {
	r.report(MisplacedField, m.path, fmt.Sprintf("%q is not a field; did you mean %q?", m.key, name),
		"Rename it to "+name+".")
}

// misplaced reports the scheduling key name, or a typo of it, in a place that does not take it.
func (r *review) misplaced(m badField, name string) {
	home := r.layout.placeOf(name)
	if home == child(m.parent, name) {
		r.misspelt(m, name)
		return
	}
	fix := "Move it to " + home + "."
	if inner, ok := innerFields[name]; ok && !strings.HasSuffix(inner, name) {
		fix = "Move it, with the keys beside it, to its place under " + home + "."
	}
	if name == "topologyKey" {
		fix = "Move it into a pod affinity term or a spread constraint."
	}
	r.report(MisplacedField, m.path,
		fmt.Sprintf("%q is no field of %s, so it has no effect", m.key, placeName(m.parent)), fix)
}

// misplacedInField reports an unknown key inside a scheduling field, with the place below it that would take the key.
func (r *review) misplacedInField(m badField, meant string) {
	message := fmt.Sprintf("%q is no field of %s, so it has no effect", m.key, placeName(m.parent))
	switch places := placesOf(m.key, m.holder, ""); {
	case len(places) > 0:
		r.report(MisplacedField, m.path, message,
			"Move it down, to "+strings.Join(places[:min(len(places), 3)], " or ")+".")
	case strings.HasSuffix(m.parent, "."+m.key):
		r.report(MisplacedField, m.path, m.key+" is nested in itself, so what it holds has no effect",
			"Remove one of the two levels.")
	case slices.Contains(podFields, meant) || strings.HasSuffix(meant, "Affinity"):
		r.misplaced(m, meant)
	case m.holder == reflect.TypeFor[metav1.LabelSelector]() && isScalar(m.value):
		r.report(MisplacedField, m.path, message, "If it is a label, put it under matchLabels.")
	case slices.Contains([]string{"weight", "podAffinityTerm", "preference"}, m.key) &&
		strings.Contains(m.parent, ".requiredDuring"):
		r.report(MisplacedField, m.path, message,
			"Only a preferred term has "+m.key+". Write a required term's fields directly in its item.")
	default:
		r.report(MisplacedField, m.path, message,
			"Check its spelling and indentation. The fields here are "+strings.Join(sortedKeys(fieldsOf(m.holder)),
				", ")+".")
	}
}

// belowUnknownKey reports the scheduling fields below an unknown key, such as a second spec, which are dropped with it.
func (r *review) belowUnknownKey(path string, value any) {
	findKeys(path, value, func(m badField) bool {
		found := slices.Contains(r.layout.names(), m.key) && m.key != "priority" && m.key != "effect"
		if found && !r.isInEffect(m) {
			r.misplaced(m, m.key)
		}
		return found
	})
}

// isInEffect reports whether a belowUnknownKey field also stands in its own place, as it does if it is an anchor's.
func (r *review) isInEffect(m badField) bool {
	isInRightPlace := lookup(r.Object.Object, strings.Split(r.layout.placeOf(m.key), ".")...)
	return isInRightPlace != nil && reflect.DeepEqual(isInRightPlace, m.value)
}

// findKeys visits every entry below a value, in a stable order. It does not enter one for which visit returns true.
func findKeys(path string, value any, visit func(badField) bool) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range sortedKeys(value) {
			if m := (badField{path: child(path, key), value: value[key], key: key, parent: path}); !visit(m) {
				findKeys(m.path, m.value, visit)
			}
		}
	case []any:
		for i, member := range value {
			findKeys(item(path, i), member, visit)
		}
	}
}

// outdentedFrom returns the pod spec field whose entry an unknown key seems to be, or "".
func (r *review) outdentedFrom(m badField) string {
	podSpec := r.layout.podSpec
	if podSpec == "" || !Within(podSpec, m.parent) {
		return ""
	}
	spec, _ := lookup(r.Object.Object, strings.Split(podSpec, ".")...).(map[string]any)
	isBare := func(field string) bool { value, written := spec[field]; return written && value == nil }
	switch {
	case isBare("tolerations") && fieldsOf(reflect.TypeFor[corev1.Toleration]())[m.key] != nil:
		return "tolerations"
	case isBare("topologySpreadConstraints") &&
		fieldsOf(reflect.TypeFor[corev1.TopologySpreadConstraint]())[m.key] != nil:
		return "topologySpreadConstraints"
	case !isScalar(m.value):
		return ""
	case m.parent == podSpec && strings.ContainsAny(m.key, "./"):
		return "nodeSelector"
	}
	// A plain word is a label only where it follows nodeSelector, and is no field that belongs elsewhere.
	isField := len(placesOf(m.key, podSpecType, "")) > 0 || m.key == "replicas"
	isLabel := !isField || isBare("nodeSelector") && m.key == strings.ToLower(m.key)
	if isLabel && (r.pods == nil || isBare("nodeSelector")) && r.followsNodeSelector(m, isBare("nodeSelector")) {
		return "nodeSelector"
	}
	return ""
}

// followsNodeSelector reports whether only other unknown keys stand between the pod's nodeSelector and this key.
func (r *review) followsNodeSelector(m badField, bare bool) bool {
	if m.parent != r.layout.podSpec {
		return bare
	}
	root := r.source.text.outline().root
	if root == nil {
		return false
	}
	_, spec := find(root, child(r.source.prefix, m.parent))
	last := ""
	for _, entry := range entries(resolve(spec)) {
		if entry.key.Value == m.key {
			break
		}
		if fieldsOf(podSpecType)[entry.key.Value] != nil {
			last = entry.key.Value
		}
	}
	// JSON and kustomize sort their keys, so there only an empty nodeSelector tells.
	return last == "nodeSelector" || bare
}

// indentedIntoSelector reports a field with a string value that is indented into nodeSelector, where it decodes as a
// label.
func (r *review) indentedIntoSelector(selector map[string]string) {
	for _, name := range []string{"priorityClassName", "schedulerName", "runtimeClassName"} {
		if _, found := selector[name]; found {
			path := r.layout.inObject("nodeSelector")
			r.report(MisplacedField, child(path, name),
				name+" is indented into nodeSelector, so it asks for a node label of that name",
				"Move it out, beside nodeSelector.")
		}
	}
}

// placeName shortens a path for a message, since the finding has it in full.
func placeName(path string) string {
	switch last := lastStep(path); last {
	case "":
		return "the top level"
	case "spec", "metadata":
		return path
	default:
		return last
	}
}
