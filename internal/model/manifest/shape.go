package manifest

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	kjson "sigs.k8s.io/json"
)

// badField is a value that does not fit its Go type. Kubernetes' decoder stops at the first and names no list index,
// so an object that it rejects is walked again to find them all.
type badField struct {
	path  string
	value any
	// key is the value's key, and parent the path of the mapping that holds it. Both are empty for a list's item.
	key, parent string
	// want is the field's type. It is nil if the field is unknown, and holder is then the struct that lacks it.
	want, holder reflect.Type
	// kept is set if a usable value took its place.
	kept bool
}

// typeChecker collects badFields.
type typeChecker struct{ badFields []badField }

var unmarshaler = reflect.TypeFor[json.Unmarshaler]()

// fit returns a copy of the value at.value without what does not fit t, or nil if none of it does.
func (f *typeChecker) check(at badField, t reflect.Type) any {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	table, isTable := at.value.(map[string]any)
	list, isList := at.value.([]any)
	switch ownsDecoding := reflect.PointerTo(t).Implements(unmarshaler); {
	case at.value == nil:
		return nil
	case isTable && !ownsDecoding && (t.Kind() == reflect.Struct || t.Kind() == reflect.Map):
		return f.checkMapping(at.path, table, t)
	case isList && t.Kind() == reflect.Slice:
		usable := make([]any, len(list))
		for i, value := range list {
			usable[i] = f.check(badField{path: item(at.path, i), value: value}, t.Elem())
		}
		return usable
	case Convert(at.value, reflect.New(t).Interface()) == nil:
		return at.value
	}
	at.want, at.kept = t, t.Kind() == reflect.String && !isTable && !isList
	f.badFields = append(f.badFields, at)
	if at.kept { // as if it had been quoted
		return fmt.Sprint(at.value)
	}
	return nil
}

func (f *typeChecker) checkMapping(path string, table map[string]any, t reflect.Type) map[string]any {
	usable := make(map[string]any, len(table))
	for _, key := range sortedKeys(table) {
		at := badField{path: child(path, key), value: table[key], key: key, parent: path}
		var want reflect.Type
		if t.Kind() == reflect.Map {
			want = t.Elem()
		} else if want = fieldsOf(t)[key]; want == nil {
			at.holder = t
			f.badFields = append(f.badFields, at)
			continue
		}
		if value := f.check(at, want); value != nil || at.value == nil {
			usable[key] = value
		}
	}
	return usable
}

// Convert decodes a tree into a Go value as the API server would: by way of JSON, and minding the case of keys.
func Convert(tree, into any) error {
	data, err := json.Marshal(tree)
	if err != nil {
		return err
	}
	return kjson.UnmarshalCaseSensitivePreserveInts(data, into)
}

var fieldCache sync.Map

// fieldsOf gives the types of a struct's fields by their JSON names.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if fields, ok := fieldCache.Load(t); ok {
		return fields.(map[string]reflect.Type)
	}
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			maps.Copy(fields, fieldsOf(field.Type))
		case name != "" && name != "-":
			fields[name] = field.Type
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

// structOf returns the struct that t is, points to or lists, or nil.
func structOf(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	return t
}

// placesOf lists the paths below t at which a field has that name. A list's items are written [].
func placesOf(name string, t reflect.Type, path string) []string {
	if t.Kind() == reflect.Slice {
		path += "[]"
	}
	if t = structOf(t); t == nil {
		return nil
	}
	var places []string
	for key, field := range fieldsOf(t) {
		if key == name {
			places = append(places, child(path, key))
		}
		places = append(places, placesOf(name, field, child(path, key))...)
	}
	slices.Sort(places)
	return places
}

func sortedKeys[V any](table map[string]V) []string { return slices.Sorted(maps.Keys(table)) }

func describeType(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[intstr.IntOrString]():
		return "a whole number or a string"
	case t == reflect.TypeFor[resource.Quantity]():
		return "a quantity such as 500m or 2Gi"
	case reflect.PointerTo(t).Implements(unmarshaler):
		return "a " + strings.ToLower(t.Name())
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a mapping"
	default:
		return fmt.Sprintf("a whole number of %d bits", t.Bits())
	}
}

func describeValue(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return "a mapping"
	case []any:
		return "a list"
	case string:
		return fmt.Sprintf("the string %.60q", value)
	case bool:
		return fmt.Sprintf("the boolean %t", value)
	}
	return fmt.Sprintf("the number %v", value)
}
