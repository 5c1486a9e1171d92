package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func TestEveryKindOfFileIsReadAlike(t *testing.T) {
	const pod = "spec:\n  containers: [{name: c, image: i}]\napiVersion: v1\nkind: Pod\nmetadata: {name: p}\n"
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("chart/templates", 0o750))
	for name, text := range map[string]string{
		"pod.yaml":               pod,
		"chart/Chart.yaml":       "apiVersion: v2\nname: c\nversion: 1.0.0\n",
		"chart/templates/p.yaml": strings.Replace(pod, "name: p", "name: {{ .Values.pod.name }}", 1),
	} {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
	utf16 := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	// Each text has an indented key on its second line.
	for kind, file := range map[string]struct{ command, text, prints string }{
		"manifest": {"check f", pod, "1 workload checked"},
		"values":   {"check --no-probe chart -f f", "pod:\n  name: p\n", "1 workload checked"},
		"config":   {"check pod.yaml --config f", "rules:\n  invalid-field: info\nversion: 1\n", "1 workload checked"},
		"pools":    {"check pod.yaml --nodes f", "db:\n  count: 1\n", "1 workload checked"},
		"baseline": {"check pod.yaml --baseline f", "findings:\n  - rule: a\nversion: 1\n", "1 workload checked"},
		"suite": {
			"test f --run none", "nodes:\n  db: {count: 1}\nversion: 1\nsource: pod.yaml\ncases: [{name: a}]\n",
			"matches none of the cases",
		},
	} {
		tabs := strings.Replace(file.text, "\n  ", "\n\t", 1)
		for form, c := range map[string]struct{ text, prints string }{
			"BOM":            {"\ufeff" + file.text, file.prints},
			"UTF-16":         {utf16(file.text), file.prints},
			"CRLF":           {strings.ReplaceAll(file.text, "\n", "\r\n"), file.prints},
			"CR":             {strings.ReplaceAll(file.text, "\n", "\r"), file.prints},
			"in a comment":   {strings.Replace(file.text, "\n", " # a:\u00a0b\n", 1), file.prints},
			"fence":          {"```yaml\n" + file.text + "```\n", "f:1: not valid YAML: the line is a Markdown code fence"},
			"tabs":           {tabs, "f:2: not valid YAML: a tab is used to indent"},
			"tabs in UTF-16": {utf16(tabs), "f:2: not valid YAML: a tab is used to indent"},
			"no-break space": {strings.Replace(file.text, ": ", ":\u00a0", 1), "f:2: not valid YAML: the line has a no-break"},
			"no-break indent": {
				strings.Replace(file.text, "\n  ", "\n\u00a0\u00a0", 1), "f:2: not valid YAML: the line has a no-break",
			},
		} {
			t.Run(kind+"/"+form, func(t *testing.T) {
				require.NoError(t, os.WriteFile("f", []byte(c.text), 0o600))
				_, stdout, stderr := runWords(t, file.command)
				assert.Contains(t, stdout+stderr, c.prints)
			})
		}
	}
}
