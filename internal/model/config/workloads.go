package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/model/mapping"
	"github.com/podfit/podfit/internal/model/strictyaml"
)

func decodeWorkloads(list strictyaml.Value) []mapping.Mapping {
	var mappings []mapping.Mapping
	for _, item := range list.Items() {
		if !item.IsMapping() {
			item.Want("a mapping with apiVersion, kind, and podSpec or fields")
			continue
		}
		var m mapping.Mapping
		keys := decodeStruct(item.Named("a workload"), reflect.ValueOf(&m).Elem())
		if keys["fields"].IsMapping() {
			// Read again by name, for the did-you-mean.
			clear(m.Fields)
			for name, path := range keys["fields"].Fields(mapping.FieldNames()...) {
				m.Fields[name], _ = path.Text()
			}
		}
		if err := m.Validate(); err != nil {
			for problem := range strings.SplitSeq(err.Error(), "\n") {
				problemValue(problem, keys, item).Errorf("%s", problem)
			}
		}
		if mapping.Find(mappings, m.Group(), m.Kind) != nil {
			item.Errorf("%s of %s is mapped twice", m.Kind, m.Group())
		}
		mappings = append(mappings, m)
	}
	return mappings
}

// problemValue is the key that a problem of mapping.Validate starts with, or else the whole entry.
func problemValue(problem string, keys map[string]strictyaml.Value, entry strictyaml.Value) strictyaml.Value {
	path, _, _ := strings.Cut(problem, ":")
	if key, _, _ := strings.Cut(path, "."); keys[key].Present() {
		return keys[key]
	}
	return entry
}

// decodeStruct fills target by its JSON names, so that mapping.Mapping alone defines the format. It returns the keys.
func decodeStruct(v strictyaml.Value, target reflect.Value) map[string]strictyaml.Value {
	fields := map[string]reflect.Value{}
	for field, value := range target.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields[name] = value
	}
	keys := v.Fields(slices.Sorted(maps.Keys(fields))...)
	for name, value := range keys {
		decodeInto(value, fields[name])
	}
	return keys
}

func decodeInto(v strictyaml.Value, target reflect.Value) {
	element := func(item strictyaml.Value) reflect.Value {
		value := reflect.New(target.Type().Elem()).Elem()
		decodeInto(item, value)
		return value
	}
	switch target.Kind() {
	case reflect.Struct:
		decodeStruct(v, target)
	case reflect.Pointer:
		target.Set(element(v).Addr())
	case reflect.Slice:
		for _, item := range v.Items() {
			target.Set(reflect.Append(target, element(item)))
		}
	case reflect.Map:
		target.Set(reflect.MakeMap(target.Type()))
		for _, entry := range v.Entries() {
			target.SetMapIndex(reflect.ValueOf(entry.Name), element(entry))
		}
	case reflect.Bool:
		target.SetBool(v.Bool())
	default:
		text, _ := v.Text()
		target.SetString(text)
	}
}
