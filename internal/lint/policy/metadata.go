package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
)

// metadata is the `custom` part of a rule's METADATA.
type metadata struct {
	scope
	Level             string         `json:"level"`
	Summary           string         `json:"summary"`
	Fix               string         `json:"fix"`
	OptIn             bool           `json:"optIn"`
	Parameters        map[string]any `json:"parameters"`
	ExampleParameters map[string]any `json:"exampleParameters"`

	ReplacedByScheduler bool `json:"replacedByScheduler"`
}

// scope is what a rule declares about the objects that it looks at. docs/reference/policies.md defines each field.
type scope struct {
	Kinds           []string  `json:"kinds"`
	Fields          []string  `json:"fields"`
	OnlyWith        []string  `json:"onlyWith"`
	MetadataKeys    []string  `json:"metadataKeys"`
	Inventory       []string  `json:"inventory"`
	Narrow          narrowing `json:"narrow"`
	Needs           []string  `json:"needs"`
	LacksToleration bool      `json:"lacksToleration"`
	NotAtAdmission  string    `json:"notAtAdmission"`

	InventoryOnlyExcuses bool `json:"inventoryOnlyExcuses"`
}

// narrowing names the part of the inventory that is enough for a rule to judge one object.
type narrowing string

const (
	whole     narrowing = ""
	related   narrowing = "related"
	alike     narrowing = "alike"
	byPorts   narrowing = "ports"
	byStorage narrowing = "storage"
)

var idPattern = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)

func packageAnnotations(m *module) *ast.Annotations {
	for _, annotations := range m.parsed.Annotations {
		if annotations.Scope == "package" {
			return annotations
		}
	}
	return &ast.Annotations{}
}

// define reads a rule in podfit's form, without its examples.
func define(m *module, p *program) (*definition, error) {
	annotations := packageAnnotations(m)
	meta, err := decodeMetadata(annotations.Custom)
	if err != nil {
		return nil, fmt.Errorf("METADATA: custom: %w", err)
	}
	level, err := result.ParseSeverity(meta.Level)
	if err = errors.Join(err, meta.validate(annotations.Title)); err != nil {
		return nil, fmt.Errorf("METADATA: %w", err)
	}
	if meta.Kinds == nil {
		meta.Kinds = []string{workloads}
	}
	return &definition{
		Rule: rule.Rule{
			ID: annotations.Title, Level: level, Origin: rule.Rego, OptIn: meta.OptIn, Parameters: meta.Parameters,
			Summary: meta.Summary, Reason: cmp.Or(annotations.Description, meta.Summary), Fix: meta.Fix,
			Examples:   rule.Examples{Values: meta.ExampleParameters},
			NeedsNodes: slices.Equal(meta.Needs, []string{"Node"}), ReplacedByScheduler: meta.ReplacedByScheduler,
		},
		scope: meta.scope, module: m, program: p,
		entry: m.parsed.Package.Path.Append(ast.StringTerm("violation")),
	}, nil
}

func decodeMetadata(custom map[string]any) (metadata, error) {
	var meta metadata
	encoded, err := json.Marshal(custom)
	if err != nil {
		return meta, err
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&meta)
	return meta, err
}

func (m metadata) validate(id string) error {
	switch {
	case !idPattern.MatchString(id):
		return fmt.Errorf("title %q is not a rule id, such as needs-priority-class", id)
	case m.Summary == "" || m.Fix == "":
		return errors.New("custom.summary and custom.fix are required")
	case !slices.Contains([]narrowing{whole, related, alike, byPorts, byStorage}, m.Narrow):
		return fmt.Errorf("unknown narrow %q: use related, alike, ports or storage", m.Narrow)
	}
	for _, name := range m.OnlyWith {
		if conditions[name] == nil {
			return fmt.Errorf("unknown onlyWith %q: use %s", name,
				strings.Join(slices.Sorted(maps.Keys(conditions)), ", "))
		}
	}
	for _, name := range slices.Concat(m.Kinds, m.Inventory, m.Needs) {
		if len(resolveKinds([]string{name}, nil)) == 0 {
			return fmt.Errorf("unknown kind %q: write it with its apiVersion, such as networking.k8s.io/v1/Ingress",
				name)
		}
	}
	return nil
}
