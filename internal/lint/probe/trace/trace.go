// Package trace reads a chart's templates without running them. It says which values each template reads and prints,
// and under which conditions, following variables, `with`, `range` and named templates through every branch.
//
// Its answers are leads. The probe confirms each one by rendering.
package trace

import (
	"maps"
	"path"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
)

// Template is one file under a chart's templates folder.
type Template struct {
	Name string // as Helm names it: chart/charts/sub/templates/job.yaml
	Text string
	// Scope is where its chart's values lie within the top chart's.
	Scope keypath.Path
}

// File is what one template does, with all that it includes.
type File struct {
	Template
	// Reads holds each path that is looked at, and Prints each that is written out, with when.
	Reads, Prints map[keypath.Path]*Condition
	// Printings holds the condition of each place where a path is written out, as a file may make several pods.
	Printings map[keypath.Path][]*Condition
	// ReadOrder holds the paths of Reads, sorted, so that those below a path follow it.
	ReadOrder []keypath.Path
	// Includes names the template files that it includes whole, itself too.
	Includes []string
	// Labels holds the YAML key that a path is printed directly below.
	Labels map[keypath.Path]string
	// Blocks holds the nodeSelector, nodeAffinity and tolerations blocks that a path is printed somewhere inside.
	Blocks map[keypath.Path][]string
	// Compared holds the constants that a path is tested against.
	Compared map[keypath.Path][]any
	// Required paths must not be empty, and Tested ones are asked whether they are.
	Required, Tested map[keypath.Path]bool
	// LacksRelease holds the paths that go through `tpl` with a context other than the top one.
	LacksRelease map[keypath.Path]bool
	Sites        []Site
	Failures     []Failure
	// Partial says that some of the template could not be followed.
	Partial bool
}

// Site is a place where a template starts an object or lists containers.
type Site struct {
	// Kind is the object's, or empty at a list of containers.
	Kind string
	When *Condition
}

// Failure is a call of `fail`.
type Failure struct {
	// Text is its message, or empty if that is computed.
	Text string
	// Avoided is when the call is not reached.
	Avoided *Condition
}

// Files traces each template that Helm would execute. Values tell it what `range` and `index` meet.
func Files(templates []Template, values map[string]any) []*File {
	trees := map[string]*parse.Tree{}
	for _, template := range templates {
		// Each file gets a set of its own, as charts define a name twice and the parser refuses that within a set.
		defined := map[string]*parse.Tree{}
		tree := parse.New(template.Name)
		tree.Mode = parse.SkipFuncCheck
		if _, err := tree.Parse(template.Text, "", "", defined); err != nil {
			continue
		}
		for name, tree := range defined {
			if trees[name] == nil || !parse.IsEmptyTree(tree.Root) {
				trees[name] = tree
			}
		}
	}
	var files []*File
	for _, template := range templates {
		if !strings.HasPrefix(path.Base(template.Name), "_") {
			files = append(files, traceFile(template, trees, values))
		}
	}
	return files
}

func traceFile(template Template, trees map[string]*parse.Tree, values map[string]any) *File {
	file := &File{
		Template:  template,
		Reads:     map[keypath.Path]*Condition{},
		Prints:    map[keypath.Path]*Condition{},
		Labels:    map[keypath.Path]string{},
		Blocks:    map[keypath.Path][]string{},
		Printings: map[keypath.Path][]*Condition{},
		Compared:  map[keypath.Path][]any{},
		Required:  map[keypath.Path]bool{},
		Tested:    map[keypath.Path]bool{},

		LacksRelease: map[keypath.Path]bool{},
	}
	folder, _, _ := strings.Cut(template.Name, "/templates/")
	upgrade := &Condition{op: opSet, path: keypath.Upgrade}
	top := dictOf(map[string]value{
		"Release":  dictOf(map[string]value{"IsUpgrade": testOf(upgrade), "IsInstall": testOf(not(upgrade))}),
		"Values":   pathOf(template.Scope),
		"Template": dictOf(map[string]value{"BasePath": literalOf(folder + "/templates")}),
	})
	w := &walker{file: file, trees: trees, values: values, active: map[string]int{}}
	w.include(template.Name, top, always)
	file.ReadOrder = slices.Sorted(maps.Keys(file.Reads))
	return file
}
