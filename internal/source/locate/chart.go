// Package locate finds the line that someone has to change for a finding on rendered output.
package locate

import (
	"context"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source"
	"github.com/podfit/podfit/internal/source/gotemplate"
	"github.com/podfit/podfit/internal/source/helm"
)

// Findings gives a file and a line to those findings of an open source that have no line. The values files are the
// user's, from the weakest. A finding that cannot be located stays as it is.
func Findings(ctx context.Context, s source.Source, valuesFiles []string, findings []result.Finding) {
	var open []*result.Finding
	for i, f := range findings {
		if f.Line == 0 && f.File != "" {
			open = append(open, &findings[i])
		}
	}
	switch {
	case len(open) == 0:
	case s.IsChart():
		values := valuesIndex{}
		inChart(ctx, s.Chart, s.Options, open, func(f *result.Finding, defaults []yamldoc.Document) []tree {
			return values.files(slices.Concat(valuesFiles, []string{f.ValuesFile}), defaults)
		})
	case s.Output() != nil:
		inOutputOf(ctx, s.Output(), open)
	}
}

func move(f *result.Finding, to gotemplate.Place) {
	if to.Line == 0 {
		return
	}
	if to.File != f.File && f.MadeBy == "" {
		f.MadeBy = f.File
	}
	f.File, f.Line = to.File, to.Line
}

// inChart renders at most once, and only for an error or a warning. What that render lacks is found in the sketches.
// values lists, from the strongest, those that a finding may come from. It returns the findings that do.
func inChart(
	ctx context.Context, chart *helm.Chart, opts helm.Options, findings []*result.Finding,
	values func(f *result.Finding, defaults []yamldoc.Document) []tree,
) (inValues []*result.Finding) {
	var files []string
	for _, f := range findings {
		files = append(files, f.File)
	}
	slices.Sort(files)
	files = slices.Compact(files)
	var m *helm.SourceMap
	var err error
	if lead := slices.MaxFunc(findings, compareNeed); lead.Severity == result.Info {
		m, err = chart.Sketch(ctx, files)
	} else {
		m, err = chart.Map(ctx, files, Reproducing(opts, *lead))
	}
	if err != nil {
		return nil
	}
	outputs := map[string][]document{}
	for _, f := range findings {
		if _, parsed := outputs[f.File]; !parsed {
			outputs[f.File] = documents(m.Rendered[f.File])
		}
		site, found := inOutput(outputs[f.File], *f)
		if found {
			place := site.Line(site.Steps[len(site.Steps)-1].Key).Place()
			if q, isPrinted := site.query(f); isPrinted {
				if given := q.find(values(f, m.Defaults)); given.Line > 0 {
					place, inValues = given, append(inValues, f)
				}
			}
			move(f, place)
		} else if at, _ := InSketch(m.Sketches[f.File], f.Object, f.Path); at >= 0 {
			move(f, m.Sketches[f.File][at].Place())
		}
	}
	return inValues
}

// compareNeed ranks findings by what they gain from a render under their values. Only a render leads to a values file.
func compareNeed(a, b *result.Finding) int {
	need := func(f *result.Finding) (n int) {
		for _, holds := range []bool{
			f.Severity != result.Info, f.Values == nil && !f.OnUpgrade && len(f.Excerpt) > 0,
			f.Severity == result.Error, f.ValuesFile == "",
		} {
			if n *= 2; holds {
				n++
			}
		}
		return n
	}
	return need(a) - need(b)
}

// Reproducing returns the options under which a finding shows.
func Reproducing(opts helm.Options, f result.Finding) helm.Options {
	if f.ValuesFile != "" {
		opts.ValuesFiles = append(slices.Clone(opts.ValuesFiles), f.ValuesFile)
	}
	opts.Values = loader.MergeMaps(opts.Values, f.Values)
	opts.Upgrade = opts.Upgrade || f.OnUpgrade
	return opts
}

// document is one object of a template's output.
type document struct {
	root  *yaml.Node
	lines []gotemplate.Line
}

func documents(outputs [][]gotemplate.Line) (docs []document) {
	for _, output := range outputs {
		for _, span := range spans(output) {
			lines := output[span[0]:span[1]]
			var text strings.Builder
			for _, line := range lines {
				// YAML has more line breaks than the templates' lines are counted by.
				text.WriteString(otherBreaks.Replace(strings.TrimPrefix(line.Text, "---")) + "\n")
			}
			root := parse([]byte(text.String()))
			if root == nil {
				continue
			}
			docs = append(docs, document{root, lines})
			if items := at(root, "items"); items != nil {
				for _, item := range items.Content {
					docs = append(docs, document{item, lines})
				}
			}
		}
	}
	return docs
}

var otherBreaks = strings.NewReplacer("\r", " ", "\u0085", " ", "\u2028", " ", "\u2029", " ")

// spans cuts output into documents where Helm does.
func spans(lines []gotemplate.Line) (all [][2]int) {
	start := 0
	for i, line := range lines {
		if strings.HasPrefix(line.Text, "---") {
			all, start = append(all, [2]int{start, i}), i
		}
	}
	return append(all, [2]int{start, len(lines)})
}

func parse(text []byte) *yaml.Node {
	var doc yaml.Node
	if yaml.Unmarshal(text, &doc) != nil || len(doc.Content) == 0 {
		return nil
	}
	return doc.Content[0]
}

// at is the value at a path, or nil.
func at(root *yaml.Node, path string) *yaml.Node {
	if steps, rest := manifest.Follow(root, path); rest == "" {
		return steps[len(steps)-1].Value
	}
	return nil
}

func textAt(root *yaml.Node, path string) string {
	if node := at(root, path); node != nil {
		return node.Value
	}
	return ""
}

// Site is a field of a rendered object.
type Site struct {
	// Lines are those of the object's document.
	Lines []gotemplate.Line
	// Steps lead from the object towards the field, and Rest is the part of its path that the object lacks.
	Steps []manifest.Step
	Rest  string
}

// Line is the line of a node of the object.
func (s Site) Line(node *yaml.Node) gotemplate.Line { return s.Lines[min(node.Line, len(s.Lines))-1] }

// InOutput finds the field of a finding in the output of its template.
func InOutput(m *helm.SourceMap, f result.Finding) (Site, bool) {
	return inOutput(documents(m.Rendered[f.ObjectFile()]), f)
}

func inOutput(docs []document, f result.Finding) (Site, bool) {
	for _, doc := range docs {
		name := textAt(doc.root, "metadata.name")
		if name == "" {
			name = textAt(doc.root, "metadata.generateName")
		}
		namespace := textAt(doc.root, "metadata.namespace")
		if textAt(doc.root, "kind")+"/"+name != f.Object || namespace != "" && f.Namespace != "" &&
			namespace != f.Namespace {
			continue
		}
		site := Site{Lines: doc.lines}
		site.Steps, site.Rest = manifest.Follow(doc.root, f.Path)
		return site, len(site.Line(site.Steps[len(site.Steps)-1].Key).Places) > 0
	}
	return Site{}, false
}
