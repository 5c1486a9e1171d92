package source

import (
	"slices"

	"github.com/podfit/podfit/internal/source/kustomize"
)

// Inputs lists the files that rendering the paths reads. A chart's folder stands for all that is in it.
func Inputs(paths []string) []string {
	f := finder{seen: map[string]bool{}}
	for _, p := range paths {
		f.addNamed(p)
	}
	inputs := f.files
	for _, overlay := range f.overlays {
		inputs = slices.Concat(inputs, overlay.Unused, kustomize.Inputs(overlay.Path))
	}
	for _, source := range f.sources {
		if source.Kind == Kustomization {
			inputs = append(inputs, kustomize.Inputs(source.Path)...)
		} else {
			inputs = append(inputs, source.Path)
		}
	}
	return inputs
}
