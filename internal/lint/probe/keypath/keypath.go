// Package keypath names places in a chart's values, and reads and writes them.
package keypath

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Path is a place in a chart's values. It is comparable, and its zero value is the root.
type Path string

// Keys may hold dots and digits, so steps and list positions are marked with control characters.
const (
	stepMark  = "\x1f"
	indexMark = "\x1e"
	addedMark = indexMark + "+"
)

// Root is the values as a whole, and Global the part that Helm shares with subcharts.
const (
	Root   Path = ""
	Global Path = stepMark + "global"
)

// Upgrade is no value, but a switch that is solved for like one: it renders the release as an upgrade.
const Upgrade Path = stepMark + ".Release.IsUpgrade"

// AnyEntry is the step to an entry of a map or list that has none yet.
const AnyEntry = indexMark + "*"

// Concrete reports whether p names one place, and so can be set.
func (p Path) Concrete() bool { return !strings.Contains(string(p), AnyEntry) }

// Lineage lists the paths from the first step of p down to p.
func (p Path) Lineage() []Path {
	lineage := make([]Path, p.Depth())
	for i := len(lineage) - 1; i >= 0; i-- {
		lineage[i], p = p, p.Parent()
	}
	return lineage
}

// Parse reads a dotted path, as in a dependency's condition.
func Parse(dotted string) Path { return Root.Child(strings.Split(dotted, ".")...) }

// Child is the path of a map key below p.
func (p Path) Child(names ...string) Path {
	for _, name := range names {
		p += Path(stepMark + name)
	}
	return p
}

// Item is the path of an entry of the list at p.
func (p Path) Item(index int) Path { return p.Child(indexMark + strconv.Itoa(index)) }

// Added is the path of an entry to be added to the list at p. Its name only tells it from other such entries.
func (p Path) Added(name string) Path { return p.Child(addedMark + name) }

// Parent is the path above p. The root is its own parent.
func (p Path) Parent() Path { return p[:max(0, strings.LastIndex(string(p), stepMark))] }

// Name is the last step of p.
func (p Path) Name() string { return string(p[strings.LastIndex(string(p), stepMark)+1:]) }

// Depth is the number of steps in p.
func (p Path) Depth() int { return strings.Count(string(p), stepMark) }

// Within reports whether p is ancestor or lies below it.
func (p Path) Within(ancestor Path) bool {
	rest, found := strings.CutPrefix(string(p), string(ancestor))
	return found && (rest == "" || rest[0] == stepMark[0])
}

// Parallels reports whether p and other are the same key of two entries of one map or list.
func (p Path) Parallels(other Path) bool {
	if p == other || p.Depth() != other.Depth() || p.Name() != other.Name() {
		return false
	}
	for p.Name() == other.Name() {
		p, other = p.Parent(), other.Parent()
	}
	return p.Parent() == other.Parent()
}

// String writes p as `helm --set` takes it.
func (p Path) String() string {
	var text strings.Builder
	for i, step := range p.Steps() {
		if strings.HasPrefix(step, addedMark) {
			continue
		}
		if index, isIndex := strings.CutPrefix(step, indexMark); isIndex {
			text.WriteString("[" + index + "]")
			continue
		}
		if i > 0 {
			text.WriteByte('.')
		}
		text.WriteString(strings.ReplaceAll(step, ".", `\.`))
	}
	return text.String()
}

// Steps lists the keys and list positions of p.
func (p Path) Steps() []string { return strings.Split(string(p), stepMark)[1:] }

// Get finds the value at p. A key that is written as null is found.
func (p Path) Get(values map[string]any) (value any, found bool) {
	value, found = values, true
	for _, step := range p.Steps() {
		if value, found = descend(value, step); !found {
			break
		}
	}
	return value, found
}

func descend(value any, step string) (any, bool) {
	switch container := value.(type) {
	case map[string]any:
		child, found := container[step]
		return child, found
	case []any:
		if index, isIndex := position(step); isIndex && index < len(container) {
			return container[index], true
		}
	}
	return nil, false
}

// IsPosition reports whether a step leads to an entry of a list, or is AnyEntry.
func IsPosition(step string) bool { return strings.HasPrefix(step, indexMark) }

func position(step string) (int, bool) {
	digits, isIndex := strings.CutPrefix(step, indexMark)
	if !isIndex {
		return 0, false
	}
	index, err := strconv.Atoi(digits)
	return index, err == nil
}

// Settings are values to give a chart, by path.
type Settings map[Path]any

// With is s and more together. Where both set a path, more wins.
func (s Settings) With(more Settings) Settings {
	both := make(Settings, len(s)+len(more))
	maps.Copy(both, s)
	maps.Copy(both, more)
	return both
}

// Values writes s as a values file. Helm replaces a list whole, so a setting inside one copies the rest from current.
func (s Settings) Values(current map[string]any) map[string]any {
	var values any = map[string]any{}
	for _, path := range slices.Sorted(maps.Keys(s)) {
		if path != Upgrade {
			values = put(values, current, path.Steps(), s[path])
		}
	}
	table, _ := values.(map[string]any)
	return table
}

// Over is current with s applied. It shares the parts that s leaves alone.
func (s Settings) Over(current map[string]any) map[string]any {
	var values any = current
	for _, path := range slices.Sorted(maps.Keys(s)) {
		values = put(values, values, path.Steps(), s[path])
	}
	table, _ := values.(map[string]any)
	return table
}

// put copies each container on the way down, so that nothing given to it changes.
func put(into, current any, steps []string, value any) any {
	if len(steps) == 0 {
		return value
	}
	currentChild, _ := descend(current, steps[0])
	isAdded := strings.HasPrefix(steps[0], addedMark)
	if index, isIndex := position(steps[0]); isIndex || isAdded {
		list, written := into.([]any)
		if !written {
			list, _ = current.([]any)
		}
		list = slices.Clone(list)
		if isAdded {
			return append(list, value)
		}
		if index < len(list) {
			list[index] = put(list[index], currentChild, steps[1:], value)
		}
		return list
	}
	table := map[string]any{}
	if written, isTable := into.(map[string]any); isTable {
		maps.Copy(table, written)
	}
	table[steps[0]] = put(table[steps[0]], currentChild, steps[1:], value)
	return table
}
