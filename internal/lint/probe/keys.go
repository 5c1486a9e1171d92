package probe

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
	"github.com/podfit/podfit/internal/lint/probe/trace"
)

// key is a place in the values that may steer pods.
type key struct {
	path  keypath.Path
	shape *shape
	// number tells its marker from the others.
	number int
	// current is its value under the user's values.
	current any
	// declaredIn is the chart whose values or schema list it, or nil.
	declaredIn *part
	// named keys have a scheduling word in their name, and fits says that the default could be of the shape's type.
	named, fits bool
	// strict keys surely take the Kubernetes type, so it is the chart's fault if that goes wrong. Any other key
	// counts when it works, and is passed over when it does not.
	strict bool
}

func (k *key) String() string { return k.path.String() }

// forms puts text first where the default is text.
func (k *key) forms() []form {
	forms := slices.Clone(k.shape.forms)
	if _, isText := k.current.(string); isText && len(forms) > 1 {
		forms[0], forms[1] = forms[1], forms[0]
		forms = append(forms, form{build: onOneLine(forms[0].build)})
	}
	return forms
}

var (
	schedulingWord = regexp.MustCompile(`(?i)node_?selector|toleration|affinit|topology_?spread`)
	// Services have an affinity too.
	otherWord = regexp.MustCompile(
		`(?i)(session|service|cookie|cpu)_?affinity|tolerationSeconds|affinityPolicy|affinityTerm`)
)

// shapeOf says what a key of this name may hold, and whether the name is Kubernetes' own.
func shapeOf(path keypath.Path) (found *shape, exact bool) {
	name := strings.ToLower(strings.ReplaceAll(path.Name(), "_", ""))
	if name == "matchexpressions" && strings.Contains(strings.ToLower(path.Parent().String()), "nodeaffinity") {
		return expressionsShape, false
	}
	if !schedulingWord.MatchString(name) {
		return misspelt(name), false
	}
	if otherWord.MatchString(name) {
		return nil, false
	}
	for _, s := range shapes {
		own := strings.ToLower(s.name)
		if strings.HasSuffix(strings.TrimSuffix(name, "s"), strings.TrimSuffix(own, "s")) {
			return s, name == own
		}
	}
	for _, s := range wholeShapes {
		if stem := strings.ToLower(s.name)[:min(len(s.name)-1, 12)]; strings.Contains(name, stem) {
			return s, false
		}
	}
	return nil, false
}

// keyFinder gathers a chart's keys from its values, its schemas and its templates.
type keyFinder struct {
	chart *chart
	keys  map[keypath.Path]*key
	// reads holds every path that some template reads.
	reads  []keypath.Path
	labels map[keypath.Path]string
}

func findKeys(c *chart) []*key {
	f := keyFinder{chart: c, keys: map[keypath.Path]*key{}, labels: map[keypath.Path]string{}}
	reads := map[keypath.Path]bool{}
	for _, t := range c.templates {
		maps.Copy(f.labels, t.Labels)
		for path := range t.Reads {
			reads[path] = true
		}
	}
	f.reads = slices.Sorted(maps.Keys(reads))
	for _, p := range c.parts {
		walkValues(p.scope, p.Defaults, func(path keypath.Path, _ any) { f.add(c.shared(path), p) })
		for _, path := range schemaPaths(p.scope, p.Schema) {
			f.add(c.shared(path), p)
		}
	}
	walkValues(keypath.Root, c.given, func(path keypath.Path, _ any) { f.add(c.shared(path), nil) })
	for _, path := range f.reads {
		f.add(path, nil)
	}
	f.addLabelled()
	keys := slices.SortedFunc(maps.Values(f.keys), func(a, b *key) int {
		return strings.Compare(string(a.path), string(b.path))
	})
	for i, k := range keys {
		k.number = i + 1
	}
	return keys
}

// walkValues visits every path below at, parents first.
func walkValues(at keypath.Path, value any, visit func(keypath.Path, any)) {
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			visit(at.Child(name), child)
			walkValues(at.Child(name), child, visit)
		}
	case []any:
		for i, child := range value {
			walkValues(at.Item(i), child, visit)
		}
	}
}

// add records the keys on the way down to path. What lies inside a Kubernetes value is no key of its own.
func (f *keyFinder) add(path keypath.Path, declaredIn *part) {
	if !schedulingWord.MatchString(string(path)) && misspelt(path.Name()) == nil {
		return
	}
	for _, step := range path.Lineage() {
		if f.keys[step] == nil && step.Concrete() {
			if s, exact := shapeOf(step); s != nil {
				f.consider(step, s, exact, declaredIn)
			}
		}
		if k := f.keys[step]; k != nil && k.strict {
			return
		}
	}
}

func (f *keyFinder) consider(path keypath.Path, s *shape, exact bool, declaredIn *part) {
	current, _ := path.Get(f.chart.values)
	if preset := f.chart.presetAt(path); preset != nil {
		f.keys[path] = &key{
			path: path, shape: preset, current: current, declaredIn: declaredIn, named: true, fits: true, strict: true,
		}
		return
	}
	if isScalar(current) || len(f.chart.choices[path]) > 0 {
		return
	}
	_, isText := current.(string)
	fits := !trace.IsSet(current) || isText || s.fits(current)
	label := f.labels[path]
	// As in `pool: {{ .Values.nodeSelector }}`.
	takesWord := (isText || current == nil) && label != "" && label != "spec" && !schedulingWord.MatchString(label)
	// As in `key: {{ . }}`, for each entry of a list of taint keys.
	takesWord = takesWord || s.field != affinity && slices.Contains([]string{"key", "value", "topologyKey"}, label) &&
		slices.Contains(s.members, label)
	f.keys[path] = &key{
		path: path, shape: s, current: current, declaredIn: declaredIn, named: true, fits: fits,
		strict: fits && (exact || label == s.name) && !takesWord && !f.readsForeignMember(path, s),
	}
}

// isScalar reports whether a value is a switch, a number or a word, and so neither a structure nor its YAML.
func isScalar(value any) bool {
	switch value := value.(type) {
	case nil, map[string]any, []any:
		return false
	case string:
		return value != "" && !strings.ContainsAny(value, "\n{[") && !strings.Contains(value, ": ")
	}
	return true
}

// readsForeignMember reports whether templates look inside the key for something that its type does not have.
func (f *keyFinder) readsForeignMember(path keypath.Path, s *shape) bool {
	start, _ := slices.BinarySearch(f.reads, path)
	for _, read := range f.reads[start:] {
		if !read.Within(path) {
			break
		}
		inside := slices.DeleteFunc(read.Steps()[path.Depth():], keypath.IsPosition)
		if len(inside) > 0 && !slices.Contains(s.members, inside[0]) && inside[0] != s.name &&
			!strings.Contains(inside[0], "/") {
			return true
		}
	}
	return false
}

// addLabelled finds keys of any name by where they are printed.
func (f *keyFinder) addLabelled() {
	for path, label := range f.labels {
		s, exact := shapeOf(keypath.Root.Child(label))
		current, _ := path.Get(f.chart.values)
		insideKey := slices.ContainsFunc(path.Lineage(), func(above keypath.Path) bool {
			return f.keys[above] != nil && (above == path || f.keys[above].strict)
		})
		if exact && path != keypath.Root && path.Concrete() && !insideKey && !isScalar(current) {
			f.keys[path] = &key{path: path, shape: s, current: current}
		}
	}
}
