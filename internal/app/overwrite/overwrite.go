// Package overwrite keeps a run from writing its output over its own input.
package overwrite

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/podfit/podfit/internal/lint/baseline"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/report"
	"github.com/podfit/podfit/internal/util/fspath"
)

// Input returns the input that writing a report or a baseline to file would replace, or "". Inputs are files and
// folders of them. They are listed only if the file exists and is not the output of an earlier run.
func Input(file string, isBaseline bool, inputs func() []string) string {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || isEarlierOutput(file, info, isBaseline) {
		return ""
	}
	visited := map[string]bool{}
	for _, input := range inputs() {
		if found := findFile(info, input, visited); found != "" {
			return found
		}
	}
	return ""
}

// isEarlierOutput lets a run be repeated with its report inside the chart or folder that it checks.
func isEarlierOutput(file string, info fs.FileInfo, isBaseline bool) bool {
	if info.Size() == 0 { // the annotations of a clean run are empty, but a values file may be too
		return !fspath.HasExtension(file, ".yaml", ".yml")
	}
	if isBaseline {
		_, err := baseline.Read(file)
		return err == nil
	}
	data, err := os.ReadFile(file)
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
