// Package early acts before the program's other packages are initialized, which takes as long as checking a small
// chart. Go initializes a package as soon as its imports are, so this one must keep to os and launch.
package early

import (
	"os"

	"github.com/podfit/podfit/internal/source/render/worker/launch"
)

// ballast is never touched, and spares the collector its many early rounds. Unlike a higher GOGC, that adds a fixed
// amount to the peak, whatever the size of the input.
var ballast []byte //nolint:unused // It only has to stay reachable.

//nolint:gochecknoinits // The child's packages are initialized while the parent's are.
func init() {
	if len(os.Args) < 3 || os.Args[1] != "check" && os.Args[1] != "probe" {
		return
	}
	for _, argument := range os.Args[2:] {
		if needsRendering(argument) {
			launch.Ahead(launch.Renderer)
			break
		}
	}
	ballast = make([]byte, 96<<20)
}

// needsRendering is a guess. Without it, the child is started by the first render.
func needsRendering(path string) bool {
	for _, file := range []string{"/Chart.yaml", "/kustomization.yaml"} {
		if _, err := os.Stat(path + file); err == nil {
			return true
		}
	}
	return path[max(0, len(path)-len(".tgz")):] == ".tgz"
}
