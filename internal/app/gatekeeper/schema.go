package gatekeeper

import (
	"maps"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/model/manifest"
)

const keepUnknown = "x-kubernetes-preserve-unknown-fields"

// parameterSchema is the rule's schema, with the waivers added. One that a CRD cannot hold gives way to a schema that
// takes anything: podfit has checked the configured values already.
func parameterSchema(own tree) tree {
	schema := tree{"type": "object"}
	if own != nil {
		if schema = forCRD(own); schema["type"] != "object" || schema["additionalProperties"] != nil ||
			!isStructural(schema) {
			schema = tree{"type": "object", keepUnknown: true}
		}
	}
	text := tree{"type": "string"}
	properties := tree{waiversParameter: tree{
		"type": "array", "description": "The waivers of podfit.yaml for this rule.",
		"items": tree{
			"type": "object", "required": []string{"object", "reason"},
			"properties": tree{
				"object": text, "namespace": text, "reason": text, "until": tree{"type": "string", "format": "date"},
			},
		},
	}}
	listed, _ := schema["properties"].(tree)
	maps.Copy(properties, listed)
	schema["properties"] = properties
	return schema
}

// forCRD copies a schema so that the API server hands the rule the very values that podfit does: none is filled in,
// and none is pruned.
func forCRD(schema tree) tree {
	schema = maps.Clone(schema)
	delete(schema, "default")
	delete(schema, "uniqueItems") // forbidden in a CRD
	for _, key := range []string{"items", "additionalProperties"} {
		if inner, ok := schema[key].(tree); ok {
			schema[key] = forCRD(inner)
		}
	}
	properties, listed := schema["properties"].(tree)
	if listed {
		properties = maps.Clone(properties)
		for name, property := range properties {
			if inner, ok := property.(tree); ok {
				properties[name] = forCRD(inner)
			}
		}
		schema["properties"] = properties
	}
	others := schema["additionalProperties"]
	if _, isSchema := others.(tree); schema["type"] == "object" && (listed || !isSchema) {
		delete(schema, "additionalProperties")
		if isSchema || others == true || (others == nil && !listed) {
			schema[keepUnknown] = true
		}
	}
	return schema
}

func isStructural(schema tree) bool {
	var (
		plain     tree
		versioned apiextensionsv1.JSONSchemaProps
		internal  apiextensions.JSONSchemaProps
	)
	if manifest.Convert(schema, &plain) != nil ||
		runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(plain, &versioned, true) != nil ||
		apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&versioned, &internal, nil) != nil {
		return false
	}
	// As in the constraint's CRD, the parameters are not the root, where some names are reserved.
	root := &apiextensions.JSONSchemaProps{
		Type: "object", Properties: map[string]apiextensions.JSONSchemaProps{"parameters": internal},
	}
	parsed, err := structural.NewStructural(root)
	return err == nil && len(structural.ValidateStructural(nil, parsed)) == 0
}
