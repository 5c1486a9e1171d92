package probe_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	bothKeys    = "nodeSelector: {}\ntolerations: []\n"
	selects     = "nodeSelector: {{ toJson .Values.nodeSelector }}\n"
	tolerates   = "tolerations: {{ toJson .Values.tolerations }}\n"
	noSelector  = "pod-not-steerable Job/a" + spec + ".nodeSelector"
	noTolerance = "pod-not-steerable Job/a" + spec + ".tolerations"
)

// job is a Job with these lines in its pod spec.
func job(name, lines string) string {
	return "---\napiVersion: batch/v1\nkind: Job\nmetadata:\n  name: " + name + "\nspec:\n  template:\n    spec:\n" +
		"      restartPolicy: Never\n      containers: [{name: main, image: app}]\n      " + strings.ReplaceAll(lines, "\n", "\n      ") + "\n"
}

func schemaOf(key, schema string) string { return `{"properties": {"` + key + `": ` + schema + `}}` }

var slips = []struct {
	name, values, schema, template string
	want                           []string
	skips                          int
}{
	{
		name: "a pod that shares a file with a steerable one is judged alone", values: bothKeys,
		template: job("b", selects+tolerates) + job("a", selects), want: []string{"error " + noTolerance},
	},
	{
		name: "a pod that shares a file may have a switch of its own", values: bothKeys + "inherit: false",
		template: job("b", selects+tolerates) + job("a", selects+"{{- if .Values.inherit }}\n"+tolerates+"{{- end }}"),
	},
	{
		name: "a switch that serves another pod of the file is no excuse", values: bothKeys + "inherit: false",
		template: job("b", selects+"{{- if .Values.inherit }}\n"+tolerates+"{{- end }}") + job("a", selects), want: []string{"error " + noTolerance},
	},
	{
		name: "a schema that lists the label names is no fault", values: bothKeys, template: job("a", selects+tolerates), skips: 1,
		schema: schemaOf("nodeSelector", `{"additionalProperties": false, "properties": {"pool": {}}}`),
	},
	{
		name: "a schema with a pattern for label names is no fault", values: bothKeys, template: job("a", selects+tolerates), skips: 1,
		schema: schemaOf("nodeSelector", `{"propertyNames": {"pattern": "^[a-z]+$"}}`),
	},
	{
		name: "a schema that takes one toleration is no fault", values: bothKeys, template: job("a", selects+tolerates), skips: 1,
		schema: schemaOf("tolerations", `{"anyOf": [{"type": "null"}, {"type": "array", "maxItems": 1}]}`),
	},
	{
		name: "a schema that takes no label breaks the chart", values: bothKeys, template: job("a", selects+tolerates), skips: 1,
		schema: schemaOf("nodeSelector", `{"type": "object", "additionalProperties": false}`),
		want:   []string{"error value-breaks-chart Chart/c nodeSelector"},
	},
	{
		name: "one word may fill both fields", values: `pool: ""`, skips: 2,
		template: job("a", "{{- with .Values.pool }}\nnodeSelector:\n  pool: {{ . }}\ntolerations:\n- key: {{ . }}\n{{- end }}"),
	},
	{
		name: "one word may fill both fields in flow style", values: `pool: ""`, skips: 2,
		template: job("a", "{{- with .Values.pool }}\nnodeSelector: {pool: {{ . }} }\ntolerations: [{key: {{ . }} }]\n{{- end }}"),
	},
	{
		name: "a list of taint keys is a form of the chart's own", values: bothKeys, skips: 1,
		template: job("a", selects+"tolerations:\n{{- range .Values.tolerations }}\n- {key: {{ quote . }}, operator: Exists}\n{{- end }}"),
	},
	{
		name: "an entry that lands outside the pod spec is misplaced", values: bothKeys,
		template: job("a", tolerates+"nodeSelector:\n  {{ toYaml .Values.nodeSelector }}"),
		want:     []string{"error misplaced-field Job/a" + spec + ".nodeSelector"},
	},
	{
		name: "the first toleration alone is only a part", values: bothKeys, want: []string{"warning " + noTolerance},
		template: job("a", selects+"{{- with .Values.tolerations }}\ntolerations: [{{ toJson (first .) }}]\n{{- end }}"),
	},
	{
		name: "a toleration without its value is only a part", values: bothKeys, want: []string{"warning " + noTolerance},
		template: job("a", selects+"tolerations:\n{{- range .Values.tolerations }}\n- {key: {{ .key }}, effect: {{ .effect }} }\n{{- end }}"),
	},
	{
		name: "tolerations that yield to the selector are reported", values: bothKeys, want: []string{"warning " + noTolerance},
		template: job("a", "{{- if .Values.nodeSelector }}\n"+selects+"{{- else }}\n"+tolerates+"{{- end }}"),
	},
	{
		name: "a component's key is ignored if its pod reads another's", values: bothKeys + "worker: {tolerations: []}\nother: {tolerations: []}",
		template: job("app-worker", selects+tolerates), want: []string{"warning value-ignored Chart/c worker.tolerations"},
	},
	{
		name: "a key that is printed in a comment is ignored", values: bothKeys, template: job("a", "# "+selects+tolerates),
		want: []string{"error " + noSelector, "warning value-ignored Chart/c nodeSelector"},
	},
	{
		name: "a global key that every pod shadows misses them", values: "nodeSelector: {os: linux}\nglobal: {nodeSelector: {}}",
		template: job("a", tolerates+"nodeSelector: {{ .Values.nodeSelector | default .Values.global.nodeSelector | toJson }}"),
		want:     []string{"warning value-misses-pod Job/a" + spec + ".nodeSelector"},
	},
	{
		name: "two pods of a file may have a hash in their names", values: bothKeys,
		template: job("a-{{ toJson .Values | sha256sum | trunc 6 }}", selects+tolerates) + job("b-{{ toJson .Values | sha256sum | trunc 6 }}", selects+tolerates),
	},
}

func TestTellsSlipsFromAChartsOwnWays(t *testing.T) {
	for _, test := range slips {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.Mkdir(filepath.Join(dir, "templates"), 0o750))
			for name, text := range map[string]string{
				"Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0\n", "values.yaml": test.values,
				"values.schema.json": test.schema, "templates/jobs.yaml": test.template,
			} {
				if text != "" {
					require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
				}
			}
			found := run(t, dir)
			assert.ElementsMatch(t, test.want, summaries(grave(found)))
			assert.Len(t, found.Skipped, test.skips)
		})
	}
}
