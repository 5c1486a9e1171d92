package manifest

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// duplicates reports the scheduling keys that are written twice. It needs the syntax tree: decoding keeps only the
// last.
func (r *review) duplicates() {
	if root := r.source.text.outline().root; root != nil {
		_, object := find(root, r.source.prefix)
		r.duplicatesIn(object, "")
	}
}

func (r *review) duplicatesIn(node *yaml.Node, path string) {
	node = resolve(node)
	if node.Kind == yaml.SequenceNode {
		for i, member := range node.Content {
			r.duplicatesIn(member, item(path, i))
		}
		return
	}
	earlier := map[string]entry{}
	for i := 0; i+1 < len(node.Content) && len(r.findings) < maxMisfits; i += 2 {
		current := entry{node.Content[i], node.Content[i+1]}
		if isMerge(current.key) {
			r.duplicatesInMerge(resolve(current.value), path)
			continue
		}
		name := current.key.Value
		if first, repeated := earlier[name]; repeated && r.matters(child(path, name), first, current) {
			r.duplicate(child(path, name), first)
		}
		earlier[name] = current
		r.duplicatesIn(current.value, child(path, name))
	}
}

func (r *review) duplicatesInMerge(merged *yaml.Node, path string) {
	if merged.Kind != yaml.SequenceNode {
		r.duplicatesIn(merged, path)
		return
	}
	for _, source := range merged.Content {
		r.duplicatesIn(source, path)
	}
}

// matters reports whether the first of two entries is a scheduling field, or takes one with it when it is dropped.
func (r *review) matters(path string, first, second entry) bool {
	// Two label helpers that overlap are common in charts, and where they agree nothing is lost.
	if strings.HasSuffix(path, "matchLabels."+first.key.Value) &&
		resolve(first.value).Value == resolve(second.value).Value {
		return false
	}
	return r.layout.schedules(path) || r.holdsScheduling(resolve(first.value), path)
}

func (r *review) holdsScheduling(node *yaml.Node, path string) bool {
	return slices.ContainsFunc(entries(node), func(e entry) bool {
		below := child(path, e.key.Value)
		return r.layout.schedules(below) || r.holdsScheduling(resolve(e.value), below)
	})
}

func (r *review) duplicate(path string, first entry) {
	dropped := "the first is dropped"
	if line := r.source.text.FileLine(first.key.Line); line > 0 {
		dropped = fmt.Sprintf("the one on line %d is dropped", line)
	}
	if !r.layout.schedules(path) {
		dropped += " with the scheduling fields in it"
	}
	r.report(DuplicateKey, path, fmt.Sprintf("%s is written twice, and %s", first.key.Value, dropped),
		"Write "+first.key.Value+" once, with all that it should hold.")
}
