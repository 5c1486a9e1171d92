package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
)

// configure applies the rule's setting, and reports whether the rule is on.
func (d *definition) configure(settings map[string]rule.Setting) (bool, error) {
	setting, named := settings[d.ID]
	d.level = cmp.Or(setting.Level, d.Level)
	if setting.Off || (d.OptIn && !named) {
		return false, nil
	}
	if _, err := result.ParseSeverity(string(d.level)); err != nil {
		return false, err
	}
	d.values = map[string]any{}
	maps.Copy(d.values, setting.Parameters)
	if err := validateParameters(d.Parameters, d.values); err != nil {
		return false, err
	}
	value, err := ast.InterfaceToValue(d.values)
	if err != nil {
		return false, err
	}
	d.parameters = ast.NewTerm(value)
	return true, nil
}

func validateParameters(schema, values map[string]any) error {
	if schema == nil {
		if len(values) > 0 {
			return errors.New("it takes no parameters")
		}
		return nil
	}
	const location = "urn:podfit:parameters"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	document, err := asJSON(closed(schema))
	if err == nil {
		err = compiler.AddResource(location, document)
	}
	if err != nil {
		return err
	}
	compiled, err := compiler.Compile(location)
	if err != nil {
		return fmt.Errorf("its parameter schema is not valid: %w", err)
	}
	instance, err := asJSON(values)
	if err != nil {
		return err
	}
	err = compiled.Validate(instance)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return fmt.Errorf("parameters: %s", strings.Join(causes(invalid), "; "))
	}
	return err
}

// closed forbids unknown properties, which a schema for a Gatekeeper template cannot say for itself.
func closed(schema map[string]any) map[string]any {
	schema = maps.Clone(schema)
	if items, ok := schema["items"].(map[string]any); ok {
		schema["items"] = closed(items)
	}
	properties, ok := schema["properties"].(map[string]any)
	if !ok {
		return schema
	}
	properties = maps.Clone(properties)
	for name, property := range properties {
		if property, ok := property.(map[string]any); ok {
			properties[name] = closed(property)
		}
	}
	schema["properties"] = properties
	if schema["additionalProperties"] == nil && schema["x-kubernetes-preserve-unknown-fields"] != true {
		schema["additionalProperties"] = false
	}
	return schema
}

func asJSON(value any) (any, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
}

func causes(invalid *jsonschema.ValidationError) []string {
	if len(invalid.Causes) == 0 {
		return []string{strings.TrimPrefix(invalid.Error(), "at '': ")}
	}
	var all []string
	for _, cause := range invalid.Causes {
		all = append(all, causes(cause)...)
	}
	return all
}
