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

const presetKeys = "tolerations: []\nnodeAffinityPreset: {type: '', key: '', values: []}"

// preset is a node affinity made of the preset's key and of these values.
func preset(values string) string {
	return "{{- if eq .Values.nodeAffinityPreset.type `hard` }}\n" +
		"affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [" +
		"{key: {{ .Values.nodeAffinityPreset.key }}, operator: In, values: {{ toJson " + values + " }} }]}]}}}\n{{- end }}"
}

func schemaOf(key, schema string) string { return `{"properties": {"` + key + `": ` + schema + `}}` }

var mistakes = []struct {
	name, values, schema, template string
	// other is a second template, notes is NOTES.txt, and file is pod.txt beside the values.
	other, notes, file string
	want               []string
	skips              int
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
		name: "a Job of upgrades only is probed", values: bothKeys, want: []string{"error " + noTolerance},
		template: job("b", selects+tolerates) + "{{ if .Release.IsUpgrade }}\n" + job("a", selects) + "{{ end }}",
	},
	{
		name: "a Job of installs only is probed beside one of upgrades", values: bothKeys + "hooks: false", want: []string{"error " + noTolerance},
		template: "{{ if .Values.hooks }}{{ if .Release.IsInstall }}\n" + job("a", selects) + "{{ else }}\n" + job("b",
			selects+tolerates) + "{{ end }}{{ end }}",
	},
	{
		name: "a chart that refuses an upgrade has its upgrade Job skipped", values: bothKeys, skips: 1,
		template: "{{ if .Release.IsUpgrade }}{{ fail `no` }}\n" + job("a", selects) + "{{ end }}",
	},
	{
		name: "a Job behind an empty list is probed", values: "hosts: []", want: []string{"error " + noTolerance},
		template: "{{ if .Values.hosts }}\n" + job("a", selects) + "{{ end }}",
	},
	{
		name: "a Job behind an empty map is probed", values: "labels: {}", want: []string{"error " + noTolerance},
		template: "{{ if gt (len .Values.labels) 0 }}\n" + job("a", selects) + "{{ end }}",
	},
	{
		name: "a Job behind any other word is probed", values: "store: none", want: []string{"error " + noTolerance},
		template: "{{ if ne .Values.store `none` }}\n" + job("a", selects) + "{{ end }}",
	},
	{
		name: "an entry may hold a key of its own", values: "jobs: []", want: []string{"error " + noSelector},
		template: "{{ range .Values.jobs }}\n" + job("a", "tolerations: {{ toJson (fromYaml (toYaml .)).tolerations }}") + "{{ end }}",
	},
	{
		name: "a placeholder that does not fit is no fault of the chart", values: bothKeys + "volumes: []",
		template: "{{ if .Values.volumes }}\n" + job("a", selects+tolerates+"volumes: {{ toJson .Values.volumes }}") + "{{ end }}",
	},
	{
		name: "an example in the notes is no workload", values: bothKeys, template: job("a", selects+tolerates), notes: job("example", ""),
	},
	{
		name: "a key may be read by a file that is rendered on demand", values: bothKeys + "affinity: {}\nspawn: false",
		template: job("a", selects+tolerates), file: "affinity: {{ toJson .Values.affinity }}",
		other: "{{ if .Values.spawn }}{{ tpl (.Files.Get `pod.txt`) . }}{{ end }}",
	},
	{
		name: "a workload that is only hashed is not waited for", values: bothKeys,
		template: "{{ define `set` }}\nkind: DaemonSet\n{{ end }}\n" + job("a", selects+tolerates+"hostname: h{{ include `set` . | sha256sum | trunc 8 }}"),
	},
	{
		name: "a key may be text for an argument", values: bothKeys + "spawned: {nodeSelector: null}",
		template: strings.Replace(job("a", selects+tolerates), "image: app", "image: app, args: [{{ .Values.spawned.nodeSelector | default `` | toJson }}]", 1),
	},
	{
		name: "a component under global promises nothing to other pods", values: bothKeys + "global: {init: {tolerations: []}}",
		template: job("a", selects+tolerates) + job("b", selects+tolerates),
		other:    job("c", selects+"tolerations: {{ toJson .Values.global.init.tolerations }}"),
	},
	{
		name: "a key deep in global that most pods take is for all", values: bothKeys + "global: {pods: {tolerations: []}}",
		template: job("a", selects+tolerates),
		other: "{{ range list `b` `c` }}\n" +
			job("{{ . }}", "nodeSelector: {{ toJson $.Values.nodeSelector }}\ntolerations: {{ toJson $.Values.global.pods.tolerations }}") + "{{ end }}",
		want: []string{"warning value-misses-pod Job/a" + spec + ".tolerations"},
	},
	{
		name: "a node affinity preset sends a pod to a pool", values: presetKeys, template: job("a", tolerates+preset(".Values.nodeAffinityPreset.values")),
	},
	{
		name: "a node affinity preset that loses its values is invalid", values: presetKeys, template: job("a", tolerates+preset(".Values.values")),
		want: []string{
			"error invalid-field Job/a" + spec +
				".affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchExpressions[0].values",
		},
	},
	{
		name: "a list that is named like a patch and is none is no excuse", values: bothKeys + "patches: []", want: []string{"error " + noTolerance},
		template: job("b", selects+tolerates) + job("a", selects+"hostname: h{{ len .Values.patches }}"),
	},
	{
		name: "two pods of a file may have a hash in their names", values: bothKeys,
		template: job("a-{{ toJson .Values | sha256sum | trunc 6 }}", selects+tolerates) + job("b-{{ toJson .Values | sha256sum | trunc 6 }}",
			selects+tolerates),
	},
}

func TestTellsMistakesFromAChartsOwnWays(t *testing.T) {
	for _, test := range mistakes {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.Mkdir(filepath.Join(dir, "templates"), 0o750))
			for name, text := range map[string]string{
				"Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0\n", "values.yaml": test.values,
				"values.schema.json": test.schema, "templates/jobs.yaml": test.template, "templates/other.yaml": test.other,
				"templates/NOTES.txt": test.notes, "pod.txt": test.file,
			} {
				if text != "" {
					require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
				}
			}
			found := run(t, dir)
			assert.ElementsMatch(t, test.want, summaries(aboveInfo(found)))
			assert.Len(t, found.Skipped, test.skips)
		})
	}
}
