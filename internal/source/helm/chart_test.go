package helm

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"github.com/podfit/podfit/internal/model/kubeversion"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/source/render"
)

func umbrella() map[string]string {
	return map[string]string{
		"top/Chart.yaml": chartfile("umbrella") + `dependencies:
  - {name: store, version: 1.0.0, alias: first}
  - {name: store, version: 1.0.0, alias: second, condition: second.enabled}
`,
		"top/values.yaml":                      "global: {tier: gold}\nsecond: {enabled: false}\n",
		"top/templates/NOTES.txt":              "Thanks: for: installing",
		"top/templates/_names.tpl":             `{{ define "name" }}{{ .Release.Name }}-{{ .Release.Namespace }}{{ end }}`,
		"top/templates/map.yaml":               configMap(`{{ include "name" . }}`) + "---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\n",
		"top/templates/tests/pod.yaml":         "apiVersion: v1\nkind: Pod\nmetadata: {name: t, annotations: {helm.sh/hook: test}}\n",
		"top/charts/vendored/Chart.yaml":       chartfile("store"),
		"top/charts/vendored/templates/m.yaml": configMap("{{ .Chart.Name }}-{{ .Values.global.tier }}"),
	}
}

func TestChartRendersAsHelmsInstallAction(t *testing.T) {
	inFolder(t, umbrella())
	values := map[string]any{"second": map[string]any{"enabled": true}}
	docs, err := renderChart(t, "top", Options{Values: values})
	require.NoError(t, err)

	install := action.NewInstall(action.NewConfiguration())
	install.DryRunStrategy, install.Replace = action.DryRunClient, true
	install.ReleaseName, install.Namespace = "release-name", "default"
	loaded, err := loader.Load("top")
	require.NoError(t, err)
	installed, err := install.Run(loaded, values)
	require.NoError(t, err)
	want := installed.(*releasev1.Release)

	var wanted, got []string
	for _, part := range strings.Split(want.Manifest, "---\n# Source: ")[1:] {
		_, text, _ := strings.Cut(part, "\n")
		wanted = append(wanted, strings.TrimSpace(text))
	}
	for _, hook := range want.Hooks {
		wanted = append(wanted, strings.TrimSpace(hook.Manifest))
	}
	for _, doc := range docs {
		got = append(got, strings.TrimSpace(string(doc.YAML)))
		assert.Zero(t, doc.Line, "a rendered line is not the template's")
	}
	assert.Equal(t, wanted, got)
	assert.Equal(t, []string{
		"top/templates/map.yaml", "top/charts/vendored/templates/m.yaml", "top/charts/vendored/templates/m.yaml",
		"top/templates/map.yaml", "top/templates/tests/pod.yaml",
	}, filesOf(docs))
}

func TestRendersOfOneChartLeaveEachOtherAlone(t *testing.T) {
	inFolder(t, umbrella())
	chart, err := OpenChart(t.Context(), "top", Options{})
	require.NoError(t, err)
	var renders sync.WaitGroup
	for i := range 8 {
		renders.Go(func() {
			docs, err := chart.Render(t.Context(), Options{Set: []string{fmt.Sprint("second.enabled=", i%2 == 1)}})
			if assert.NoError(t, err) {
				assert.Len(t, docs, 4+i%2)
			}
		})
	}
	renders.Wait()
}

func TestPackagedChartRendersAsItsFolder(t *testing.T) {
	inFolder(t, umbrella())
	archive := pack(t, "top", "dist")
	fromFolder, err := renderChart(t, "top", Options{})
	require.NoError(t, err)
	docs, err := renderChart(t, archive, Options{})
	require.NoError(t, err)
	require.Len(t, docs, len(fromFolder))
	assert.Equal(t, fromFolder[1].YAML, docs[1].YAML)
	assert.Equal(t, "dist/umbrella-1.0.0.tgz/templates/map.yaml", filesOf(docs)[0])
}

func TestValuesApplyInHelmsOrder(t *testing.T) {
	inFolder(t, map[string]string{
		"one.yaml": "a: one\nb: one\nc: one\nd: one\ne: one\nf: one\n",
		"two.yaml": "\ufeffb: two\r\n---\r\ng: {x: 1}\r\n",
	})
	own := map[string]any{"c": "values", "g": map[string]any{"y": "values"}}
	values, err := Options{
		ValuesFiles: []string{"one.yaml", "two.yaml"}, Values: own,
		SetJSON: []string{`{"d": "json"}`, `e="json"`}, Set: []string{"e=7,f=7,g.y=set"}, SetString: []string{"f=7"},
	}.MergedValues()
	require.NoError(t, err)
	assert.Equal(t, map[string]any{
		"a": "one", "b": "two", "c": "values", "d": "json", "e": int64(7), "f": "7", "g": map[string]any{"x": 1.0, "y": "set"},
	}, values)
	assert.Equal(t, map[string]any{"y": "values"}, own["g"], "the caller's values are unchanged")
}

func TestCapabilitiesAreThoseOfARealCluster(t *testing.T) {
	for _, c := range []struct {
		kubeVersion, api string
		want             bool
	}{
		{"", "policy/v1", true},
		{"", "policy/v1/PodDisruptionBudget", true},
		{"", "v1/Pod", true},
		{"", "apiextensions.k8s.io/v1/CustomResourceDefinition", true},
		{"", "policy/v1beta1", false},
		{"", "batch/v1beta1/CronJob", false},
		{"", "example.com/v1/Given", true},
		{"1.20.4", "policy/v1/PodDisruptionBudget", false},
		{"1.20.4", "batch/v1beta1/CronJob", true},
	} {
		t.Run(fmt.Sprintf("%s is %t on %q", c.api, c.want, c.kubeVersion), func(t *testing.T) {
			got, err := renderTemplate(t, `has: {{ .Capabilities.APIVersions.Has "`+c.api+`" }}`,
				Options{KubeVersion: c.kubeVersion, APIVersions: []string{"example.com/v1/Given"}})
			require.NoError(t, err)
			assert.Equal(t, fmt.Sprint("has: ", c.want), got)
		})
	}
}

func TestDefaultKubeVersionIsTheLinkedOne(t *testing.T) {
	goMod, err := os.ReadFile("../../../go.mod")
	require.NoError(t, err)
	assert.Contains(t, string(goMod), "k8s.io/kubernetes "+kubeversion.Default+"\n")
	got, err := renderTemplate(t, "is: {{ .Capabilities.KubeVersion.Version }}", Options{})
	require.NoError(t, err)
	assert.Equal(t, "is: "+kubeversion.Default, got)
}

func TestRendersRepeat(t *testing.T) {
	const template = `made: {{ randAlphaNum 5 }} {{ uuidv4 }} {{ (genCA "ca" 1).Cert | sha256sum }} {{ until 3 }} {{ untilStep 4 0 -2 }}`
	first, err := renderTemplate(t, template, Options{})
	require.NoError(t, err)
	second, err := renderTemplate(t, template, Options{})
	require.NoError(t, err)
	assert.Equal(t, first, second)
	assert.Regexp(t, `^made: \w{5} [\w-]{36} \w{64} \[0 1 2\] \[4 2\]$`, first)
}

func TestBadChartsNameFileAndCause(t *testing.T) {
	for name, c := range map[string]struct {
		files    map[string]string
		opts     Options
		want     string
		declined bool
	}{
		"a template that does not parse": {
			files: map[string]string{"c/templates/t.yaml": "a: b\nc: {{ nosuch }}\n"},
			want:  `c/templates/t.yaml:2: the chart does not render: function "nosuch" not defined`,
		},
		"a helper that fails, at the helper's line": {
			files: map[string]string{
				"c/templates/t.yaml": `a: {{ include "h" . }}`,
				"c/templates/_h.tpl": "{{ define \"h\" }}\n\n{{ .Values.no.such }}{{ end }}",
			},
			want: "c/templates/_h.tpl:3: the chart does not render",
		},
		"a required value": {
			files: map[string]string{"c/templates/t.yaml": `a: {{ required "give a password" .Values.password }}`},
			want:  "give a password", declined: true,
		},
		"values against the schema": {
			files: map[string]string{"c/values.schema.json": `{"required": ["password"]}`},
			want:  "missing property 'password'", declined: true,
		},
		"output that is not YAML, without a template line": {
			files: map[string]string{"c/templates/t.yaml": "a: b\n c: d\n"},
			want:  "c/templates/t.yaml: renders to invalid YAML at line 2 of the rendered document",
		},
		"a broken values.yaml": {files: map[string]string{"c/values.yaml": "a:\n\tb: c\n"}, want: "c/values.yaml:2: not valid YAML: a tab"},
		"a values file that is a list": {
			files: map[string]string{"v.yaml": "- a\n"}, opts: Options{ValuesFiles: []string{"v.yaml"}},
			want: "v.yaml:1: values must be a mapping",
		},
		"a missing values file": {opts: Options{ValuesFiles: []string{"v.yaml"}}, want: "v.yaml: "},
		"a malformed --set":     {opts: Options{Set: []string{"novalue"}}, want: "--set novalue: "},
		"a bad release name":    {opts: Options{ReleaseName: "No Good"}, want: `release name "No Good"`},
		"a bad version":         {opts: Options{KubeVersion: "latest"}, want: `"latest" is not a Kubernetes version`},
		"missing subcharts": {
			files: map[string]string{"c/Chart.yaml": chartfile("c") + "dependencies: [{name: redis, version: 2.x}, {name: common, version: 1.0.0}]"},
			want:  "c/Chart.yaml: subcharts missing from charts/: redis 2.x, common 1.0.0; run `helm dependency build c`",
		},
		"a library chart":     {files: map[string]string{"c/Chart.yaml": chartfile("c") + "type: library"}, want: "a library chart renders nothing"},
		"an older Kubernetes": {files: map[string]string{"c/Chart.yaml": chartfile("c") + "kubeVersion: <1.20"}, want: "set --kube-version"},
		"an endless include": {
			files: map[string]string{"c/templates/t.yaml": `{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`},
			want:  `c/templates/t.yaml:1: the chart does not render: the template "a" includes itself without end`,
		},
		"an absurd sequence": {files: map[string]string{"c/templates/t.yaml": "{{ range until 9000000000 }}{{ end }}"}, want: "past the limit"},
		"an absurd text":     {files: map[string]string{"c/templates/t.yaml": `{{ repeat 9000000000 "x" }}`}, want: "past the limit"},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"c/Chart.yaml": chartfile("named")}
			maps.Copy(files, c.files)
			inFolder(t, files)
			_, err := renderChart(t, "c", c.opts)
			require.ErrorContains(t, err, c.want)
			assert.True(t, result.IsBadInput(err))
			assert.Equal(t, c.declined, render.Declined(err))
		})
	}
}

func TestSchemaThatLeansOnAnotherDoesNotStopTheRender(t *testing.T) {
	inFolder(t, map[string]string{
		"c/Chart.yaml": chartfile("c"), "c/templates/t.yaml": configMap("a"),
		"c/values.schema.json": `{"properties": {"affinity": {"$ref": "definitions.json"}}}`,
	})
	docs, err := renderChart(t, "c", Options{})
	require.NoError(t, err)
	assert.Len(t, docs, 1)
}
