package strictyaml_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	helmyaml "sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/strictyaml"
)

func TestDataIsWhatHelmReads(t *testing.T) {
	for name, text := range map[string]string{
		"booleans of YAML 1.1":    `{a: yes, b: "yes", c: Off, d: 'on', e: True, y: 1}`,
		"numbers":                 `{a: 1, b: 1.10, c: 0755, d: 0x1f, e: 1_000, f: "1", g: 1e3, h: 0o17, i: 1:20, j: 08}`,
		"nulls":                   "a:\nb: ~\nc: {d: , e: [null]}\nf: ''\ng: {}\nh: []",
		"dates and tags":          `{a: 2026-01-02, b: !!str yes, c: !!str 1, d: !!binary aGk=, e: !!float 1}`,
		"block and folded text":   "a: |+\n\n   x\n    y\n\nb: >-\n  p\n  q\nc: r\n\n  s\n",
		"anchors, merges, quotes": "a: &a {p: 1, q: 2}\nb: {<<: [*a, {p: 3, r: 4}], q: 5}\nc: {'<<': 1}",
	} {
		t.Run(name, func(t *testing.T) {
			var want any
			require.NoError(t, helmyaml.Unmarshal([]byte(text), &want))
			file, err := strictyaml.Parse("f", []byte(text))
			require.NoError(t, err)
			assert.Equal(t, want, file.Root("values").Data())
			assert.NoError(t, file.Err())
		})
	}
}

func TestParseReadsJSONEscapes(t *testing.T) {
	file, err := strictyaml.Parse("f", []byte(`["\ud83d\ude00", "a\/b", "\\ud83d\\ude00", "\\/"]`))
	require.NoError(t, err)
	assert.Equal(t, []any{"\U0001f600", "a/b", `\ud83d\ude00`, `\/`}, file.Root("list").Data())
}

func TestParseRefuses(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	for name, c := range map[string]struct{ text, want string }{
		"a file of comments": {"# none\n---\n", "f: the file is empty"},
		"a second document":  {"a: 1\n---\nb: 2\n", "f:2: a second YAML document"},
		"a tab":              {"a:\n\tb: 1\n", "f:2: not valid YAML: a tab is used to indent"},
		"a no-break space":   {"a:\u00a01\nb: 2\n", "f:1: not valid YAML: the line has a no-break space"},
		"a bare star": {
			"a: 1\npods: *\n", `f:2: not valid YAML: did not find expected alphabetic or numeric character; a value that starts with *`,
		},
		"an alias bomb":               {bomb, "limit of 1000000 values"},
		"an anchor that holds itself": {"a: &a [*a]", "an anchor contains itself"},
		"deep nesting":                {strings.Repeat("[", 300) + strings.Repeat("]", 300), "limit of 200 levels"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := strictyaml.Parse("f", []byte(c.text))
			require.ErrorContains(t, err, c.want)
			assert.True(t, result.IsBadInput(err))
		})
	}
}
