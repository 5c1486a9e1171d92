package yamldoc

import (
	"bytes"
	"regexp"

	"go.yaml.in/yaml/v3"
)

const maxAliasBytes = 16 << 20

var anchorMark = regexp.MustCompile(`[\s\[{,:]&[\w-]`)

// MayHaveAliases is a quick test, which is false for most text.
func MayHaveAliases(text []byte) bool {
	return bytes.Contains(text, []byte("*")) && bytes.Contains(text, []byte("&")) && anchorMark.Match(text)
}

// CheckAliases refuses a document whose aliases expand past the limit, without expanding them.
func (d Document) CheckAliases() error {
	if d.aliasBytes() > maxAliasBytes {
		return d.BadInput(1, "aliases expand past the limit of %d MiB for one document", maxAliasBytes>>20)
	}
	return nil
}

// CheckFileAliases is CheckAliases for a file whose documents are merged into one, as those of values are.
func CheckFileAliases(file string, text []byte) error {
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
	if !MayHaveAliases(d.YAML) || yaml.Unmarshal(d.YAML, &root) != nil {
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
