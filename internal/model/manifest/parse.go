package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/model/yamldoc"
)

// maxDepth is the limit on nesting. The deepest CRDs reach about 50.
const maxDepth = 200

// parsed is a document as Kubernetes reads it.
type parsed struct {
	tree any
	json []byte
	// repeatsKeys is set if some key is written twice, or overrides a merge.
	repeatsKeys bool
}

// parse reads a document with Kubernetes' parsers, for which `yes` is a boolean and the last of two keys wins.
func parse(doc yamldoc.Document) (parsed, error) {
	p := parsed{json: doc.YAML}
	if !json.Valid(doc.YAML) {
		if err := doc.CheckAliases(); err != nil {
			return parsed{}, err
		}
		if err := checkOutdent(doc); err != nil {
			return parsed{}, err
		}
		if err := doc.CheckSpaces(); err != nil && doc.Line > 0 && manifestKey.Match(doc.YAML) {
			return parsed{}, err
		}
		var err error
		if p.json, err = yaml.YAMLToJSONStrict(doc.YAML); err != nil {
			p.repeatsKeys = true
			p.json, err = yaml.YAMLToJSON(doc.YAML)
		}
		if err != nil {
			return parsed{}, unparsed(doc, err)
		}
	}
	repeats, err := kjson.UnmarshalStrict(p.json, &p.tree, kjson.DisallowDuplicateFields)
	if err != nil {
		return parsed{}, doc.SyntaxError(err)
	}
	p.repeatsKeys = p.repeatsKeys || len(repeats) > 0
	if depth(p.tree) > maxDepth {
		return parsed{}, doc.BadInput(1, "nested deeper than the limit of %d levels", maxDepth)
	}
	return p, nil
}

var startsIndented = regexp.MustCompile(`\A(\s*(#.*)?\n)* +[^\s#]`)

// checkOutdent refuses a document whose first key is indented further than a later one. The parser would end the
// document there, and drop the rest in silence.
func checkOutdent(doc yamldoc.Document) error {
	if !startsIndented.Match(doc.YAML) {
		return nil
	}
	decoder := yamlv3.NewDecoder(bytes.NewReader(doc.YAML))
	if decoder.Decode(&yamlv3.Node{}) != nil || errors.Is(decoder.Decode(&yamlv3.Node{}), io.EOF) {
		return nil
	}
	return doc.BadInput(1+bytes.Count(startsIndented.Find(doc.YAML), []byte("\n")),
		"not valid YAML: this line is indented, and a later one less")
}

var manifestKey = regexp.MustCompile(`\b(apiVersion|kind)["']?\s*:`)

// unparsed explains a document that Kubernetes cannot read. It returns nil for another tool's YAML, which may be
// well-formed and yet have no JSON form.
func unparsed(doc yamldoc.Document, err error) error {
	if !manifestKey.Match(doc.YAML) && !strings.Contains(err.Error(), "excessive aliasing") &&
		yamlv3.Unmarshal(doc.YAML, &yamlv3.Node{}) == nil {
		return nil
	}
	if bytes.HasPrefix(bytes.TrimSpace(doc.YAML), []byte("{")) &&
		strings.HasSuffix(strings.ToLower(doc.File), ".json") {
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(doc.YAML, &struct{}{})); ok {
			return doc.BadInput(1+bytes.Count(doc.YAML[:max(syntax.Offset-1, 0)], []byte("\n")),
				"not valid JSON: %v", syntax)
		}
	}
	return doc.SyntaxError(err)
}

func depth(tree any) int {
	deepest := 0
	switch tree := tree.(type) {
	case map[string]any:
		for _, value := range tree {
			deepest = max(deepest, depth(value))
		}
	case []any:
		for _, value := range tree {
			deepest = max(deepest, depth(value))
		}
	default:
		return 0
	}
	return deepest + 1
}

// dropNulls removes the null entries of every mapping. Lists keep their length, so that paths stay true.
func dropNulls(tree any) {
	switch tree := tree.(type) {
	case map[string]any:
		for key, value := range tree {
			if value == nil {
				delete(tree, key)
			}
			dropNulls(value)
		}
	case []any:
		for _, value := range tree {
			dropNulls(value)
		}
	}
}
