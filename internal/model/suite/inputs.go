package suite

import (
	"os"

	"github.com/podfit/podfit/internal/model/strictyaml"
)

// Inputs lists the suites at these paths and the paths that they name, even if a suite has errors.
func Inputs(paths []string, holdsChart HoldsChart) (suites, named []string) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, path := range paths {
		found, _ := findIn(path)
		suites = append(suites, found...)
	}
	for _, path := range suites {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue // a pipe can be read only once
		}
		if file, err := strictyaml.Read(path); err == nil {
			d := newDecoder(file, holdsChart)
			_, _ = d.suite()
			for path := range d.named {
				named = append(named, path)
			}
		}
	}
	return suites, named
}
