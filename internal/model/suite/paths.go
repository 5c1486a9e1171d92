package suite

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/podfit/podfit/internal/model/strictyaml"
	"github.com/podfit/podfit/internal/model/yamldoc"
)

const ociScheme = "oci://"

// path resolves a path against the suite's folder, and checks that it exists.
func (d decoder) path(v strictyaml.Value) (string, bool) {
	text, ok := word(v)
	if !ok {
		return "", false
	}
	if text == "-" {
		v.Errorf("%s cannot be standard input, since every case reads it afresh; name a file", v.Name)
		return "", false
	}
	path := d.resolve(text)
	if isOCI(path) {
		return path, true
	}
	if _, err := os.Stat(path); err != nil {
		v.Errorf("%s names %s: %v (paths are relative to the suite file)", v.Name, path, yamldoc.Cause(err))
		return "", false
	}
	d.named[path] = true
	return path, true
}

func (d decoder) resolve(path string) string {
	if isOCI(path) || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(d.dir, path)
}

func (d decoder) paths(v strictyaml.Value) []string {
	var paths []string
	for _, item := range v.Items() {
		if path, ok := d.path(item); ok {
			paths = append(paths, path)
		}
	}
	return paths
}

func (d decoder) sources(v strictyaml.Value) []string {
	if v.IsMapping() {
		v.Want("a path or a list of paths")
		return nil
	}
	if len(v.Items()) == 0 {
		v.Errorf("%s names no path", v.Name)
	}
	return d.paths(v)
}

func isOCI(path string) bool { return strings.HasPrefix(path, ociScheme) }

func isChart(path string) bool {
	lower := strings.ToLower(path)
	if isOCI(path) || strings.HasSuffix(lower, ".tgz") || strings.HasSuffix(lower, ".tar.gz") ||
		filepath.Base(path) == "Chart.yaml" {
		return true
	}
	return exists(filepath.Join(path, "Chart.yaml"))
}

// holdChart reports whether one of the sources is a chart, or a folder with one in it. Sources that are missing or
// cannot be read are faults of their own, and may hold one.
func (d decoder) holdChart(sources []string) bool {
	key := strings.Join(sources, "\x00")
	if _, known := d.charts[key]; !known {
		holds, err := d.holdsChart(sources)
		d.charts[key] = len(sources) == 0 || err != nil || holds
	}
	return d.charts[key]
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
