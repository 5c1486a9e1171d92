package suite

import (
	"os"
	"slices"

	"github.com/podfit/podfit/internal/model/strictyaml"
	"github.com/podfit/podfit/internal/source/render"
)

// Inputs lists the suites at these paths and the files that they read, as render.Inputs does. A suite's faults do not
// hide what it names.
func Inputs(paths []string) []string {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var suites, named []string
	for _, path := range paths {
		found, _ := findIn(path)
		suites = append(suites, found...)
	}
	for _, path := range suites {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue // a pipe can be read only once
		}
		if file, err := strictyaml.Read(path); err == nil {
			d := newDecoder(file)
			_, _ = d.suite()
			for path := range d.named {
				named = append(named, path)
			}
		}
	}
	return slices.Concat(suites, render.Inputs(named))
}
