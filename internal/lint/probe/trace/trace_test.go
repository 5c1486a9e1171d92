package trace_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
	"github.com/podfit/podfit/internal/lint/probe/trace"
)

func traced(t *testing.T, text, valuesYAML string) (*trace.File, map[string]any) {
	t.Helper()
	var values map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(valuesYAML), &values))
	files := trace.Files([]trace.Template{{Name: "c/templates/a.yaml", Text: text}}, values)
	require.Len(t, files, 1)
	return files[0], values
}

func TestFollowsAValueToWhereItIsPrinted(t *testing.T) {
	for name, text := range map[string]string{
		"inside with":                  `{{ with .Values.web }}{{ toYaml .tolerations }}{{ end }}`,
		"through a variable":           `{{ $w := .Values.web }}{{ $w.tolerations | toYaml | nindent 2 }}`,
		"through a dict":               `{{ define "p" }}{{ toYaml .own.tolerations }}{{ end }}{{ include "p" (dict "own" .Values.web) }}`,
		"through a list":               `{{ define "p" }}{{ (index . 1).tolerations }}{{ end }}{{ template "p" (list $ .Values.web) }}`,
		"by index and dig":             `{{ dig "tolerations" list (index .Values "web") }}`,
		"over a range of names":        `{{ range $name := list "api" "web" }}{{ (get $.Values $name).tolerations }}{{ end }}`,
		"as a fallback":                `{{ .Values.own | default .Values.web.tolerations }}`,
		"out of a merge":               `{{ (merge (dict) .Values.api .Values.web).tolerations }}`,
		"out of a named template":      `{{ define "p" }}{{ toYaml .Values.web }}{{ end }}{{ (include "p" . | fromYaml).tolerations }}`,
		"beside a recursive template":  `{{ define "p" }}{{ include "p" . }}{{ .Values.web.tolerations }}{{ end }}{{ include "p" . }}`,
		"after a later assignment too": `{{ $t := list }}{{ if .Values.on }}{{ $t = .Values.web.tolerations }}{{ end }}{{ $t }}`,
	} {
		t.Run(name, func(t *testing.T) {
			file, _ := traced(t, text, "{}")
			assert.Contains(t, file.Prints, keypath.Parse("web.tolerations"))
		})
	}
}

func TestSolvesTheGuardOfAnObject(t *testing.T) {
	for _, test := range []struct{ name, guard, values, want string }{
		{"two switches", `and .Values.a.enabled .Values.b`, `{a: {enabled: false}, b: true}`, `{a: {enabled: true}}`},
		{"a negated switch", `not .Values.external`, `{external: true}`, `{external: false}`},
		{"a mode", `eq .Values.mode "ha"`, `{mode: single}`, `{mode: ha}`},
		{"a mode that must differ", `and (ne .Values.mode "off") (or true (eq .Values.mode "on"))`, `{mode: "off"}`, `{mode: "on"}`},
		{"a switch compared as text", `eq (.Values.enabled | toString) "true"`, `{enabled: false}`, `{enabled: true}`},
		{"a count", `gt (int .Values.replicas) 1`, `{replicas: 1}`, `{replicas: 2}`},
		{"the shorter of two ways", `or (and .Values.a .Values.b) .Values.c`, `{a: false, b: false, c: false}`, `{c: true}`},
		{"a test that is not understood", `semverCompare ">1" .Capabilities.KubeVersion.Version`, `{}`, `{}`},
		{"a list cannot be made up", `.Values.jobs`, `{jobs: []}`, ``},
		{"a contradiction", `and .Values.a (not .Values.a)`, `{a: true}`, ``},
	} {
		t.Run(test.name, func(t *testing.T) {
			file, values := traced(t, "{{ if "+test.guard+" }}\nkind: Job\n{{ end }}", test.values)
			require.Len(t, file.Sites, 1)
			ways := (&trace.Solver{Values: values, Choices: file.Compared}).Ways(file.Sites[0].When)
			if test.want == "" {
				assert.Empty(t, ways)
				return
			}
			require.NotEmpty(t, ways)
			got, err := yaml.Marshal(ways[0].Values(values))
			require.NoError(t, err)
			assert.YAMLEq(t, test.want, string(got))
		})
	}
}

func FuzzFiles(f *testing.F) {
	f.Add(`{{ range $i, $v := .Values.a }}{{ dig "a" $v }}{{ set $ "x" (ternary 1 2 .) }}{{ else }}{{ index (list) -1 }}{{ end }}`)
	f.Add("{{ $d := dict }}{{ $_ := set $d \"a\" $d }}{{ if eq (printf \"%s\" $d.a.a) nil }}\nkind: Job\n{{ end }}")
	f.Fuzz(func(t *testing.T, text string) {
		values := map[string]any{"a": []any{map[string]any{"b": true}}}
		files := trace.Files([]trace.Template{{Name: "c/templates/a.yaml", Text: text}}, values)
		require.Len(t, files, 1)
		for _, site := range files[0].Sites {
			(&trace.Solver{Values: values}).Ways(site.When)
		}
	})
}
