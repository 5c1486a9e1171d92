package helm

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
)

func widgetCRD(group string) string {
	return `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  versions:
  - schema:
      openAPIV3Schema:
        description: |
          served: false

        type: object
    name: v1
    served: true
  - {name: v1alpha1, served: false}
  group: ` + group + `
  names: {kind: Widget}
`
}

func TestOwnCRDsAreInCapabilities(t *testing.T) {
	inFolder(t, map[string]string{
		"c/Chart.yaml":  chartfile("c") + "dependencies: [{name: spare, version: 1.0.0, condition: spare.enabled}]",
		"c/values.yaml": "spare: {enabled: false}",
		"c/templates/t.yaml": `apis: {{ range .Capabilities.APIVersions }}` +
			`{{ if contains ".test/" . }}{{ . }} {{ end }}{{ end }}`,
		"c/crds/two.yaml":            widgetCRD("a.test") + "---\n" + widgetCRD("b.test"),
		"c/crds/notes.txt":           widgetCRD("ignored.test"),
		"c/charts/sub/Chart.yaml":    chartfile("sub"),
		"c/charts/sub/crds/w.yaml":   widgetCRD("sub.test"),
		"c/charts/spare/Chart.yaml":  chartfile("spare"),
		"c/charts/spare/crds/w.yaml": widgetCRD("spare.test"),
	})
	chart, err := OpenChart(t.Context(), "c", Options{})
	require.NoError(t, err)
	docs, err := chart.Render(t.Context(), Options{})
	require.NoError(t, err)
	assert.Equal(t, "apis: a.test/v1 a.test/v1/Widget b.test/v1 b.test/v1/Widget sub.test/v1 sub.test/v1/Widget ",
		string(docs[0].YAML))

	byTemplate, err := chart.Prepare(nil, Options{}).Render(t.Context(), nil, nil)
	require.NoError(t, err)
	assert.Equal(t, docs, byTemplate["c/templates/t.yaml"])
}

func TestTextAfterASeparatorStartsADocument(t *testing.T) {
	inFolder(t, map[string]string{
		"c/Chart.yaml": chartfile("c"), "c/templates/t.yaml": configMap("a") + "---" + configMap("b"),
	})
	chart, err := OpenChart(t.Context(), "c", Options{})
	require.NoError(t, err)
	docs, err := chart.Render(t.Context(), Options{})
	require.NoError(t, err)
	require.Len(t, docs, 2)
	byTemplate, err := chart.Prepare(nil, Options{}).Render(t.Context(), nil, nil)
	require.NoError(t, err)
	assert.Equal(t, docs, byTemplate["c/templates/t.yaml"])
}

func TestOutputIsSplitAsHelmSplitsIt(t *testing.T) {
	pieces := []string{"---", "-", "\n", "\n", "\r\n", " ", "\t", "a: b", "# c", "..."}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range random.IntN(12) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		got := map[string]string{}
		for i, doc := range splitOutput("", text.String()) {
			got[fmt.Sprint("manifest-", i)] = string(doc.YAML)
		}
		require.Equal(t, releaseutil.SplitManifests(text.String()), got, "%q", &text)
	}
}

func TestSetFileAndSetLiteralComeLast(t *testing.T) {
	inFolder(t, map[string]string{"text": "\ufeffone\rtwo"})
	opts := Options{
		SetString: []string{"a=string"}, SetFile: []string{"a=text,b=text,c=-"}, SetLiteral: []string{"b=x,y={z}"},
		Stdin: strings.NewReader("piped\n"),
	}
	values, err := opts.MergedValues()
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"a": "\ufeffone\rtwo", "b": "x,y={z}", "c": "piped\n"}, values)
	assert.Equal(t, []string{"text", "text", "-"}, opts.ValuePaths())

	_, err = Options{SetFile: []string{"a=absent"}}.MergedValues()
	require.ErrorContains(t, err, "--set-file a=absent: ")
}

func TestValuesKeepTheirTypesInTheChild(t *testing.T) {
	got, err := renderTemplate(t, `is: '{{ range .Values.all }}{{ typeOf . }} {{ toJson . }}, {{ end }}'`, Options{
		Values: map[string]any{"all": []any{int64(1), 1.0, "1", false, nil, []any{}, map[string]any{}}},
	})
	require.NoError(t, err)
	assert.Equal(t, `is: 'int64 1, float64 1, string "1", bool false, <nil> null, `+
		`[]interface {} [], map[string]interface {} {}, '`, got)
}

func TestChartsOutliveWhatTheChildKeeps(t *testing.T) {
	inFolder(t, umbrella())
	var all []*Prepared
	for _, path := range []string{"top", pack(t, "top", "."), "top", "top", "top", "top"} {
		chart, err := OpenChart(t.Context(), path, Options{})
		require.NoError(t, err)
		all = append(all, chart.Prepare(nil, Options{}))
	}
	t.Chdir(t.TempDir())
	for _, prepared := range append(all, all...) {
		docs, err := prepared.Render(t.Context(), nil, nil)
		require.NoError(t, err)
		assert.Len(t, docs["umbrella/templates/map.yaml"], 2)
	}
}
