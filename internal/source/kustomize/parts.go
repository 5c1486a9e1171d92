package kustomize

import (
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/util/fspath"
)

// Part is a document that goes into a build: a resource or a patch.
type Part struct {
	yamldoc.Document
	IsPatch bool
	// Target is set if the kustomization says what the patch is for.
	Target *Target
}

// Target holds the patterns by which a patch picks its objects. An empty one picks all.
type Target struct{ Kind, Name string }

type patch struct {
	Path   string
	Patch  yaml.Node
	Target *Target
}

// Parts lists what a folder is built from, starting with what is applied last. It passes over what it cannot read.
func Parts(dir string) []Part { return appendParts(nil, dir, map[string]bool{}) }

func appendParts(parts []Part, dir string, seen map[string]bool) []Part {
	var k struct {
		Resources, Bases, Components []string
		Patches                      []patch
		JSONPatches                  []patch     `yaml:"patchesJson6902"`
		MergePatches                 []yaml.Node `yaml:"patchesStrategicMerge"`
	}
	file := File(dir)
	text, err := yamldoc.ReadText(file)
	if err != nil || seen[fspath.Canonical(dir)] || yaml.Unmarshal(text, &k) != nil {
		return parts
	}
	seen[fspath.Canonical(dir)] = true
	var patches []patch
	for _, node := range k.MergePatches {
		if strings.Contains(node.Value, "\n") {
			patches = append(patches, patch{Patch: node})
		} else {
			patches = append(patches, patch{Path: node.Value})
		}
	}
	for _, p := range slices.Backward(slices.Concat(patches, k.Patches, k.JSONPatches)) {
		docs := yamldoc.Split(file, []byte(p.Patch.Value))
		for i := range docs {
			if docs[i].Line += p.Patch.Line; p.Patch.Style&yaml.LiteralStyle == 0 {
				docs[i].Line--
			}
		}
		if p.Path != "" {
			docs = documentsOf(filepath.Join(dir, p.Path))
		}
		for _, doc := range slices.Backward(docs) {
			parts = append(parts, Part{doc, true, p.Target})
		}
	}
	for _, name := range slices.Backward(slices.Concat(k.Resources, k.Bases, k.Components)) {
		if path := filepath.Join(dir, name); fspath.IsDir(path) {
			parts = appendParts(parts, path, seen)
		} else {
			for _, doc := range documentsOf(path) {
				parts = append(parts, Part{Document: doc})
			}
		}
	}
	return parts
}

func documentsOf(path string) []yamldoc.Document {
	text, _ := yamldoc.ReadText(path) // building reports the error
	return yamldoc.Split(path, text)
}
