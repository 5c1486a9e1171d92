package locate

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/gotemplate"
	"github.com/podfit/podfit/internal/source/kustomize"
)

// part is a parsed resource or patch.
type part struct {
	kustomize.Part
	root *yaml.Node
	// kind and name are those that the document itself has.
	kind, name string
}

func inKustomization(dir string, built []yamldoc.Document, findings []*result.Finding) {
	var parts []part
	for _, p := range kustomize.Parts(dir) {
		if root := parse(p.YAML); root != nil {
			parts = append(parts, part{p, root, textAt(root, "kind"), textAt(root, "metadata.name")})
		}
	}
	file, objects := kustomize.File(dir), map[[2]string]*yaml.Node{}
	for _, doc := range built {
		if doc.File != file {
			continue
		}
		if root := parse(doc.YAML); root != nil {
			ref := textAt(root, "kind") + "/" + textAt(root, "metadata.name")
			objects[[2]string{ref, textAt(root, "metadata.namespace")}] = root
		}
	}
	for _, f := range findings {
		object := objects[[2]string{f.Object, f.Namespace}]
		if object == nil {
			object = objects[[2]string{f.Object, ""}]
		}
		if f.File == file && object != nil {
			move(f, inParts(parts, object, f))
		}
	}
}

// inParts finds the last patch that sets the field as it was built, or else the field's place in the resource.
func inParts(parts []part, object *yaml.Node, f *result.Finding) gotemplate.Place {
	kind, name, _ := strings.Cut(f.Object, "/")
	// Overlays add to both ends of a name, so the resource is the one with the longest name within it.
	var resource *part
	for i, p := range parts {
		if !p.IsPatch && p.kind == kind && strings.Contains(name, p.name) &&
			(resource == nil || len(p.name) > len(resource.name) || p.name == resource.name &&
				textAt(p.root, "metadata.namespace") == f.Namespace) {
			resource = &parts[i]
		}
	}
	if resource == nil {
		return gotemplate.Place{}
	}
	steps, rest := manifest.Follow(object, f.Path)
	own, left := manifest.Follow(resource.root, f.Path)
	for _, p := range parts {
		// What is missing is for the resource to add, if that has the place for it.
		if !p.IsPatch || !p.patches(kind, resource.name, name) || rest != "" && left == rest {
			continue
		}
		if key := p.sets(steps); key != nil {
			return tree{Document: p.Document}.place(key)
		}
	}
	key := reach(own[0], steps[1:], steps[len(steps)-1].Value)
	if key == nil {
		key = own[len(own)-1].Key
	}
	return tree{Document: resource.Document}.place(key)
}

func (p part) patches(kind, first, last string) bool {
	if p.Target == nil {
		return p.kind == kind && strings.Contains(p.name, first) && strings.Contains(last, p.name)
	}
	matches := func(pattern, text string) bool {
		matched, _ := regexp.MatchString("^(?:"+pattern+")$", text) // kustomize has compiled it
		return pattern == "" || matched
	}
	name := p.Target.Name
	return matches(p.Target.Kind, kind) &&
		(matches(name, first) || matches(name, last) || strings.Contains(name, first) && strings.Contains(last, name))
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// sets returns the key with which a strategic merge patch or a JSON patch writes the last of the steps, or nil.
func (p part) sets(steps []manifest.Step) (key *yaml.Node) {
	want := steps[len(steps)-1].Value
	if p.root.Kind != yaml.SequenceNode {
		return reach(manifest.Step{Key: p.root, Value: p.root}, steps[1:], want)
	}
	for _, operation := range p.root.Content {
		value, rest := manifest.Follow(operation, "value")
		pointer := strings.Split(textAt(operation, "path"), "/")
		shared := 1
		for shared < min(len(pointer), len(steps)) && (steps[shared].Key == steps[shared].Value ||
			steps[shared].Key.Value == pointerEscapes.Replace(pointer[shared])) {
			shared++
		}
		if rest == "" && shared == len(pointer) {
			if found := reach(value[1], steps[shared:], want); found != nil {
				key = found
			}
		}
	}
	return key
}
