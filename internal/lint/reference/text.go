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

	"github.com/podfit/podfit/internal/lint/policy"
	"github.com/podfit/podfit/internal/model/rule"
)

const textWidth = 100

// Entry is a rule with its examples, which only Rego rules have.
type Entry struct {
	rule.Rule
	// ExampleParameters are those that the examples are checked with.
	ExampleParameters map[string]any `json:"exampleParameters,omitempty"`
	FailingExample    string         `json:"failingExample,omitempty"`
	PassingExample    string         `json:"passingExample,omitempty"`
}

// Entries adds to each rule the examples that the engine has of it.
func Entries(rules []rule.Rule, engine *policy.Engine) []Entry {
	entries := make([]Entry, len(rules))
	for i, r := range rules {
		p, _ := engine.Policy(r.ID)
		entries[i] = Entry{r, p.Examples.Values, p.Examples.Fail, p.Examples.Pass}
	}
	return entries
}

// List gives each rule a line.
func List(entries []Entry) (string, error) {
	var rows strings.Builder
	rows.WriteString("RULE\tLEVEL\tSUMMARY\n")
	for _, e := range entries {
		fmt.Fprintf(&rows, "%s\t%s\t%s\n", e.ID, e.level(), oneLine(e.Summary))
	}
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	if _, err := table.Write([]byte(rows.String())); err != nil {
		return "", err
	}
	err := table.Flush()
	return out.String(), err
}

// Explain says why a rule exists and how to satisfy it.
func Explain(e Entry) (string, error) {
	var out strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&out, "\n%s\n  %s\n", title, strings.ReplaceAll(strings.TrimSpace(body), "\n", "\n  "))
		}
	}
	fmt.Fprintf(&out, "%s: %s\n\n%s\n", e.ID, e.level(), wordwrap.WrapString(e.Summary, textWidth))
	if e.Reason != e.Summary {
		section("Why", wordwrap.WrapString(e.Reason, textWidth))
	}
	section("Fix", wordwrap.WrapString(e.Fix, textWidth))
	var lines []string
	for _, p := range parameters("", e.Parameters) {
		lines = append(lines, fmt.Sprintf("%s (%s): %s", p.name, p.kind, p.description))
	}
	section("Parameters", strings.Join(lines, "\n"))
	config, err := e.config()
	section("In podfit.yaml", config)
	section("Fails", e.FailingExample)
	section("Passes", e.PassingExample)
	return out.String(), err
}

func (e Entry) level() string {
	if e.OptIn {
		return string(e.Level) + ", opt-in"
	}
	return string(e.Level)
}

// config is the setting that the examples are checked with, if they need one.
func (e Entry) config() (string, error) {
	if e.ExampleParameters == nil {
		return "", nil
	}
	setting := map[string]any{"rules": map[string]any{e.ID: map[string]any{"parameters": e.ExampleParameters}}}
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
