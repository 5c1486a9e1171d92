package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/podfit/podfit/internal/model/result"
)

// podWith has its spec on line 4, and the fields from line 5.
func podWith(name, fields string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata: {name: " + name + "}\nspec:\n" + fields +
		"  containers: [{name: main, image: app}]\n"
}

func printed(field, from string) string {
	return "  {{- with " + from + " }}\n  " + field + ":\n    {{- toYaml . | nindent 4 }}\n  {{- end }}\n"
}

func steeredBy(section string) string {
	return printed("nodeSelector", section+".nodeSelector") + printed("tolerations", section+".tolerations")
}

const (
	rootKeys      = "nodeSelector: {}\ntolerations: []\n"
	badToleration = "tolerations:\n  - {key: a, operator: Exists}\n  - {key: b, operator: Exists, value: c}\n"
)

type tree = map[string]string

// inChart makes the working folder, which holds the chart c.
func inChart(t *testing.T, files tree) {
	t.Helper()
	t.Chdir(t.TempDir())
	all := tree{"c/Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0\n"}
	maps.Copy(all, files)
	for name, text := range all {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o750))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func assertFiles(t *testing.T, want tree) {
	t.Helper()
	for name, text := range want {
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		assert.Equal(t, text, string(data), name)
	}
}

func TestFindingsPointAtTheLineToChange(t *testing.T) {
	base := podWith("p", "  tolerations: [{key: a, operator: Exists}]\n")
	for name, c := range map[string]struct {
		files            tree
		args, rule, want string
	}{
		"a helper that is also hashed": {tree{
			"c/templates/_h.tpl": "\n{{- define \"h\" -}}\n" + badToleration + "{{- end }}",
			"c/templates/p.yaml": podWith("p", "  # {{ include \"h\" . | sha256sum }}\n  {{- include \"h\" . | nindent 2 }}\n"),
		}, "c", "invalid-field", "c/templates/_h.tpl:5"},
		"the user's values over equal defaults": {tree{
			"c/values.yaml": badToleration, "mine.yaml": "# mine\n" + badToleration,
			"c/templates/p.yaml": podWith("p", steeredBy(".Values")),
		}, "c -f mine.yaml", "invalid-field", "mine.yaml:4"},
		"the section that the template reads": {tree{
			"c/values.yaml":      "a: {nodeSelector: {x: 1}}\nb: {nodeSelector: {x: 1}}\n",
			"c/templates/p.yaml": podWith("p", steeredBy(".Values.b")),
		}, "c", "invalid-field", "c/values.yaml:2"},
		"a value that is text for tpl": {tree{
			"c/values.yaml":      "tolerations: |\n  - key: {{ .Release.Name }}\n    operator: Wrong\n",
			"c/templates/p.yaml": podWith("p", "  tolerations: {{- tpl .Values.tolerations . | nindent 4 }}\n"),
		}, "c --no-probe", "invalid-field", "c/values.yaml:3"},
		"the action that indents too little": {tree{
			"c/values.yaml":      "nodeSelector: {pool: db}\n",
			"c/templates/p.yaml": podWith("p", "  nodeSelector:\n    {{- toYaml .Values.nodeSelector | nindent 2 }}\n"),
		}, "c --no-probe", "misplaced-field", "c/templates/p.yaml:6"},
		"the spec of a pod that is off": {tree{
			"c/values.yaml": rootKeys + "enabled: false\n",
			"c/templates/p.yaml": podWith("p", steeredBy(".Values")) +
				"{{- if .Values.enabled }}\n---\n" + podWith("q", "") + "{{- end }}\n",
		}, "c", "pod-not-steerable", "c/templates/p.yaml:19"},
		"a strategic merge patch": {tree{
			"base/kustomization.yaml": "resources: [p.yaml]", "base/p.yaml": base,
			"k/kustomization.yaml": "resources: [../base]\nnamePrefix: x-\npatches: [{path: t.yaml}]",
			"k/t.yaml":             podWith("p", "  nodeSelector:\n    a: b c\n"),
		}, "k", "invalid-field", "k/t.yaml:6"},
		"an inline JSON patch": {tree{
			"k/p.yaml": base,
			"k/kustomization.yaml": "resources: [p.yaml]\npatches:\n- target: {kind: Pod}\n  patch: |\n" +
				"    - op: add\n      path: /spec/tolerations/-\n      value: {key: b, operator: Wrong}\n",
		}, "k", "invalid-field", "k/kustomization.yaml:7"},
	} {
		t.Run(name, func(t *testing.T) {
			inChart(t, c.files)
			_, stdout, stderr := runWords(t, "check -o json --write-baseline b.json "+c.args)
			var report result.Report
			require.NoError(t, json.Unmarshal([]byte(stdout), &report), stderr)
			var places []string
			for _, f := range report.Suppressed {
				if f.Rule == c.rule && f.Severity == result.Error {
					places = append(places, fmt.Sprintf("%s:%d", filepath.ToSlash(f.File), f.Line))
				}
			}
			assert.Contains(t, places, c.want)
			baseline, err := os.ReadFile("b.json")
			require.NoError(t, err)
			assert.Regexp(t, `"file":"(c/templates/p.yaml|k/kustomization.yaml)"[^\n]*`+c.rule, string(baseline))
		})
	}
}

func TestFixEditsInTheChartsManner(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	helper := "{{- define \"place\" -}}\nnodeSelector: {{ toJson .nodeSelector }}\n" +
		"tolerations: {{ toJson .tolerations }}\n{{- end }}"
	call := func(section string) string { return "  {{- include \"place\" .Values." + section + " | nindent 2 }}\n" }
	inLoop := func(pod string) string { return "{{- range list \"a\" \"b\" }}\n---\n" + pod + "{{- end }}\n" }
	itemsAt := func(width string) string {
		return printed("nodeSelector", ".Values.nodeSelector") + "  tolerations:\n  {{- range .Values.tolerations }}\n" +
			"    - {{ toYaml . | nindent " + width + " | trim }}\n  {{- end }}\n"
	}
	for name, c := range map[string]struct{ files, want tree }{
		"a loop follows the shared keys, with its line ends": {
			tree{
				"c/values.yaml":      "nodeSelector: {os: linux}\ntolerations: []\n",
				"c/templates/p.yaml": podWith("p", steeredBy(".Values")),
				"c/templates/q.yaml": crlf(inLoop(podWith(`"q{{ . }}"`, ""))),
			},
			tree{"c/templates/q.yaml": crlf(inLoop(podWith(`"q{{ . }}"`, steeredBy("$.Values"))))},
		},
		"a pod that only an upgrade renders": {
			tree{
				"c/values.yaml": rootKeys, "c/templates/p.yaml": podWith("p", steeredBy(".Values")),
				"c/templates/q.yaml": "{{- if .Release.IsUpgrade }}\n" + podWith("q", "") + "{{- end }}\n",
			},
			tree{"c/templates/q.yaml": "{{- if .Release.IsUpgrade }}\n" + podWith("q", steeredBy(".Values")) + "{{- end }}\n"},
		},
		"a component gets the helper and keys of its own": {
			tree{
				"c/values.yaml":      "backup:\n    # -- When\n    at: night\n\n# Web\nweb: {nodeSelector: {}, tolerations: []}",
				"c/templates/_h.tpl": helper, "c/templates/web.yaml": podWith("web", call("web")),
				"c/templates/backup.yaml": podWith("backup", ""),
			},
			tree{
				"c/templates/backup.yaml": podWith("backup", call("backup")),
				"c/values.yaml": "backup:\n    # -- When\n    at: night\n    # -- Node labels that the pods require\n" +
					"    nodeSelector: {}\n    # -- Taints that the pods tolerate\n    tolerations: []\n\n" +
					"# Web\nweb: {nodeSelector: {}, tolerations: []}",
			},
		},
		"a chart with no values gets them, and its schema too": {
			tree{"c/templates/p.yaml": podWith("p", ""), "c/values.schema.json": `{"additionalProperties": false}`},
			tree{
				"c/templates/p.yaml": podWith("p", steeredBy(".Values")), "c/values.yaml": rootKeys,
				"c/values.schema.json": `{"additionalProperties": false, "properties": ` +
					`{"nodeSelector": {"type": "object"}, "tolerations": {"type": "array"}}}`,
			},
		},
		"fixed entries stay": {
			tree{
				"c/values.yaml":      "{}",
				"c/templates/p.yaml": podWith("p", "  nodeSelector: {os: linux}\n  tolerations: []\n"),
			},
			tree{"c/values.yaml": rootKeys, "c/templates/p.yaml": podWith("p", "  nodeSelector:\n    os: linux\n"+
				"    {{- with omit (.Values.nodeSelector | default dict) \"os\" }}\n    {{- toYaml . | nindent 4 }}\n"+
				"    {{- end }}\n"+printed("tolerations", ".Values.tolerations"))},
		},
		"a width is corrected": {
			tree{
				"c/values.yaml":      rootKeys,
				"c/templates/p.yaml": podWith("p", strings.Replace(steeredBy(".Values"), "nindent 4", "nindent 2", 1)),
			},
			tree{"c/templates/p.yaml": podWith("p", steeredBy(".Values"))},
		},
		"a list item's width is corrected": {
			tree{"c/values.yaml": rootKeys, "c/templates/p.yaml": podWith("p", itemsAt("4"))},
			tree{"c/templates/p.yaml": podWith("p", itemsAt("6"))},
		},
		"fields leave the container": {
			tree{
				"c/values.yaml": rootKeys,
				"c/templates/p.yaml": "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n" +
					printed("tolerations", ".Values.tolerations") + "  containers:\n  - name: main\n    nodeSelector:\n" +
					"      {{- toYaml .Values.nodeSelector | nindent 6 }}\n    image: app\n"},
			tree{"c/templates/p.yaml": "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n" +
				printed("tolerations", ".Values.tolerations") + "  nodeSelector:\n" +
				"    {{- toYaml .Values.nodeSelector | nindent 4 }}\n  containers:\n  - name: main\n    image: app\n"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inChart(t, c.files)
			status, patch, stderr := runWords(t, "fix c")
			require.Equal(t, result.ExitFailed, status, stderr)
			assertFiles(t, c.files)
			apply := exec.CommandContext(t.Context(), "git", "apply")
			apply.Stdin = strings.NewReader(patch)
			output, err := apply.CombinedOutput()
			require.NoError(t, err, string(output))
			assertFiles(t, c.want)

			inChart(t, c.files)
			status, _, stderr = runWords(t, "fix c --write")
			assert.Equal(t, result.ExitClean, status, stderr)
			assertFiles(t, c.want)
			status, patch, _ = runWords(t, "fix c")
			assert.Equal(t, result.ExitClean, status)
			assert.Empty(t, patch)
		})
	}
}

func TestFixOffersNoEditThatChangesTheDefaultRender(t *testing.T) {
	files := tree{
		"c/values.yaml":      "a: b\n",
		"c/templates/p.yaml": podWith("p", "  hostname: h{{ toYaml .Values | sha256sum | trunc 8 }}\n"),
	}
	inChart(t, files)
	status, _, stderr := runWords(t, "fix c --write")
	assert.Equal(t, result.ExitFailed, status)
	assert.Contains(t, stderr, "it changes the default render of Pod/p")
	assertFiles(t, files)
}

func TestFixLeavesAPackagedSubchart(t *testing.T) {
	inChart(t, tree{"s/Chart.yaml": "apiVersion: v2\nname: s\nversion: 1.0.0\n", "s/templates/p.yaml": podWith("p", "")})
	sub, err := loader.Load("s")
	require.NoError(t, err)
	archive, err := chartutil.Save(sub, "c/charts")
	require.NoError(t, err)
	packed, err := os.ReadFile(archive)
	require.NoError(t, err)

	status, _, stderr := runWords(t, "fix c --write")
	assert.Equal(t, result.ExitFailed, status)
	assert.Contains(t, stderr, "Pod/p")
	assert.Contains(t, stderr, "packaged subchart")
	assertFiles(t, tree{archive: string(packed)})
	_, stdout, _ := runWords(t, "check c")
	assert.NotContains(t, stdout, "podfit fix")
	_, stdout, _ = runWords(t, "check s")
	assert.Contains(t, stdout, "`podfit fix s`")
	status, _, stderr = runWords(t, "fix "+archive)
	assert.Equal(t, result.ExitBadInput, status)
	assert.Contains(t, stderr, "not a chart's folder")
}
