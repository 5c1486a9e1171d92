package render

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"time"

	"go.yaml.in/yaml/v3"
)

// The limits on input. Each is far above real use; docs/reference/check.md states them.
const (
	maxFileBytes    = 128 << 20
	maxAliasBytes   = 16 << 20
	maxDepth        = 200
	maxSequence     = 1_000_000 // of until and untilStep in a template
	maxRenderTime   = 30 * time.Second
	maxRenderMemory = 2 << 30
	// maxRenderStack stops a tpl that calls itself, which Helm does not. Helm's 1,000 levels of include fit.
	maxRenderStack = 16 << 20
	maxPullTime    = 2 * time.Minute
)

// ErrLimit marks a render that was stopped at a limit.
var ErrLimit = errors.New("past the limit")

var tooDeep = fmt.Sprintf("nested deeper than the limit of %d levels", maxDepth)

func isTooDeep(value any, levels int) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			if levels == 0 || isTooDeep(child, levels-1) {
				return true
			}
		}
	case []any:
		for _, child := range value {
			if levels == 0 || isTooDeep(child, levels-1) {
				return true
			}
		}
	}
	return false
}

var anchorMark = regexp.MustCompile(`[\s\[{,:]&[\w-]`)

func mayHaveAliases(text []byte) bool {
	return bytes.Contains(text, []byte("*")) && bytes.Contains(text, []byte("&")) && anchorMark.Match(text)
}

// CheckAliases refuses a document whose aliases expand past the limit, without expanding them.
func (d Document) CheckAliases() error {
	if d.aliasBytes() > maxAliasBytes {
		return d.BadInput(1, "aliases expand past the limit of %d MiB for one document", maxAliasBytes>>20)
	}
	return nil
}

// checkAliases is CheckAliases for a file whose documents are merged into one, as those of values are.
func checkAliases(file string, text []byte) error {
	added := 0
	for _, doc := range Split(file, text) {
		if added += doc.aliasBytes(); added > maxAliasBytes {
			return doc.BadInput(1, "aliases expand past the limit of %d MiB for one file", maxAliasBytes>>20)
		}
	}
	return nil
}

// aliasBytes is about what aliases add to the document. Whoever reads it reports one that does not parse.
func (d Document) aliasBytes() int {
	var root yaml.Node
	if !mayHaveAliases(d.YAML) || yaml.Unmarshal(d.YAML, &root) != nil {
		return 0
	}
	return max(0, expandedSize(&root, map[*yaml.Node]int{})-2*len(d.YAML))
}

func expandedSize(node *yaml.Node, anchored map[*yaml.Node]int) int {
	const ceiling = 1 << 29 // keeps the sum from overflowing
	if node.Kind == yaml.AliasNode {
		return anchored[node.Alias]
	}
	size := len(node.Value) + 1
	for _, child := range node.Content {
		size = min(size+expandedSize(child, anchored), ceiling)
	}
	if node.Anchor != "" {
		anchored[node] = size
	}
	return size
}
