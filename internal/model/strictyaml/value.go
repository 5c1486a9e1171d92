package strictyaml

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	helmyaml "sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/model/result"
)

// Value is a place in a file. Reading it as the wrong type records a problem and gives a zero result. The zero Value
// is an absent key, which reads as empty without a problem.
type Value struct {
	Name string // the key that it stands under
	Line int
	file *File
	node *yaml.Node
}

// Errorf records a problem at the value's line.
func (v Value) Errorf(format string, args ...any) {
	v.file.problems[result.InputError{File: v.file.Path, Line: v.Line, Message: fmt.Sprintf(format, args...)}] = true
}

// Present reports whether the key was written, even with no value.
func (v Value) Present() bool { return v.node != nil }

// Empty reports whether the key is absent or null.
func (v Value) Empty() bool { return v.node == nil || isNull(v.node) }

// IsMapping reports whether the value is a mapping.
func (v Value) IsMapping() bool { return v.node != nil && v.node.Kind == yaml.MappingNode }

// IsList reports whether the value is a list.
func (v Value) IsList() bool { return v.node != nil && v.node.Kind == yaml.SequenceNode }

// IsScalar reports whether the value is text, a number or a boolean.
func (v Value) IsScalar() bool { return !v.Empty() && v.node.Kind == yaml.ScalarNode }

// Want records that the value should have been what.
func (v Value) Want(what string) {
	switch {
	case v.Empty():
		v.Errorf("%s has no value; it must be %s", v.Name, what)
	case v.IsMapping():
		v.Errorf("%s must be %s, not a mapping", v.Name, what)
	case v.IsList():
		v.Errorf("%s must be %s, not a list", v.Name, what)
	default:
		v.Errorf("%s must be %s, not %.60q", v.Name, what, v.node.Value)
	}
}

// Named is the value under another name in messages.
func (v Value) Named(name string) Value {
	v.Name = name
	return v
}

// Text is a scalar as it was written, so 1.30 stays "1.30". It is false if the value is absent or no scalar.
func (v Value) Text() (string, bool) {
	if v.IsScalar() {
		return v.node.Value, true
	}
	if v.Present() {
		v.Want("text")
	}
	return "", false
}

// Int is a whole number from low to high.
func (v Value) Int(low, high int) (int, bool) {
	if !v.Present() {
		return 0, false
	}
	n, err := strconv.Atoi(v.node.Value)
	if err != nil || n < low || n > high {
		v.Want(fmt.Sprintf("a whole number from %d to %d", low, high))
		return 0, false
	}
	return n, true
}

// Bool is true or false, in any spelling that Helm takes.
func (v Value) Bool() bool {
	if !v.Present() {
		return false
	}
	b, ok := v.Data().(bool)
	if !ok {
		v.Want("true or false")
	}
	return b
}

// Items are the elements of a list. A lone scalar counts as a list of one.
func (v Value) Items() []Value {
	switch {
	case v.Empty():
		return nil
	case v.IsScalar():
		return []Value{v}
	case !v.IsList():
		v.Want("a list")
		return nil
	}
	items := make([]Value, len(v.node.Content))
	for i, n := range v.node.Content {
		items[i] = Value{Name: "an entry of " + v.Name, Line: n.Line, file: v.file, node: resolve(n)}
	}
	return items
}

// Entries are the values of a mapping in the file's order, named by their keys, with `<<` merges applied.
func (v Value) Entries() []Value {
	pairs := v.pairs()
	entries := make([]Value, len(pairs))
	for i, p := range pairs {
		entries[i] = p.value
	}
	return entries
}

// Fields are the entries of a mapping by key. Any other key than those known is a problem; a known key that ends in
// * is a prefix.
func (v Value) Fields(known ...string) map[string]Value {
	fields := map[string]Value{}
	plain := slices.DeleteFunc(slices.Clone(known), func(k string) bool { return strings.HasSuffix(k, "*") })
	for _, entry := range v.Entries() {
		if !slices.ContainsFunc(known, func(k string) bool { return keyMatches(k, entry.Name) }) {
			entry.Errorf("unknown key %q in %s; %s", entry.Name, v.Name, Suggest(entry.Name, plain))
			// Reading it as the key that was meant spares the user a second message about that key's absence.
			if meant, ok := Nearest(entry.Name, plain); ok && !fields[meant].Present() {
				fields[meant] = entry
			}
			continue
		}
		fields[entry.Name] = entry
	}
	return fields
}

func keyMatches(known, key string) bool {
	if prefix, ok := strings.CutSuffix(known, "*"); ok {
		return strings.HasPrefix(key, prefix)
	}
	return known == key
}

type pair struct {
	key   *yaml.Node
	value Value
}

func (v Value) pairs() []pair {
	if v.Empty() {
		return nil
	}
	if !v.IsMapping() {
		v.Want("a mapping")
		return nil
	}
	var own, merged []pair
	lines := map[string]int{}
	for kv := range slices.Chunk(v.node.Content, 2) {
		key := resolve(kv[0])
		value := Value{Name: key.Value, Line: kv[0].Line, file: v.file, node: resolve(kv[1])}
		switch {
		case key.Kind != yaml.ScalarNode:
			value.Errorf("a key in %s is not text; this file is no template, so {{ }} needs quotes", v.Name)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value.mergedPairs()...)
		case lines[key.Value] != 0:
			value.Errorf("%q is written twice in %s, first on line %d", key.Value, v.Name, lines[key.Value])
		default:
			lines[key.Value] = value.Line
			own = append(own, pair{key, value})
		}
	}
	var all []pair
	for _, p := range merged {
		if lines[p.key.Value] == 0 {
			lines[p.key.Value] = p.value.Line
			all = append(all, p)
		}
	}
	return append(all, own...)
}

func (v Value) mergedPairs() []pair {
	if !v.IsList() {
		return v.pairs()
	}
	var pairs []pair
	for _, item := range v.Items() {
		pairs = append(pairs, item.pairs()...)
	}
	return pairs
}

// Data is the value as Helm reads a values file: `yes` is a boolean, and every number a float64.
func (v Value) Data() any {
	if v.Empty() {
		return nil
	}
	var data any
	text, err := yaml.Marshal(v.expanded())
	if err == nil {
		err = helmyaml.Unmarshal(text, &data)
	}
	if err != nil {
		v.Errorf("%s cannot be read: %v", v.Name, err)
	}
	return data
}

// expanded copies the value without aliases, merges or comments.
func (v Value) expanded() *yaml.Node {
	if v.node.Kind == yaml.ScalarNode {
		return bareScalar(v.node)
	}
	n := &yaml.Node{Kind: v.node.Kind}
	if v.IsList() {
		for _, item := range v.Items() {
			n.Content = append(n.Content, item.expanded())
		}
		return n
	}
	for _, p := range v.pairs() {
		n.Content = append(n.Content, bareScalar(p.key), p.value.expanded())
	}
	return n
}

func bareScalar(n *yaml.Node) *yaml.Node {
	bare := &yaml.Node{Kind: yaml.ScalarNode, Tag: n.Tag, Value: n.Value, Style: n.Style & yaml.TaggedStyle}
	switch {
	case isNull(n):
		bare.Value = "null"
	case n.Style&^yaml.TaggedStyle != 0 || strings.Contains(n.Value, "\n"):
		bare.Style |= yaml.DoubleQuotedStyle
	}
	return bare
}
