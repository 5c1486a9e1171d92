package probe

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
	"github.com/podfit/podfit/internal/lint/probe/trace"
	"github.com/podfit/podfit/internal/source/helm"
)

// chart is what the probe knows of a chart before it renders anything.
type chart struct {
	parts []*part
	// templates are those that Helm executes, in order of name.
	templates []*template
	byName    map[string]*template
	// given are the user's values, and values those over all the defaults.
	given, values map[string]any
	// choices holds the constants that each path is compared with.
	choices map[keypath.Path][]any
	// groundwork names the templates that any other may depend on.
	groundwork []string
}

// part is the chart or a subchart.
type part struct {
	helm.Part
	scope  keypath.Path
	parent *part
	schema func() *valuesSchema
}

type template struct {
	*trace.File
	part *part
	// file is its real path.
	file string
	// needsAll is set if it depends on other templates in a way that only a whole render keeps.
	needsAll atomic.Bool
	// alsoIncludes holds the template files that it turned out to include by a computed name.
	alsoIncludes sync.Map
}

var (
	definition = regexp.MustCompile(`\{\{-?\s*(define|block)\s`)
	mutation   = regexp.MustCompile(`\b(set|unset|merge|mergeOverwrite|mustMerge|mustMergeOverwrite)\s`)
)

func readChart(ctx context.Context, source *helm.Chart, opts helm.Options) (*chart, error) {
	given, err := opts.MergedValues()
	if err != nil {
		return nil, err
	}
	outline, err := source.Outline(ctx, given)
	if err != nil {
		return nil, err
	}
	c := &chart{given: given, values: outline.Values, byName: map[string]*template{}, choices: map[keypath.Path][]any{}}
	for _, described := range outline.Parts {
		c.addPart(described, opts.SkipSchemaValidation)
	}
	c.traceTemplates()
	return c, nil
}

func (c *chart) addPart(described helm.Part, skipSchema bool) {
	p := &part{Part: described, scope: keypath.Root.Child(described.Scope...)}
	p.schema = sync.OnceValue(func() *valuesSchema {
		if skipSchema {
			return nil
		}
		return compileSchema(p.Schema)
	})
	if len(c.parts) > 0 {
		p.parent = c.partOf(p.scope)
	}
	c.parts = append(c.parts, p)
	// A subchart's globals are set from the top, so that is where their defaults are looked up.
	if global, found := p.scope.Child("global").Get(c.values); found {
		c.values = loader.MergeMaps(map[string]any{"global": global}, c.values)
	}
}

func (c *chart) traceTemplates() {
	var texts []trace.Template
	// Subcharts come first, as a parent's definition of a name replaces theirs.
	for _, p := range slices.Backward(c.parts) {
		for _, t := range p.Templates {
			isHelper := strings.HasPrefix(path.Base(t.Name), "_")
			if p.Library && !isHelper {
				continue
			}
			texts = append(texts, trace.Template{Name: t.Name, Text: t.Text, Scope: p.scope})
			c.byName[t.Name] = &template{part: p, file: t.File}
			onlyMutates := !strings.Contains(t.Text, "kind:") && !strings.Contains(t.Text, "include ") &&
				mutation.MatchString(t.Text)
			if isHelper || onlyMutates || strings.Contains(t.Text, "define ") && definition.MatchString(t.Text) {
				c.groundwork = append(c.groundwork, t.Name)
			}
		}
	}
	for _, file := range trace.Files(texts, c.values) {
		c.byName[file.Name].File = file
		c.templates = append(c.templates, c.byName[file.Name])
		for path, constants := range file.Compared {
			for _, constant := range constants {
				if !slices.Contains(c.choices[path], constant) {
					c.choices[path] = append(c.choices[path], constant)
				}
			}
		}
	}
	slices.SortFunc(c.templates, func(a, b *template) int { return strings.Compare(a.Name, b.Name) })
}

// partOf is the innermost chart whose values hold path.
func (c *chart) partOf(path keypath.Path) *part {
	innermost := c.parts[0]
	for _, p := range c.parts {
		if path.Within(p.scope) && p.scope.Depth() > innermost.scope.Depth() {
			innermost = p
		}
	}
	return innermost
}

// shared moves a path under a subchart's `global` to the top, where users set it.
func (c *chart) shared(path keypath.Path) keypath.Path {
	if scope := c.partOf(path).scope; path.Within(scope.Child("global")) {
		return path[len(scope):]
	}
	return path
}

// switches lists the paths that can turn a subchart on or off, the deciding one first.
func (p *part) switches() []keypath.Path {
	var paths []keypath.Path
	for _, condition := range p.Conditions {
		paths = append(paths, p.parent.scope+keypath.Parse(condition))
	}
	for _, tag := range p.Tags {
		paths = append(paths, keypath.Root.Child("tags", tag))
	}
	return paths
}

// offSwitch finds the switch that keeps p itself off. As in Helm, the first condition that is set decides, then any
// tag.
func (p *part) offSwitch(values map[string]any) (off keypath.Path, isOff bool) {
	for i, path := range p.switches() {
		value, _ := path.Get(values)
		switch on, isSet := value.(bool); {
		case isSet && (on || i < len(p.Conditions)):
			return path, !on
		case isSet:
			off, isOff = path, true
		}
	}
	return off, isOff
}

// offSwitches finds the switches that keep p or a chart above it off.
func (p *part) offSwitches(values map[string]any) []keypath.Path {
	var paths []keypath.Path
	for ; p != nil; p = p.parent {
		if path, isOff := p.offSwitch(values); isOff {
			paths = append(paths, path)
		}
	}
	return paths
}

// reads reports whether the template looks at the path or inside it.
func (t *template) reads(path keypath.Path) bool {
	start, _ := slices.BinarySearch(t.ReadOrder, path)
	return start < len(t.ReadOrder) && t.ReadOrder[start].Within(path)
}

// printsAround reports whether the template prints a whole map that holds the path, other than all its values.
func (t *template) printsAround(path keypath.Path) bool {
	return slices.ContainsFunc(path.Parent().Lineage(), func(above keypath.Path) bool {
		return above != t.Scope && t.Prints[above] != nil
	})
}

func (t *template) isNotes() bool { return strings.HasSuffix(t.Name, "NOTES.txt") }

// turnedOn gives the switches that turn on p and the charts above it.
func (p *part) turnedOn(values map[string]any) keypath.Settings {
	switches := keypath.Settings{}
	for _, path := range p.offSwitches(values) {
		switches[path] = true
	}
	return switches
}
