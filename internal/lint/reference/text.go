// Package reference explains the rules, for `podfit rules` and for docs/reference/rules.md.
package reference

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/mitchellh/go-wordwrap"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/model/rule"
)

const textWidth = 100

// List gives each rule a line.
func List(rules []rule.Rule) (string, error) {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "RULE\tLEVEL\tSUMMARY") // Flush returns any error
	for _, r := range rules {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", r.ID, level(r), oneLine(r.Summary))
	}
	err := table.Flush()
	return out.String(), err
}

// Explain says why a rule exists and how to satisfy it.
func Explain(r rule.Rule) (string, error) {
	var out strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&out, "\n%s\n  %s\n", title, strings.ReplaceAll(strings.TrimSpace(body), "\n", "\n  "))
		}
	}
	fmt.Fprintf(&out, "%s: %s\n\n%s\n", r.ID, level(r), wordwrap.WrapString(r.Summary, textWidth))
	if r.Reason != r.Summary {
		section("Why", wordwrap.WrapString(r.Reason, textWidth))
	}
	section("Fix", wordwrap.WrapString(r.Fix, textWidth))
	var lines []string
	for _, p := range parameters("", r.Parameters) {
		lines = append(lines, fmt.Sprintf("%s (%s): %s", p.name, p.kind, p.description))
	}
	section("Parameters", strings.Join(lines, "\n"))
	config, err := exampleConfig(r)
	section("In podfit.yaml", config)
	section("Fails", r.Fail)
	section("Passes", r.Pass)
	return out.String(), err
}

func level(r rule.Rule) string {
	if r.OptIn {
		return string(r.Level) + ", opt-in"
	}
	return string(r.Level)
}

// exampleConfig is the setting that the examples are checked with, if they need one.
func exampleConfig(r rule.Rule) (string, error) {
	if r.Values == nil {
		return "", nil
	}
	setting := map[string]any{"rules": map[string]any{r.ID: map[string]any{"parameters": r.Values}}}
	encoded, err := yaml.Marshal(setting)
	return string(encoded), err
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

type parameter struct{ name, kind, description string }

// parameters flattens the properties of a schema, at any depth.
func parameters(prefix string, schema map[string]any) []parameter {
	properties, _ := schema["properties"].(map[string]any)
	required, _ := schema["required"].([]any)
	var all []parameter
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		property, _ := properties[name].(map[string]any)
		items, _ := property["items"].(map[string]any)
		kind, _ := property["type"].(string)
		description, _ := property["description"].(string)
		if itemKind, ok := items["type"].(string); ok {
			kind = "list of " + itemKind + "s"
		}
		if slices.Contains(required, any(name)) {
			kind += ", required"
		}
		all = slices.Concat(all, []parameter{{prefix + name, kind, oneLine(description)}},
			parameters(prefix+name+".", property), parameters(prefix+name+"[].", items))
	}
	return all
}
