package probe

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// field is one of the scheduling fields of a pod.
type field int

const (
	nodeSelector field = iota
	tolerations
	affinity
	spread
	fieldCount
)

var fields = []field{nodeSelector, tolerations, affinity, spread}

func (f field) String() string {
	return [...]string{"nodeSelector", "tolerations", "affinity", "topologySpreadConstraints"}[f]
}

// Pool is where pods are sent: the labels of its nodes, and tolerations for their taints.
type Pool struct {
	Labels      map[string]string
	Tolerations []corev1.Toleration
}

// markerPattern finds the number of the key that a marker was given to.
var markerPattern = regexp.MustCompile(`example\.com/probe-(\d+)-`)

// marker is a pool that only one key is given. It has two entries, and values that need their quotes.
func marker(number int) Pool {
	first, second := fmt.Sprintf("example.com/probe-%d-a", number), fmt.Sprintf("example.com/probe-%d-b", number)
	return Pool{
		Labels: map[string]string{first: "true", second: "1"},
		Tolerations: []corev1.Toleration{
			{Key: first, Operator: corev1.TolerationOpEqual, Value: "true", Effect: corev1.TaintEffectNoSchedule},
			{Key: second, Operator: corev1.TolerationOpEqual, Value: "1", Effect: corev1.TaintEffectNoExecute},
		},
	}
}

// shape is a type of value that charts take for a field, or for a part of one.
type shape struct {
	// name is the key that Kubernetes has for it.
	name  string
	field field
	// fits reports whether a default is of this type, and so not a preset that only shares the name.
	fits func(value any) bool
	// members are the keys that a template may read inside it.
	members []string
	// forms are the ways to write it, the usual one first.
	forms []form
}

// form is one way to write a value.
type form struct {
	build func(Pool) any
	// text says that the chart is given the value as a YAML string.
	text bool
	// single says that it holds only the first entry.
	single bool
	// excuses says whether this form, if it works, clears what the first form met. Nil means always.
	excuses func(first *outcome) bool
}

func withText(forms ...form) []form {
	var texts []form
	for _, f := range forms {
		f.text = true
		texts = append(texts, f)
	}
	return slices.Concat(forms[:1], texts[:1], forms[1:], texts[1:])
}

func ifUnreached(first *outcome) bool { return !first.failed() }

// A chart may demand a labelSelector in each constraint, or write its own into each.
func ifAboutSelector(first *outcome) bool {
	return strings.Contains(first.errorText(), "labelSelector")
}

const (
	required  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferred = "preferredDuringSchedulingIgnoredDuringExecution"
)

var (
	selectorShape = &shape{
		name: "nodeSelector", field: nodeSelector, fits: decodesAs[map[string]string],
		forms: withText(form{build: labelsValue}),
	}

	tolerationsShape = &shape{
		name: "tolerations", field: tolerations, fits: decodesAs[[]corev1.Toleration],
		members: []string{"key", "operator", "value", "effect", "tolerationSeconds"},
		forms:   append(withText(form{build: tolerationsValue}), form{build: keyedBy("key", true, tolerationsValue)}),
	}
	affinityShape = &shape{
		name: "affinity", field: affinity, fits: decodesAs[corev1.Affinity],
		members: []string{"nodeAffinity", "podAffinity", "podAntiAffinity"},
		forms: withText(
			form{build: under("nodeAffinity", nodeAffinityValue)},
			form{build: under("podAntiAffinity", podAffinityValue), excuses: ifUnreached},
		),
	}
	spreadShape = &shape{
		name: "topologySpreadConstraints", field: spread, fits: decodesAs[[]corev1.TopologySpreadConstraint],
		members: []string{
			"maxSkew", "topologyKey", "whenUnsatisfiable", "labelSelector", "minDomains", "nodeAffinityPolicy",
			"nodeTaintsPolicy", "matchLabelKeys",
		},
		forms: append(
			withText(
				form{build: spreadValue(1)},
				form{build: spreadValue(2), excuses: ifAboutSelector},
				form{build: spreadValue(0), excuses: ifAboutSelector},
			),
			form{build: keyedBy("topologyKey", false, spreadValue(0))},
			form{build: func(p Pool) any { return constraints(p, 0)[0] }, single: true},
		),
	}
	termsShape = &shape{
		name: "nodeSelectorTerms", field: affinity, fits: decodesAs[[]corev1.NodeSelectorTerm],
		forms: []form{{build: termsValue}},
	}
	expressionsShape = &shape{
		name: "matchExpressions", field: affinity, fits: decodesAs[[]corev1.NodeSelectorRequirement],
		forms: []form{{build: expressionsValue}},
	}

	// shapes lists a longer name before any that it ends with.
	shapes = []*shape{
		selectorShape, tolerationsShape, spreadShape, termsShape,
		affinityPart("nodeAffinity", decodesAs[corev1.NodeAffinity], nodeAffinityValue),
		affinityPart("podAntiAffinity", decodesAs[corev1.PodAntiAffinity], podAffinityValue),
		affinityPart("podAffinity", decodesAs[corev1.PodAffinity], podAffinityValue),
		affinityShape,
	}
	wholeShapes = [fieldCount]*shape{selectorShape, tolerationsShape, affinityShape, spreadShape}
)

// maxForms is the most forms that a key has.
var maxForms = len(spreadShape.forms) + 1

func affinityPart(name string, fits func(any) bool, build func(Pool) any) *shape {
	return &shape{
		name: name, field: affinity, fits: fits, members: []string{required, preferred},
		forms: withText(form{build: build}),
	}
}

func decodesAs[T any](value any) bool {
	data, err := json.Marshal(value)
	return err == nil && yaml.UnmarshalStrict(data, new(T)) == nil
}

// value writes the pool in this form.
func (f form) value(p Pool) any {
	if f.text {
		return yamlText(f.build(p))
	}
	return f.build(p)
}

func yamlText(value any) string {
	text, err := yaml.Marshal(value)
	if err != nil {
		return fmt.Sprint(value) // not reached: values come from YAML, or are built of the same types
	}
	return string(text)
}

// onOneLine is text for a template that prints a string after the field's name, with no indentation.
func onOneLine(build func(Pool) any) func(Pool) any {
	return func(p Pool) any {
		text, _ := yaml.YAMLToJSON([]byte(yamlText(build(p)))) // it was YAML a moment ago
		return string(text)
	}
}

func under(name string, build func(Pool) any) func(Pool) any {
	return func(p Pool) any { return map[string]any{name: build(p)} }
}

// keyedBy turns a list into a map, as charts do whose users want to merge entries.
func keyedBy(member string, keepMember bool, build func(Pool) any) func(Pool) any {
	return func(p Pool) any {
		table := map[string]any{}
		entries, _ := build(p).([]any)
		for _, entry := range entries {
			entry, _ := entry.(map[string]any)
			table[fmt.Sprint(entry[member])] = entry
			if !keepMember {
				delete(entry, member)
			}
		}
		return table
	}
}

func (p Pool) labelNames() []string { return slices.Sorted(maps.Keys(p.Labels)) }

func labelsValue(p Pool) any {
	labels := map[string]any{}
	for name, value := range p.Labels {
		labels[name] = value
	}
	return labels
}

func tolerationsValue(p Pool) any {
	var entries []any
	for _, t := range p.Tolerations {
		entry := map[string]any{
			"key": t.Key, "operator": string(t.Operator), "value": t.Value, "effect": string(t.Effect),
		}
		maps.DeleteFunc(entry, func(_ string, value any) bool { return value == "" })
		entries = append(entries, entry)
	}
	return entries
}

func expressionsValue(p Pool) any {
	var expressions []any
	for _, name := range p.labelNames() {
		expressions = append(expressions,
			map[string]any{"key": name, "operator": "In", "values": []any{p.Labels[name]}})
	}
	return expressions
}

func termsValue(p Pool) any { return []any{map[string]any{"matchExpressions": expressionsValue(p)}} }

func nodeAffinityValue(p Pool) any {
	return map[string]any{required: map[string]any{"nodeSelectorTerms": termsValue(p)}}
}

func podAffinityValue(p Pool) any {
	var terms []any
	for _, name := range p.labelNames() {
		terms = append(terms,
			map[string]any{"topologyKey": name, "labelSelector": map[string]any{"matchLabels": labelsValue(p)}})
	}
	return map[string]any{required: terms}
}

func spreadValue(selectors int) func(Pool) any {
	return func(p Pool) any { return constraints(p, selectors) }
}

// constraints has one entry for each label. Charts fill in a missing labelSelector, so only the first few get one.
func constraints(p Pool, selectors int) []any {
	var entries []any
	for i, name := range p.labelNames() {
		entry := map[string]any{"maxSkew": float64(1), "topologyKey": name, "whenUnsatisfiable": "ScheduleAnyway"}
		if i < selectors {
			entry["labelSelector"] = map[string]any{"matchLabels": labelsValue(p)}
		}
		entries = append(entries, entry)
	}
	return entries
}
