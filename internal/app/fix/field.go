package fix

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/source/gotemplate"
	"github.com/podfit/podfit/internal/source/locate"
)

// addField gives the ways to have a pod's spec print a field from the values.
func (p *planner) addField(ctx context.Context, f result.Finding) ([]option, error) {
	field := fieldOf(f)
	spec, site, err := p.podSpec(ctx, f, strings.TrimSuffix(f.Path, "."+field))
	if err != nil {
		return nil, err
	}
	l := p.layoutOf(f)
	if l == nil {
		return nil, refuse("its template is not among the chart's")
	}
	write := func(c choice) [][]edit {
		var ways [][]edit
		for _, lines := range append(p.likeSiblings(l, spec, field, c), spec.block(field, c)) {
			ways = append(ways, []edit{spec.insert(lines)})
		}
		return ways
	}
	if steps, rest := manifest.Follow(last(site.Steps).Value, field); rest == "" {
		if write, err = p.extend(site.Line(last(steps).Key), field, spec.step); err != nil {
			return nil, err
		}
	} else if _, rest := locate.InSketch(p.sketches[f.ObjectFile()], f.Object, f.Path); rest == "" {
		return nil, refuse("the template writes %s under a condition, and a second one could repeat the key", field)
	}
	var options []option
	for _, c := range l.choices(f) {
		for _, edits := range write(c) {
			o := option{edits: edits, keys: l.undeclared(c)}
			if l.steersSiblings(c.key) || l.steersSiblings(c.fallback) {
				o.followers = []string{f.Object}
			}
			options = append(options, o)
		}
	}
	return options, nil
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// reference names a key in a template.
func reference(root string, key []string) string {
	text := strings.TrimSuffix(root, ".") + ".Values"
	for _, name := range key {
		if identifier.MatchString(name) {
			text += "." + name
		} else {
			text = fmt.Sprintf("(index %s %q)", text, name)
		}
	}
	return text
}

// pipeline reads the choice's keys.
func (c choice) pipeline(root string) string {
	text := reference(root, c.key)
	if c.inNewSection { // which an upgrade with --reuse-values lacks
		text = "(" + reference(root, c.key[:len(c.key)-1]) + ")." + last(c.key)
	}
	if c.fallback != nil {
		text += " | default " + reference(root, c.fallback)
	}
	return text
}

// block is the field as `helm create` writes it.
func (s podSpec) block(field string, c choice) []string {
	margin := pad(s.indent)
	return []string{
		margin + "{{- with " + c.pipeline(s.rootAt(s.insertAt)) + " }}",
		margin + field + ":",
		fmt.Sprintf("%s{{- toYaml . | nindent %d }}", pad(s.indent+s.step), s.indent+s.step),
		margin + "{{- end }}",
	}
}

// extend adds the user's entries to a field whose own are written in the template.
func (p *planner) extend(line gotemplate.Line, field string, step int) (func(choice) [][]edit, error) {
	f, at, err := p.openAt(last(line.Places))
	if err != nil {
		return nil, err
	}
	_, to := f.fieldLines(at)
	if block := f.blockAt(at); block != nil && block.Closer != nil && to == block.Closer.Line {
		return nil, refuse("the template already writes %s, under a condition", field)
	}
	own := f.lines[at:to]
	var fixed map[string]any
	text := strings.Join(own, "\n")
	if line.Printed || strings.Contains(text, "{{") || yaml.Unmarshal([]byte(text), &fixed) != nil {
		return nil, refuse("the template already prints %s, in a way that fix cannot add to", field)
	}
	indent := gotemplate.Indent(own[0])
	isEmpty := slices.Contains([]string{"<nil>", "map[]", "[]"}, fmt.Sprint(fixed[field]))
	if !isEmpty && field == "affinity" {
		return nil, refuse("the template has an affinity of its own, which a value would have to be merged with")
	}
	entry := slices.IndexFunc(own[1:], func(text string) bool { return locate.Key(text) != "" || isItem(text) })
	depth := indent + step
	if key, _, _ := strings.Cut(own[0], "#"); entry >= 0 && strings.HasSuffix(strings.TrimSpace(key), ":") {
		depth = gotemplate.Indent(own[1+entry])
	} else { // nothing can follow the flow style
		data, _ := yaml.Marshal(fixed[field]) // it was just parsed
		entries := strings.Split(strings.TrimSpace(string(data)), "\n")
		own = append([]string{pad(indent) + field + ":"}, shifted(entries, depth)...)
	}
	return func(c choice) [][]edit {
		if isEmpty {
			spec := podSpec{file: f, insertAt: at, indent: indent, step: step}
			return [][]edit{{{f.path, at, to, spec.block(field, c)}}}
		}
		value := c.pipeline(f.rootAt(at))
		if labels, isTable := fixed[field].(map[string]any); isTable { // a label must not be written twice
			value = "omit (" + value + " | default dict)"
			for _, label := range slices.Sorted(maps.Keys(labels)) {
				value += " " + strconv.Quote(label)
			}
		}
		margin := pad(depth)
		return [][]edit{{{f.path, at, to, append(slices.Clone(own),
			margin+"{{- with "+value+" }}",
			fmt.Sprintf("%s{{- toYaml . | nindent %d }}", margin, depth),
			margin+"{{- end }}",
		)}}}
	}, nil
}

// likeSiblings copies the lines with which another pod prints the field: a block, or the call of a helper.
func (p *planner) likeSiblings(l *layout, spec podSpec, field string, c choice) [][]string {
	for _, pod := range l.siblings {
		keys := l.keysOf(pod, field)
		sketch, path := p.sketches[pod.File], specPathOf(pod.Workload)
		specAt, _ := locate.InSketch(sketch, pod.Workload, path)
		fieldAt, rest := locate.InSketch(sketch, pod.Workload, path+"."+field)
		if len(keys) == 0 || rest != "" || len(sketch[fieldAt].Places) < len(sketch[specAt].Places) {
			continue
		}
		places := sketch[fieldAt].Places[len(sketch[specAt].Places)-1:]
		f, at, err := p.openAt(places[0])
		if err != nil {
			continue
		}
		from, to, indent := at, at+1, gotemplate.Indent(sketch[fieldAt].Text)
		if len(places) == 1 {
			from, to = f.fieldLines(at)
			indent = gotemplate.Indent(f.lines[at])
		} else if indentCall.MatchString(f.lines[at]) {
			indent = depthOf(f.lines[at])
		}
		text, adapted := adapt(strings.Join(f.lines[from:to], "\n"), keys[0], c, spec.rootAt(spec.insertAt))
		if adapted && isBalanced(f.lines[from:to]) && printsYAML.MatchString(text) {
			return [][]string{shifted(strings.Split(text, "\n"), spec.indent-indent)}
		}
	}
	return nil
}

var (
	valuesReference = regexp.MustCompile(`(^|[\s(])\$?\.Values((?:\.\w+)*)`)
	bareDot         = regexp.MustCompile(`(\s)\.([\s)])`)
	// printsYAML leaves out the lines that take only a string, since a new key is declared as a table or a list.
	printsYAML = regexp.MustCompile(`\b(toYaml|toJson|include|template)\b`)
	localName  = regexp.MustCompile(`\$\w|\w\.Values`)
)

// adapt makes a sibling's lines read the choice's keys. It fails if they depend on anything else around them.
func adapt(text string, theirs []string, c choice, root string) (string, bool) {
	if localName.MatchString(text) || root != "." && root != "$" || c.inNewSection {
		return "", false
	}
	reads, fallsBack, foreign := slices.Equal(theirs, c.key), c.fallback == nil, false
	var out strings.Builder
	end := 0
	for _, t := range gotemplate.Scan("", text) {
		if t.Kind == gotemplate.Text {
			continue
		}
		action := valuesReference.ReplaceAllStringFunc(text[t.Start:t.End], func(found string) string {
			m := valuesReference.FindStringSubmatch(found)
			key := strings.Split(m[2], ".")[1:]
			switch {
			case slices.Equal(key, theirs):
				key, reads = c.key, true
			case slices.Equal(key, theirs[:len(theirs)-1]):
				key, reads = c.key[:len(c.key)-1], true
			case c.fallback != nil && slices.Equal(key, c.fallback[:min(len(key), len(c.fallback))]):
				fallsBack = true
			default:
				foreign = true
			}
			if movesDot(t.Parent) {
				return m[1] + reference("$", key)
			}
			return m[1] + reference(root, key)
		})
		if !movesDot(t.Parent) {
			action = bareDot.ReplaceAllString(action, "${1}"+strings.ReplaceAll(root, "$", "$$")+"${2}")
		}
		out.WriteString(text[end:t.Start] + action)
		end = t.End
	}
	// A helper may do the falling back.
	isCall := locate.Key(text) == "" && !strings.Contains(text, "\n")
	return out.String() + text[end:], reads && !foreign && cmp.Or(fallsBack, isCall)
}
