package fix

import (
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/source/gotemplate"
	"github.com/podfit/podfit/internal/source/locate"
)

// newKey is a key to declare in a chart's values.yaml, and in the schema beside it.
type newKey struct {
	valuesFile string
	path       []string
}

// declarations give each field its empty value, its type in a schema, and its description.
var declarations = map[string]struct{ empty, schemaType, about string }{
	"nodeSelector":              {"{}", "object", "Node labels that the pods require"},
	"tolerations":               {"[]", "array", "Taints that the pods tolerate"},
	"affinity":                  {"{}", "object", "Affinity rules of the pods"},
	"topologySpreadConstraints": {"[]", "array", "How the pods spread over nodes and zones"},
}

func (d *disk) declare(texts map[string]string, key newKey) error {
	values, err := d.open(texts, key.valuesFile)
	if err != nil {
		return err
	}
	if texts[values.path], err = addKey(values, key.path); err != nil {
		return err
	}
	schema, err := d.open(texts, filepath.Join(filepath.Dir(key.valuesFile), "values.schema.json"))
	if err != nil || schema.text == "" {
		return err
	}
	texts[schema.path] = addProperty(schema, key.path)
	return nil
}

// addKey writes a key at the end of its section, and leaves every other byte as it is.
func addKey(f *file, path []string) (string, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(f.text), &doc); err != nil {
		return "", refuse("%s cannot be edited: %v", f.path, err)
	}
	section, rest := manifest.Step{Value: &yaml.Node{}}, path
	if len(doc.Content) > 0 {
		section.Value = doc.Content[0]
	}
	for len(rest) > 0 {
		children := manifest.Children(section.Value)
		at := slices.IndexFunc(children, func(child manifest.Step) bool { return child.Key.Value == rest[0] })
		if at < 0 {
			break
		}
		section, rest = children[at], rest[1:]
	}
	if len(rest) == 0 {
		return f.text, nil
	}
	text, err := f.with(keyEdits(f, section, path, rest)...)
	if err == nil && !onlyAdds(f.text, text, path, rest) {
		err = refuse("%s cannot take the key %s without another change", f.path, strings.Join(path, "."))
	}
	return text, err
}

var emptyValue = regexp.MustCompile(`\s*(\{\s*\}|null|~)`)

func keyEdits(f *file, section manifest.Step, path, rest []string) []edit {
	empty, node := declarations[last(path)].empty, section.Value
	if node.Style&yaml.FlowStyle != 0 && len(node.Content) > 0 {
		line := []rune(f.lines[node.Line-1])
		at := min(node.Column-1, len(line))
		entry := strings.Join(rest, ": {") + ": " + empty + strings.Repeat("}", len(rest)-1)
		text := string(line[:at]) + strings.Replace(string(line[at:]), "{", "{"+entry+", ", 1)
		return []edit{{f.path, node.Line - 1, node.Line, []string{text}}}
	}
	var edits []edit
	step, indent, end := indentStep(f), 0, len(f.lines)
	if section.Key != nil {
		indent, end = section.Key.Column-1+step, endOf(f, section.Key)
	}
	if len(node.Content) > 0 {
		indent = node.Content[0].Column - 1
	} else if at := node.Line - 1; at >= 0 && at < len(f.lines) && (node.Kind == yaml.MappingNode || node.Value != "") {
		line := []rune(f.lines[at])
		from := min(max(node.Column-2, 0), len(line))
		text := string(line[:from]) + strings.Replace(string(line[from:]),
			emptyValue.FindString(string(line[from:])), "", 1)
		edits = append(edits,
			edit{f.path, at, at + 1, slices.DeleteFunc([]string{text}, func(s string) bool { return s == "" })})
	}
	var lines []string
	for i, name := range rest[:len(rest)-1] {
		lines = append(lines, pad(indent+i*step)+name+":")
	}
	margin := pad(indent + (len(rest)-1)*step)
	if text := comment(f, path); text != "" {
		lines = append(lines, margin+text)
	}
	lines = append(lines, margin+last(path)+": "+empty)
	if section.Key == nil && strings.Contains(strings.ReplaceAll(f.text, "\r", ""), "\n\n") && last(f.lines) != "" &&
		declarations[locate.Key(last(f.lines))].empty == "" {
		lines = slices.Insert(lines, 0, "")
	}
	return append(edits, edit{f.path, end, end, lines})
}

// endOf is the line after the last that is indented below a key.
func endOf(f *file, key *yaml.Node) int {
	end := key.Line
	for i := end; i < len(f.lines); i++ {
		switch text := strings.TrimSpace(f.lines[i]); {
		case text != "" && gotemplate.Indent(f.lines[i]) >= key.Column:
			end = i + 1
		case text != "" && text[0] != '#':
			return end
		}
	}
	return end
}

var firstIndent = regexp.MustCompile(`(?m)^\w+:\s*\n(?:\s*#.*\n)*( +)\w`)

func indentStep(f *file) int {
	if m := firstIndent.FindStringSubmatch(f.text); m != nil {
		return len(m[1])
	}
	return 2
}

var commentedField = regexp.MustCompile(`(?m)^ *(#+) .*\n *(nodeSelector|tolerations):`)

// comment describes a key as the file describes its others: for helm-docs, for Bitnami's generator, plainly or not.
func comment(f *file, path []string) string {
	about := declarations[last(path)].about
	switch m := commentedField.FindStringSubmatch(f.text); {
	case strings.Contains(f.text, "## @param "):
		return "## @param " + strings.Join(path, ".") + " " + about
	case strings.Contains(f.text, "# -- "):
		return "# -- " + about
	case m != nil:
		return m[1] + " " + about
	}
	return ""
}

// onlyAdds reports whether two texts differ in nothing but the key, of whose path rest is new. With an anchor on the
// section, they would.
func onlyAdds(before, after string, path, rest []string) bool {
	was, is := map[string]any{}, map[string]any{}
	if yaml.Unmarshal([]byte(before), &was) != nil || yaml.Unmarshal([]byte(after), &is) != nil {
		return false
	}
	if was == nil {
		was = map[string]any{}
	}
	old, added := was, is
	for _, name := range path[:len(path)-len(rest)] {
		if old[name] == nil {
			old[name] = map[string]any{}
		}
		old, _ = old[name].(map[string]any)
		if added, _ = added[name].(map[string]any); old == nil {
			return false
		}
	}
	old[rest[0]] = added[rest[0]]
	return added[rest[0]] != nil && reflect.DeepEqual(was, is)
}
