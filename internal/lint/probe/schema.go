package probe

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-openapi/jsonpointer"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
	"github.com/podfit/podfit/internal/lint/probe/trace"
)

// The limits on a walk through a schema, whose references may form cycles.
const (
	maxSchemaDepth = 12
	maxSchemaSteps = 100_000
)

// schemaPaths lists the properties of a values schema that have a scheduling name.
func schemaPaths(scope keypath.Path, schema []byte) []keypath.Path {
	w := schemaWalker{}
	if !schedulingWord.Match(schema) || json.Unmarshal(schema, &w.root) != nil {
		return nil
	}
	w.walk(w.root, scope, 0)
	return w.paths
}

type schemaWalker struct {
	root  map[string]any
	paths []keypath.Path
	steps int
}

func (w *schemaWalker) walk(node any, at keypath.Path, depth int) {
	schema, _ := node.(map[string]any)
	if w.steps++; schema == nil || depth > maxSchemaDepth || w.steps > maxSchemaSteps {
		return
	}
	if ref, _ := schema["$ref"].(string); strings.HasPrefix(ref, "#/") {
		target, _ := keypath.Root.Child(strings.Split(ref[2:], "/")...).Get(w.root)
		w.walk(target, at, depth+1)
	}
	for _, combiner := range []string{"allOf", "anyOf", "oneOf"} {
		branches, _ := schema[combiner].([]any)
		for _, branch := range branches {
			w.walk(branch, at, depth+1)
		}
	}
	properties, _ := schema["properties"].(map[string]any)
	for name, property := range properties {
		if s, _ := shapeOf(at.Child(name)); s != nil {
			w.paths = append(w.paths, at.Child(name))
		} else {
			w.walk(property, at.Child(name), depth+1)
		}
	}
}

// valuesSchema is a compiled schema, and the document that its errors point into.
type valuesSchema struct {
	*jsonschema.Schema
	document any
}

// compileSchema returns nil for a chart with no schema, or with one that needs the network.
// Helm compiles the schema at each render, which costs far more than validating.
func compileSchema(text []byte) *valuesSchema {
	const address = "file:///values.schema.json"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if compiler.AddResource(address, document) != nil {
		return nil
	}
	schema, err := compiler.Compile(address)
	if err != nil {
		return nil
	}
	return &valuesSchema{schema, document}
}

// refusal is the deepest error of a values schema.
type refusal struct {
	depth     int
	wrongType bool
	// limits says that the schema only restricts the names or the number of entries there.
	limits bool
	text   string
}

func (r *refusal) Error() string { return "values.schema.json refuses it: " + r.text }

// barsKey tells a schema that no value of the key's type would pass from one that only dislikes the marker.
func (r *refusal) barsKey(path keypath.Path) bool {
	return r.depth <= path.Depth() || r.wrongType && r.depth == path.Depth()+1
}

// takesOtherEntries reports whether the schema bars the marker, but lets the key hold something else.
func (r *refusal) takesOtherEntries(path keypath.Path) bool {
	return r.limits && r.depth >= path.Depth() || r.depth == unplaced
}

// unplaced is the depth of an error about a property's name, for which the validator gives no location.
const unplaced = -1

// onlyLimits reports whether an error leaves room for some entry.
func (s *valuesSchema) onlyLimits(leaf *jsonschema.ValidationError) bool {
	switch errorKind := leaf.ErrorKind.(type) {
	case *kind.Type, *kind.FalseSchema:
		return false
	case *kind.MaxItems:
		return errorKind.Want > 0
	case *kind.MaxProperties:
		return errorKind.Want > 0
	case *kind.AdditionalProperties:
		return s.namesProperties(leaf.SchemaURL)
	}
	return true
}

// namesProperties reports whether the part of the schema at an address allows any property by name or by pattern.
func (s *valuesSchema) namesProperties(address string) bool {
	location, err := url.Parse(address)
	if err != nil {
		return true
	}
	pointer, err := jsonpointer.New(location.Fragment)
	if err != nil {
		return true
	}
	node, _, _ := pointer.Get(s.document) // nil where there is no such part
	object, found := node.(map[string]any)
	return !found || trace.IsSet(object["properties"]) || trace.IsSet(object["patternProperties"])
}

// validate checks values, as templates would see them, against the schema of each chart that is on.
func (c *chart) validate(values map[string]any, on func(*part) bool) *refusal {
	for _, p := range c.parts {
		own, _ := p.scope.Get(values)
		if own == nil || !on(p) || p.schema() == nil {
			continue
		}
		if invalid, failed := errors.AsType[*jsonschema.ValidationError](p.schema().Validate(own)); failed {
			leaf := deepest(invalid)
			_, wrongType := leaf.ErrorKind.(*kind.Type)
			at := p.scope.Child(leaf.InstanceLocation...)
			text := fmt.Sprintf("at '%s': %s", at, leaf.ErrorKind.LocalizedString(message.NewPrinter(language.English)))
			refused := &refusal{
				depth: at.Depth(), wrongType: wrongType, limits: p.schema().onlyLimits(leaf), text: text,
			}
			if isAboutName(leaf) {
				refused.depth = unplaced
			}
			return refused
		}
	}
	return nil
}

func isAboutName(err *jsonschema.ValidationError) bool {
	_, is := err.ErrorKind.(*kind.PropertyNames)
	return is
}

func deepest(err *jsonschema.ValidationError) *jsonschema.ValidationError {
	if len(err.Causes) == 0 || isAboutName(err) {
		return err
	}
	leaves := make([]*jsonschema.ValidationError, len(err.Causes))
	for i, cause := range err.Causes {
		leaves[i] = deepest(cause)
	}
	// Of a choice of types, the branch that has the value's type says most.
	slices.SortStableFunc(leaves, func(a, b *jsonschema.ValidationError) int { return typeRank(a) - typeRank(b) })
	return slices.MaxFunc(leaves, func(a, b *jsonschema.ValidationError) int {
		if longer := len(a.InstanceLocation) - len(b.InstanceLocation); longer != 0 {
			return longer
		}
		return slices.Compare(a.InstanceLocation, b.InstanceLocation)
	})
}

func typeRank(err *jsonschema.ValidationError) int {
	if _, wrongType := err.ErrorKind.(*kind.Type); wrongType {
		return 1
	}
	return 0
}
