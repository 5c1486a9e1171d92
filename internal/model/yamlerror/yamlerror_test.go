package yamlerror

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

func TestBothParsersErrorsNameTheLineToFix(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want int
	}{
		"no colon":                         {"a:\n  b: 1\n  c 2\nd: 3\n", 3},
		"no colon, then comments":          {"a: 1\nb 2\n\n# note\n\nc: 3\n", 2},
		"no colon on the last line":        {"a: 1\nb 2", 2},
		"no colon on the first line":       {"a 1\nb: 2\n", 1},
		"no colon on a first key":          {"a:\n  b 1\n  c: 2\n", 2},
		"no colon before a comment":        {"a:\n  b 1 # note\n  c: 2\n", 2},
		"no colon before a mapping":        {"a: 1\nb\n  c: 2\n", 2},
		"no colon before a list":           {"a: 1\nb\n  - c\n  - d\ne: 2\n", 2},
		"no colon in a list's entry":       {"a:\n  - name web\n    image: x\n", 2},
		"no space after a colon":           {"a: 1\nb:2\nc: 3\n", 2},
		"no colon, with CRLF":              {"a:\r\n  b 1\r\n  c: 2\r\n", 2},
		"no colon, and a later fault":      {"a:\n  b 1\n  c: 2\nd: e: f\n", 2},
		"a colon too many":                 {"a: 1\nb: c: d\ne: 2\n", 2},
		"a colon too many, on line 1":      {"b: c: d\ne: 2\n", 1},
		"an open quote":                    {"a: 1\nb: \"x\nc: 2\nd: 3\n", 2},
		"an open quote on the first line":  {"b: 'x\nc: 2\n", 1},
		"an open quote on the last line":   {"a: 1\nb: 'x", 2},
		"an open quote that another ends":  {"a:\n  b: \"x\n  c: 2\n  d:\n    e: \"y\"\n    f: 1\n", 2},
		"an open quote in a list":          {"a:\n  - \"x\n  - \"y\"\n", 2},
		"an open quote before a backslash": {"a: \"x\nb: 1\nc: \\d\n", 1},
		"an open quote before a document":  {"a: 1\nb: \"x\nc: 1\n---\nd: 1\n", 2},
		"an open quote in brackets":        {"a: 1\nb: [\"x, y]\nc: 2\n", 2},
		"an open bracket":                  {"a: 1\nb: [x, y\nc: 2\nd: 3\n", 2},
		"an open bracket after a comma":    {"a: 1\nb: [x,\nc:\n  - d\n", 2},
		"an open bracket at the end":       {"a: 1\nb: [x,\n\n", 2},
		"an open brace":                    {"a:\n  b: {c: d\n\n  e:\n    f: 1\n", 2},
		"the wrong bracket":                {"a: 1\nb: [x}\nc: 2\n", 2},
		"no comma":                         {"a: {\n  b: 1,\n  c: 2\n  d: 3\n}\n", 3},
		"a fault inside closed brackets":   {"a: [\n  b,\n  @c,\n  d\n]\n", 3},
		"a fault inside closed quotes":     {"a: \"b\n  c \\d\n  e\"\n", 2},
		"indented too far":                 {"a:\n  b: 1\n    c: 2\n", 3},
		"indented too little":              {"x: 1\na:\n  b: 1\n  c: 2\n d: 3\n", 5},
		"a key among a list's entries":     {"a:\n  - b\n  - c\n  d: 1\n", 4},
		"a tab":                            {"a:\n  b: 1\n\tc: 2\n", 3},
		"an unknown anchor":                {"a: 1\nb: *c\n", 2},
		"a control character":              {"a: 1\nb: \x01\n", 2},
	} {
		t.Run(name, func(t *testing.T) {
			_, kubernetes := yaml.YAMLToJSON([]byte(c.text))
			for _, err := range []error{kubernetes, yamlv3.Unmarshal([]byte(c.text), &yamlv3.Node{})} {
				require.Error(t, err)
				line, cause := Locate([]byte(c.text), err)
				assert.Equal(t, c.want, line, "%v", err)
				assert.True(t, strings.HasSuffix(err.Error(), ": "+cause), cause)
			}
		})
	}
}

func TestWellFormedTextKeepsTheReadersLine(t *testing.T) {
	text := []byte("a: 1\nb: 2\na: 3\n")
	line, cause := Locate(text, yamlv3.Unmarshal(text, &map[string]int{}))
	assert.Equal(t, 3, line)
	assert.Contains(t, cause, "already defined")
}
