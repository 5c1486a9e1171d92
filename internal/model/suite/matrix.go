package suite

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"

	"helm.sh/helm/v4/pkg/strvals"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/model/strictyaml"
)

// Limits on the number of runs.
const (
	MaxMatrix = 1024   // combinations of one case
	MaxCases  = 10_000 // runs of one suite
)

type axis struct {
	key     strictyaml.Value
	choices []any
}

// expand makes a case for each combination, in the file's order with the last key changing fastest.
func expand(c Case, matrix strictyaml.Value) []Case {
	axes := decodeAxes(matrix)
	size := 1
	for _, a := range axes {
		if size *= len(a.choices); size > MaxMatrix {
			matrix.Errorf("the matrix has more than the limit of %d combinations; split the case", MaxMatrix)
			return nil
		}
	}
	if len(axes) == 0 {
		return []Case{c}
	}
	cases := make([]Case, size)
	for n := range cases {
		run := c
		run.Matrix, run.Values = map[string]any{}, map[string]any{}
		if c.Values != nil {
			run.Values = runtime.DeepCopyJSON(c.Values)
		}
		stride := size
		for _, a := range axes {
			stride /= len(a.choices)
			choice := a.choices[n/stride%len(a.choices)]
			run.Matrix[a.key.Name] = choice
			if err := set(run.Values, a.key.Name, choice); err != nil {
				a.key.Errorf("matrix key %q cannot be set in the case's values: %v", a.key.Name, err)
			}
		}
		cases[n] = run
	}
	return cases
}

// setKey is one key of --set: names joined by dots, each with any number of indexes, and \ to escape.
var setKey = regexp.MustCompile(`^(?:[^\\.,=\[]|\\.)+(?:\[\d+\])*(?:\.(?:[^\\.,=\[]|\\.)+(?:\[\d+\])*)*$`)

func decodeAxes(matrix strictyaml.Value) []axis {
	var axes []axis
	for _, entry := range matrix.Entries() {
		if !setKey.MatchString(entry.Name) {
			entry.Errorf(
				`matrix key %q is no key as in --set, such as tls.enabled, ports[0].name or `+
					`nodeSelector.kubernetes\.io/os`, entry.Name)
			continue
		}
		if !entry.IsList() || len(entry.Items()) == 0 {
			entry.Errorf("matrix key %q needs a list of one or more values; write a nested key with dots, "+
				"as in tls.enabled: [true, false]", entry.Name)
			continue
		}
		if choices := distinctChoices(entry); len(choices) > 0 {
			axes = append(axes, axis{key: entry, choices: choices})
		}
	}
	return axes
}

func distinctChoices(entry strictyaml.Value) []any {
	choices, _ := entry.Data().([]any)
	for i, choice := range choices[:min(len(choices), MaxMatrix)] {
		if slices.ContainsFunc(choices[:i], func(earlier any) bool { return reflect.DeepEqual(earlier, choice) }) {
			entry.Errorf("matrix key %q lists %v twice", entry.Name, choice)
		}
	}
	return choices
}

func set(values map[string]any, key string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return strvals.ParseJSON(key+"="+string(text), values)
}
