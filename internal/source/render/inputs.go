package render

import (
	"path/filepath"
	"slices"

	"github.com/podfit/podfit/internal/model/yamldoc"
)

// Inputs lists the files that rendering the paths reads. A chart's folder stands for all that is in it.
func Inputs(paths []string) []string {
	f := finder{seen: map[string]bool{}}
	for _, p := range paths {
		f.addNamed(p)
	}
	inputs := f.files
	for _, overlay := range f.overlays {
		inputs = slices.Concat(inputs, overlay.Unused, kustomizationInputs(overlay.Path))
	}
	for _, source := range f.sources {
		if source.Kind == Kustomization {
			inputs = append(inputs, kustomizationInputs(source.Path)...)
		} else {
			inputs = append(inputs, source.Path)
		}
	}
	return inputs
}

func kustomizationInputs(dir string) []string {
	used := map[string]bool{dir: true}
	markUsed(dir, used)
	var files, roots, loadedByPlugins []string
	for path := range used {
		if file := kustomizationFile(path); file != "" {
			files, roots = append(files, file), append(roots, path)
		} else if isFile(path) {
			files = append(files, path)
			if text, err := yamldoc.ReadText(path); err == nil && builtinConfig.Match(text) {
				loadedByPlugins = append(loadedByPlugins, references(text)...)
			}
		}
	}
	// A plugin's paths are relative to the kustomization that names its config.
	for _, root := range roots {
		for _, reference := range loadedByPlugins {
			if path := filepath.Join(root, reference); isFile(path) {
				files = append(files, path)
			}
		}
	}
	return files
}
