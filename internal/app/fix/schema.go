package fix

import (
	"encoding/json"
	"fmt"
	"strings"
)

// span is where a JSON value lies in a text, and key where its name ends.
type span struct{ key, start, end int }

// members lists the members of the JSON object at a span, and gives the last one.
func members(text string, object span) (all map[string]span, final span) {
	decoder := json.NewDecoder(strings.NewReader(text[object.start:object.end]))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil, final
	}
	all = map[string]span{}
	for decoder.More() {
		name, _ := decoder.Token() // its error comes again below
		key := object.start + int(decoder.InputOffset())
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			return nil, span{}
		}
		end := object.start + int(decoder.InputOffset())
		final = span{key, end - len(value), end}
		all[fmt.Sprint(name)] = final
	}
	return all, final
}

// resolve follows an object's $ref within the file.
func resolve(text string, root, object span) span {
	own, _ := members(text, object)
	ref, isRef := own["$ref"]
	pointer, isLocal := strings.CutPrefix(strings.Trim(text[ref.start:ref.end], `"`), "#/")
	if _, hasOwn := own["properties"]; !isRef || !isLocal || hasOwn {
		return object
	}
	for name := range strings.SplitSeq(pointer, "/") {
		own, _ = members(text, root)
		root = own[name]
	}
	return root
}

// addProperty adds a key to a values schema, unless the schema has it or leaves its section open.
func addProperty(f *file, path []string) string {
	root := span{start: max(strings.Index(f.text, "{"), 0), end: len(f.text)}
	object := root
	for i, name := range path {
		object = resolve(f.text, root, object)
		own, _ := members(f.text, object)
		properties, listed := own["properties"]
		known, _ := members(f.text, properties)
		if next, found := known[name]; found {
			object = next
			continue
		}
		value := fmt.Sprintf(`{"type": %q}`, declarations[last(path)].schemaType)
		for j := len(path) - 1; j > i; j-- {
			value = fmt.Sprintf(`{"type": "object", "properties": {%q: %s}}`, path[j], value)
		}
		if closed := own["additionalProperties"]; listed {
			return addMember(f, properties, name, value)
		} else if f.text[closed.start:closed.end] == "false" {
			return addMember(f, object, "properties", fmt.Sprintf("{%q: %s}", name, value))
		}
		break
	}
	return f.text
}

// addMember ends an object with a member that is laid out like the one before it.
func addMember(f *file, object span, name, value string) string {
	marginAt := func(offset int) string {
		line := f.text[strings.LastIndex(f.text[:offset], "\n")+1:]
		return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	}
	all, final := members(f.text, object)
	at, separator := final.end, ", "
	switch {
	case len(all) == 0:
		at, separator = object.start+1, ""
	case strings.Contains(f.text[object.start:final.key], "\n"):
		margin := marginAt(final.key)
		separator = "," + f.lineEnd() + margin
		if strings.Contains(f.text[final.start:final.end], "\n") {
			step := strings.TrimPrefix(margin, marginAt(object.start))
			indented, _ := json.MarshalIndent(json.RawMessage(value), margin, step) // the value is made above
			value = strings.ReplaceAll(string(indented), "\n", f.lineEnd())
		}
	}
	return fmt.Sprintf("%s%s%q: %s%s", f.text[:at], separator, name, value, f.text[at:])
}
