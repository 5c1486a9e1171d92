package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/lint/baseline"
	"github.com/podfit/podfit/internal/model/config"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/report"
	"github.com/podfit/podfit/internal/source/render"
)

// protect refuses an output that would replace one of the inputs, which are files and folders of them. They are
// listed only if an output would replace something other than the output of an earlier run.
func (o *output) protect(inputs func() []string) error {
	for _, d := range o.outputs() {
		info, err := os.Stat(d.file)
		if err != nil || !info.Mode().IsRegular() || d.holdsEarlierOutput(info) {
			continue
		}
		visited := map[string]bool{}
		for _, input := range append(inputs(), o.baseline.readFrom) {
			if found := findFile(info, input, visited); found != "" {
				return result.BadInput("", 0, "%s would overwrite %s, which this run reads", d.flag, found)
			}
		}
	}
	return nil
}

// holdsEarlierOutput lets a run be repeated with its report inside the chart or folder that it checks.
func (d destination) holdsEarlierOutput(info fs.FileInfo) bool {
	if info.Size() == 0 { // as the annotations of a clean run are, but so may values be
		return !slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(d.file)))
	}
	if d.format.Write == nil {
		_, err := baseline.Read(d.file)
		return err == nil
	}
	data, err := os.ReadFile(d.file)
	return err == nil && report.IsReport(data)
}

// findFile returns the name that a file has at or below path, or "". It follows links, as Helm does in a chart.
func findFile(file fs.FileInfo, path string, visited map[string]bool) string {
	info, err := os.Stat(path)
	if path == yamldoc.StdinPath {
		path = "standard input"
		info, err = os.Stdin.Stat()
	}
	switch {
	case err != nil:
		return ""
	case os.SameFile(file, info):
		return path
	case !info.IsDir():
		return ""
	}
	dir, err := filepath.EvalSymlinks(path)
	if err != nil || visited[dir] {
		return ""
	}
	visited[dir] = true
	entries, _ := os.ReadDir(dir) // the run cannot read these either
	for _, entry := range entries {
		// Without the folder, an entry named - would be standard input.
		if found := findFile(file, dir+string(filepath.Separator)+entry.Name(), visited); found != "" {
			return filepath.Clean(found)
		}
	}
	return ""
}

// inputs are the config and the policies.
func (f *checkerFlags) inputs() []string {
	file := f.configFile
	if file == "" {
		if found, err := config.Load(""); err == nil {
			file = found.File
		} else if faults := result.InputErrors(err); len(faults) > 0 {
			file = faults[0].File
		}
	}
	return append(slices.Clone(f.policyDirs), file)
}

func (f *checkFlags) inputs(paths []string) []string {
	return slices.Concat(render.Inputs(paths), f.run.Render.ValuePaths(), f.rules.inputs(), []string{f.nodesFile})
}

func (f *testFlags) inputs(paths []string) []string {
	suites, named := suite.Inputs(paths, render.HoldsChart)
	return slices.Concat(suites, render.Inputs(named), f.rules.inputs())
}
