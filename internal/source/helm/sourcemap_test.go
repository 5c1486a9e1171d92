package helm

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMarksChangeNoOutput(t *testing.T) {
	inFolder(t, map[string]string{
		"c/Chart.yaml": chartfile("c"),
		"c/templates/_h.tpl": `{{ define "pair" }}a: b{{ end }}
{{- define "empty" }} {{/* }} */}} {{ end }}
{{- define "inner" -}}
  nested: {{ "}}" | quote }}
{{- end }}`,
		"c/templates/t.yaml": configMap("x") + `data:
  sum: {{ include "pair" . | sha256sum }}
  parsed: {{ (include "pair" . | fromYaml).a }}
  version: {{ .Capabilities.KubeVersion }}
  missing: "{{ .Values.none }}{{ template "empty" }}"
  flow: { {{- 'a' }}: {{ -1 -}} }
  {{ template "inner" . }}
  {{ block "own" . }}block: x{{ end }}
  {{- range $i, $n := until 3 }}{{ if eq $n 1 }}{{ continue }}{{ else if eq $n 2 }}{{ break }}{{ end }}
  n{{ $n }}: {{ tpl "{{ include \"pair\" . | quote }}" $ }}
  {{- end }}`,
	})
	chart, err := OpenChart(t.Context(), "c", Options{})
	require.NoError(t, err)
	docs, err := chart.Render(t.Context(), Options{})
	require.NoError(t, err)
	file := docs[0].File
	m, err := chart.Map(t.Context(), []string{file}, Options{})
	require.NoError(t, err)
	require.Len(t, m.Rendered[file], 1)

	var texts, files []string
	var numbers []int
	for _, line := range m.Rendered[file][0] {
		texts, numbers = append(texts, line.Text), append(numbers, line.Place().Line)
		files = append(files, filepath.Base(line.Place().File))
	}
	assert.Equal(t, strings.TrimSpace(string(docs[0].YAML)), strings.Join(texts, "\n"))
	assert.Equal(t, []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 4, 12, 14}, numbers)
	assert.Equal(t, "_h.tpl", files[10])
}
