package helm

import (
	"encoding/base64"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// installed are the objects that an upgrade finds in the cluster.
type installed []map[string]any

// apis lists what the CRDs among them serve.
func (objects installed) apis() (apis []string) {
	for _, object := range objects {
		var d definition
		if object["kind"] == crdKind && runtime.DefaultUnstructuredConverter.FromUnstructured(object, &d) == nil {
			apis = append(apis, d.apis()...)
		}
	}
	return apis
}

// lookup is Helm's template function. Charts use it to keep a random password from one revision to the next.
func (objects installed) lookup(apiVersion, kind, namespace, name string) (map[string]any, error) {
	var items []any
	for _, object := range objects {
		o := unstructured.Unstructured{Object: object}
		if o.GetAPIVersion() != apiVersion || o.GetKind() != kind || namespace != "" && o.GetNamespace() != namespace {
			continue
		}
		switch name {
		case "":
			items = append(items, asStored(object))
		case o.GetName():
			return asStored(object), nil
		}
	}
	if len(items) == 0 {
		return map[string]any{}, nil
	}
	return map[string]any{"apiVersion": apiVersion, "kind": kind + "List", "items": items}, nil
}

// asStored copies an object. As the API server does, it moves a Secret's stringData into its data.
func asStored(object map[string]any) map[string]any {
	object = copyTable(object)
	if plain, found := object["stringData"].(map[string]any); found && object["kind"] == "Secret" {
		data, _ := object["data"].(map[string]any)
		data = copyTable(data)
		for key, value := range plain {
			text, _ := value.(string)
			data[key] = base64.StdEncoding.EncodeToString([]byte(text))
		}
		object["data"] = data
		delete(object, "stringData")
	}
	return object
}
