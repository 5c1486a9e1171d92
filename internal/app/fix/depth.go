package fix

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/source/gotemplate"
	"github.com/podfit/podfit/internal/source/locate"
)

// correctDepths guesses what could be at the wrong depth, and gives the options for each guess.
func (p *planner) correctDepths(ctx context.Context, f result.Finding) (guesses [][]option) {
	fieldIndent := -1 // of the scheduling field that the line is in
	for _, line := range p.sketches[f.ObjectFile()] {
		key, indent := locate.Key(line.Text), gotemplate.Indent(line.Text)
		if key != "" && indent <= fieldIndent && !isItem(line.Text) {
			fieldIndent = -1
		}
		if fieldIndent < 0 && slices.Contains(check.SteeredFields, key) {
			fieldIndent = indent
		}
		if fieldIndent < 0 || line.Printed || key == "" && !isItem(line.Text) {
			continue
		}
		template, at, err := p.openAt(last(line.Places))
		if err != nil {
			continue
		}
		correct := printBelow
		if key == "" {
			correct = printInItem
		}
		if e, isWrong := correct(template, at); isWrong {
			guesses = append(guesses, []option{{edits: []edit{e}, moves: true}})
		}
	}
	if f.Rule == manifest.MisplacedField {
		if options := p.moveField(ctx, f); len(options) > 0 {
			guesses = append(guesses, options)
		}
	}
	return guesses
}

var (
	// printedValue matches a line that ends in its one action: the key or margin, the trim mark, and the pipeline.
	printedValue = regexp.MustCompile(`^( *(?:\w+:)?) *\{\{(-?)\s*([^{}]*?)\s*-?\}\} *$`)
	indentStage  = regexp.MustCompile(`\s*\|\s*(n?indent\s+\d+|trim)\b`)
	bareValue    = regexp.MustCompile(`^[$.][\w.]*$`)
)

// printBelow rewrites the action that prints the value of the key on a line, unless it lands below that key.
func printBelow(f *file, keyLine int) (edit, bool) {
	at := keyLine
	for strings.HasSuffix(strings.TrimSpace(f.lines[at]), ":") || opensBlock(f.lines[at]) {
		if at++; at == len(f.lines) || locate.Key(f.lines[at]) != "" {
			return edit{}, false
		}
	}
	m := printedValue.FindStringSubmatch(f.lines[at])
	if m == nil || last(gotemplate.Scan("", strings.TrimSpace(f.lines[at]))).Kind != gotemplate.Print {
		return edit{}, false
	}
	indent, depth := gotemplate.Indent(f.lines[keyLine]), -1
	call := indentCall.FindStringSubmatch(m[3])
	if call != nil {
		depth = depthOf("{{" + m[3])
	}
	pipeline := indentStage.ReplaceAllString(m[3], "")
	key := locate.Key(f.lines[keyLine])
	isList := slices.Contains([]string{"tolerations", "topologySpreadConstraints"}, key)
	if call == nil && !slices.Contains(check.SteeredFields, key) && !strings.Contains(pipeline, "toYaml") {
		return edit{}, false // a scalar
	}
	startsLine := call != nil && (call[1][0] == 'n' || m[1] == "" && m[2] == "")
	switch {
	case bareValue.MatchString(pipeline) && (call == nil || !startsLine || depth <= indent):
		pipeline = "toYaml " + pipeline
	case strings.Contains(pipeline, "toJson"), indentCall.MatchString(pipeline):
		return edit{}, false
	case startsLine && (depth > indent || isList && depth == indent):
		return edit{}, false
	}
	step := 2
	if at > keyLine && len(m[1]) > indent {
		step = len(m[1]) - indent
	}
	margin := m[1] + " "
	if at > keyLine {
		margin = pad(indent + step)
	}
	line := fmt.Sprintf("%s{{- %s | nindent %d }}", margin, pipeline, indent+step)
	if startsLine && pipeline == indentStage.ReplaceAllString(m[3], "") {
		line = indentCall.ReplaceAllString(f.lines[at], fmt.Sprintf("${1}%d", indent+step)) // only the width is wrong
	}
	return edit{f.path, at, at + 1, []string{line}}, true
}

// printInItem corrects the width in a line such as `- {{ toYaml . | nindent 8 | trim }}`.
func printInItem(f *file, at int) (edit, bool) {
	width := gotemplate.Indent(f.lines[at]) + len("- ")
	line := indentCall.ReplaceAllString(f.lines[at], fmt.Sprintf("${1}%d", width))
	return edit{f.path, at, at + 1, []string{line}}, line != f.lines[at] && strings.Contains(line, "trim")
}

func opensBlock(line string) bool {
	tokens := gotemplate.Scan("", strings.TrimSpace(line))
	return len(tokens) == 1 && tokens[0].Kind == gotemplate.Open
}

// moveField brings a field of a pod spec that stands elsewhere to its place: where it is, or else with a move.
func (p *planner) moveField(ctx context.Context, f result.Finding) (options []option) {
	specPath := specPathOf(f.Object)
	if !slices.Contains(podFields, fieldOf(f)) || f.Path == specPath+"."+fieldOf(f) {
		return nil
	}
	site, err := p.site(ctx, f, f.Path)
	if err != nil || site.Rest != "" {
		return nil
	}
	spec, specSite, err := p.podSpec(ctx, f, specPath)
	if err != nil {
		return nil
	}
	line := site.Line(last(site.Steps).Key)
	wanted := gotemplate.Indent(specSite.Line(last(specSite.Steps).Key).Text) + spec.step
	// The lines to move are the field's own, or the call of the helper that writes it.
	for i, place := range line.Places {
		template, at, err := p.openAt(place)
		if err != nil || template.path != spec.path {
			continue
		}
		from, to := at, at+1
		if i == len(line.Places)-1 && !line.Printed {
			from, to = template.fieldLines(at)
		}
		lines := shifted(template.lines[from:to], wanted-gotemplate.Indent(line.Text))
		if !isBalanced(lines) {
			continue
		}
		if !slices.Equal(lines, template.lines[from:to]) && from > spec.line && endsField(template, to, spec.indent) {
			options = append(options, option{edits: []edit{{template.path, from, to, lines}}, moves: true})
		}
		// Another block would change when the field is written, or what its dot is.
		if template.blockAt(from) == template.blockAt(spec.insertAt) {
			options = append(options,
				option{edits: []edit{{template.path, from, to, nil}, spec.insert(lines)}, moves: true})
		}
	}
	return options
}

var podFields = append([]string{"priorityClassName", "schedulerName", "runtimeClassName", "nodeName"},
	check.SteeredFields...)

// endsField reports whether the next key from a line on is no deeper than indent, and so would stay where it is.
func endsField(f *file, from, indent int) bool {
	for _, line := range f.lines[from:] {
		if key := locate.Key(line); key != "" && !slices.Contains(podFields, key) {
			return gotemplate.Indent(line) <= indent && !isItem(line)
		}
	}
	return true
}
