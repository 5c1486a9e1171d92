package probe_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/lint/probe"
	"github.com/podfit/podfit/internal/source"
	"github.com/podfit/podfit/internal/source/helm"
)

// probeChart probes a chart of these values and templates, under the user's values in mine.
func probeChart(t *testing.T, values, mine string, templates ...string) *probe.Result {
	t.Helper()
	files := map[string]string{"values.yaml": values, "mine.yaml": mine}
	for i, text := range templates {
		files[fmt.Sprintf("templates/%d.yaml", i)] = text
	}
	return probeFiles(t, files)
}

func probeFiles(t *testing.T, files map[string]string) *probe.Result {
	t.Helper()
	dir := t.TempDir()
	files["Chart.yaml"] = "apiVersion: v2\nname: c\nversion: 1.0.0\n"
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o750))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	given := []string{filepath.Join(dir, "mine.yaml")}
	chart, err := source.Source{Kind: source.HelmChart, Path: dir, Options: helm.Options{ValuesFiles: given}}.
		Open(t.Context())
	require.NoError(t, err)
	found, err := probe.Run(t.Context(), chart, nil, nil)
	require.NoError(t, err)
	found.LocateGiven(given)
	return found
}

// under reads both keys from a section of the values.
func under(section string) string {
	return strings.ReplaceAll(selects+tolerates, ".Values.", ".Values."+section+".")
}

// ranked reads both keys, and the priority class after a prefix.
func ranked(prefix string) string {
	return selects + tolerates + "priorityClassName: {{ .Values." + prefix + "priorityClassName }}"
}

func daemonSet(lines string) string {
	return "apiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: d}\nspec:\n  selector: {matchLabels: {a: d}}\n" +
		"  template:\n    metadata: {labels: {a: d}}\n    spec:\n      containers: [{name: main, image: app}]\n      " +
		strings.ReplaceAll(lines, "\n", "\n      ")
}

func when(condition, text string) string { return "{{ if " + condition + " }}\n" + text + "{{ end }}" }

func budget(lines string) string {
	return "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: b}\nspec:\n  selector: {}\n  " +
		lines + "\n"
}

func queue(lines string) string {
	return "apiVersion: example.com/v1\nkind: Queue\nmetadata: {name: q}\nspec:\n  replicas: 1\n  " +
		strings.ReplaceAll(lines, "\n", "\n  ") + "\n"
}

const (
	section     = "{nodeSelector: {}, tolerations: []}\n"
	ownAffinity = "{{- with .Values.affinity }}{{ toYaml . | nindent 8 }}{{ end }}\n"
	softPreset  = "{{- if eq .Values.antiAffinity `soft` }}\n  podAntiAffinity: {}\n{{- end }}\n"
	poolDefault = "nodeSelector: {pool: system}\ntolerations: []\n"
	antiDefault = bothKeys + "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{topologyKey: kubernetes.io/hostname}]}}"
)

var (
	sound    = job("a", selects+tolerates)
	attracts = job("a", selects+tolerates+"affinity: {{ toJson .Values.affinity }}")
)

var deeper = []struct {
	name, values, mine string
	templates          []string
	// want is the start of the one error or warning, if any, and says a part of its message or of the skip.
	want, says string
	skips      int
}{
	{
		name: "a budget's map that is printed without indentation breaks the chart", values: bothKeys + "pdb: {}",
		templates: []string{sound, when(".Values.pdb", budget("{{ toYaml .Values.pdb }}"+"\n  minAvailable: null"))},
		want:      "error value-breaks-chart Chart/c pdb", says: "pdb.maxUnavailable=1",
	},
	{
		name: "a budget's map that is indented is sound", values: bothKeys + "pdb: {}",
		templates: []string{sound, when(".Values.pdb", budget("{{- toYaml .Values.pdb | nindent 2 }}"))},
	},
	{
		name: "a budget may expect a size beside its switch", values: bothKeys + "pdb: {enabled: false}",
		templates: []string{sound,
			when(".Values.pdb.enabled", budget("{{- omit .Values.pdb `enabled` | toYaml | nindent 2 }}"))},
	},
	{
		name: "a budget that is off is decoded", values: bothKeys + "pdb: {enabled: false}",
		templates: []string{sound, when(".Values.pdb.enabled", budget("minAvailable: 1\n  maxUnavailable: 1"))},
		want:      "error invalid-field PodDisruptionBudget/b", says: "pdb.enabled=true",
	},
	{
		name: "a budget with no template is ignored", values: bothKeys + "podDisruptionBudget: {enabled: false}",
		templates: []string{sound}, want: "warning value-ignored Chart/c podDisruptionBudget",
	},
	{
		name: "a priority class under another name is ignored", values: bothKeys + "podPriorityClassName: ''",
		templates: []string{job("a", selects+tolerates+"priorityClassName: {{ .Values.priorityClassName }}")},
		want:      "warning value-ignored Chart/c podPriorityClassName", says: "reads priorityClassName instead",
	},
	{
		name: "a priority class at the wrong depth is misplaced", values: bothKeys + "priorityClassName: ''",
		templates: []string{sound +
			when(".Values.priorityClassName", "  priorityClassName: {{ .Values.priorityClassName }}\n")},
		want: "error misplaced-field Job/a", says: "with priorityClassName set",
	},
	{
		name: "a global priority class misses a pod", values: bothKeys + "global: {priorityClassName: ''}",
		templates: []string{sound, job("b", ranked("global."))},
		want:      "warning value-misses-pod Job/a" + spec + ".priorityClassName", says: "global.priorityClassName",
	},
	{
		name: "so it does in a file of several pods", values: bothKeys + "global: {priorityClassName: ''}",
		templates: []string{sound + job("b", ranked("global."))},
		want:      "warning value-misses-pod Job/a" + spec + ".priorityClassName",
	},
	{
		name: "or where the template reads it only for a checksum", values: bothKeys + "global: {priorityClassName: ''}",
		templates: []string{
			job("a\n  annotations:\n    sum: {{ include (print $.Template.BasePath \"/1.yaml\") . | sha256sum }}", selects+tolerates),
			job("b", ranked("global.")),
		},
		want: "warning value-misses-pod Job/a" + spec + ".priorityClassName",
	},
	{
		name: "or tests it and prints another key", values: bothKeys + "global: {priorityClassName: ''}\na: {priorityClassName: ''}",
		templates: []string{
			job("a", selects+tolerates+when(".Values.global.priorityClassName", "priorityClassName: {{ .Values.a.priorityClassName }}\n")),
			job("b", ranked("global.")),
		},
		want: "warning value-misses-pod Job/a" + spec + ".priorityClassName",
	},
	{
		name: "a global priority class may reach every pod", values: bothKeys + "global: {priorityClassName: ''}",
		templates: []string{job("a", ranked("global.")), job("b", ranked("global."))},
	},
	{
		name: "a pod may have a fixed priority class", values: bothKeys + "global: {priorityClassName: ''}",
		templates: []string{job("a", selects+tolerates+"priorityClassName: low"), job("b", ranked("global."))},
	},
	{
		name:   "a hook cannot use the priority class that its chart makes",
		values: bothKeys + "global: {priorityClassName: ''}",
		templates: []string{
			job("a\n  annotations: {helm.sh/hook: pre-install}", selects+tolerates),
			job("b", ranked("global.")),
			"apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nmetadata: {name: high}\nvalue: 1\n",
		},
	},
	{
		name: "a top-level priority class misses a long-running pod", values: bothKeys + "priorityClassName: high",
		templates: []string{daemonSet(selects + tolerates), job("b", ranked(""))},
		want:      "warning value-misses-pod DaemonSet/d" + spec + ".priorityClassName",
	},
	{
		name: "a Job need not follow the top-level priority class", values: bothKeys + "priorityClassName: ''",
		templates: []string{sound, daemonSet(ranked(""))},
	},
	{
		name:      "nor need a pod that has a key of its own",
		values:    bothKeys + "priorityClassName: ''\nd: {priorityClassName: ''}",
		templates: []string{daemonSet(ranked("d.")), job("b", ranked(""))},
	},
	{
		name: "a priority class that names a component is not for all", values: bothKeys + "jobPriorityClassName: ''",
		templates: []string{daemonSet(selects + tolerates),
			job("b", selects+tolerates+"priorityClassName: {{ .Values.jobPriorityClassName }}")},
	},
	{
		name: "an option that is printed with all the values is not ignored", values: bothKeys +
			"priorityClassName: ''",
		templates: []string{sound,
			"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {all: {{ toJson .Values | quote }} }"},
	},
	{
		name: "a preset that nothing reads is ignored", values: bothKeys + "antiAffinity: soft",
		templates: []string{sound}, want: "warning value-ignored Chart/c antiAffinity",
	},
	{
		name: "a preset that repeats the user's rule is a duplicate", values: bothKeys +
			"affinity: {}\nantiAffinity: soft",
		templates: []string{job("a", selects+tolerates+"affinity:\n"+ownAffinity+softPreset)},
		want:      "error duplicate-key Job/a",
	},
	{
		name: "such a preset is a warning if it may be empty", values: bothKeys + "affinity: {}\nantiAffinity: soft",
		templates: []string{job("a", selects+tolerates+
			"{{- if or .Values.affinity .Values.antiAffinity }}\naffinity:\n{{- end }}\n"+ownAffinity+softPreset)},
		want: "warning duplicate-key Job/a", says: "unless antiAffinity is set empty",
	},
	{
		name: "a preset that is off is no rival of the user's rule", values: bothKeys +
			"affinity: {}\nantiAffinity: ''",
		templates: []string{job("a", selects+tolerates+"affinity:\n"+ownAffinity+softPreset)},
	},
	{
		name: "another choice of a preset is rendered", values: bothKeys + "antiAffinity: ''",
		templates: []string{job("a", selects+tolerates+strings.Replace(softPreset, "  pod", "pod", 1))},
		want:      "error misplaced-field Job/a", says: "with antiAffinity set",
	},
	{
		name: "tpl without the release breaks the chart", values: bothKeys,
		templates: []string{job("a", tolerates+
			"{{- with .Values.nodeSelector }}\nnodeSelector: {{ tpl (toJson .) . }}\n{{- end }}")},
		want: "error value-breaks-chart Job/a", says: "names the release",
	},
	{
		name: "a misspelt key is ignored", values: "nodeSelector: {}\ntolarations: []\noperations: []",
		templates: []string{sound}, want: "warning value-ignored Chart/c tolarations",
		says: "reads tolerations instead",
	},
	{
		name: "a key in an encoded Secret is not ignored", values: bothKeys + "runners: {image: app, tolerations: []}",
		templates: []string{job("a", selects+tolerates+"hostname: {{ .Values.runners.image }}") +
			"---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: {t: {{ toJson .Values.runners.tolerations | b64enc }} }"},
	},
	{
		name: "a key in an argument excuses no pod", values: "nodeSelector: {}\nrunnerTolerations: ''",
		templates: []string{strings.Replace(job("a", selects), "app}",
			"app, args: [{{ toJson .Values.runnerTolerations }}]}", 1)},
		want: "error " + noTolerance,
	},
	{
		name: "a checksum of another workload excuses no pod", values: bothKeys + "b: {enabled: false}",
		templates: []string{
			job("a", selects+"hostname: h{{ include (print $.Template.BasePath `/1.yaml`) . | sha256sum | trunc 8 }}"),
			when(".Values.b.enabled", job("b", selects+tolerates)),
		},
		want: "error " + noTolerance,
	},
	{
		name: "a switch that fail asks for is set", values: "nodeSelector: {}\nindex: false\nsearch: false",
		templates: []string{
			when("and .Values.index (not .Values.search)", "{{ fail `needs search` }}"),
			when(".Values.index", job("a", selects)),
		},
		want: "error " + noTolerance,
	},
	{
		name: "an entry gets the members that are read", values: "nodeSelector: {}\nbuckets: []",
		templates: []string{"{{ range .Values.buckets }}\n" +
			job("a", "nodeSelector: {{ toJson $.Values.nodeSelector }}\nhostname: {{ .quota.size | trunc 8 }}") +
			"{{ end }}"},
		want: "error " + noTolerance,
	},
	{
		name: "an entry of a map may hold its own keys", values: "jobs: {}",
		templates: []string{"{{ range .Values.jobs }}\n" +
			job("a", strings.ReplaceAll(selects+tolerates, ".Values", "")) + "{{ end }}"},
	},
	{
		name:   "a default key that most pods take misses the other",
		values: "defaultNodeSelector: {}\ntolerations: []\na: " + section,
		templates: []string{job("a", under("a")),
			job("b", tolerates+"nodeSelector: {{ toJson .Values.defaultNodeSelector }}") +
				job("c", tolerates+"nodeSelector: {{ toJson .Values.defaultNodeSelector }}")},
		want: "warning value-misses-pod Job/a" + spec + ".nodeSelector",
	},
	{
		name: "the top-level affinity is the main workload's", values: bothKeys + "affinity: {}\nb: " + section,
		templates: []string{attracts, job("b", under("b"))},
	},
	{
		name: "a key may break a resource with no mapping", values: bothKeys,
		templates: []string{queue("{{- with .Values.tolerations }}\ntolerations: {{ toYaml . | indent 4 }}\n{{- end }}")},
		want:      "error value-breaks-chart Chart/c tolerations",
	},
	{
		name: "a resource that takes only tolerations is named", values: bothKeys,
		templates: []string{sound, queue(tolerates)}, skips: 1, says: "probe of Queue/q",
	},
	{
		name: "the user's key at the wrong level is not read", values: "a: " + section,
		mine:      "nodeSelector: {pool: db}",
		templates: []string{job("a", under("a"))},
		want:      "error value-not-read Chart/c nodeSelector", says: "the chart reads a.nodeSelector",
	},
	{
		name: "the user's misspelt key is not read", values: bothKeys, mine: "toelrations: [{operator: Exists}]",
		templates: []string{sound}, want: "error value-not-read Chart/c toelrations", says: "reads tolerations",
	},
	{
		name: "the user's node affinity belongs under affinity", values: bothKeys + "affinity: {}",
		mine:      "nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: []}",
		templates: []string{attracts}, want: "error value-not-read Chart/c nodeAffinity", says: "affinity.nodeAffinity",
	},
	{
		name: "the user's priority class is not read", values: bothKeys, mine: "priorityClassName: high",
		templates: []string{sound}, want: "error value-not-read Chart/c priorityClassName",
	},
	{
		name: "an anchor is no mistake", values: "a: " + section,
		mine:      "x-nodeSelector: &s {pool: db}\na: {nodeSelector: *s}",
		templates: []string{job("a", under("a"))},
	},
	{
		name: "nor is one that is partly overridden", values: bothKeys, templates: []string{sound},
		mine: "x-common: {nodeSelector: &s {pool: a, disk: ssd}}\nnodeSelector: {<<: *s, pool: b}",
	},
	{
		name: "a budget that is off need not be read", values: bothKeys, templates: []string{sound},
		mine: "podDisruptionBudget: {create: false}",
	},
	{
		name: "a component that is off may have any key", values: bothKeys + "b: {enabled: false}",
		mine: "b: {nodeselector: {pool: db}}", templates: []string{sound},
	},
	{
		name: "a default for another pool survives", values: poolDefault, mine: "nodeSelector: {team: db}",
		templates: []string{sound}, want: "warning default-survives-override Chart/c nodeSelector",
		says: "labelled pool",
	},
	{
		name: "a default that is null does not survive", values: poolDefault,
		mine:      "nodeSelector: {team: db, pool: null}",
		templates: []string{sound},
	},
	{
		name: "an architecture only narrows the default", values: poolDefault,
		mine:      "nodeSelector: {kubernetes.io/arch: arm64}",
		templates: []string{sound},
	},
	{
		name: "an empty map clears no affinity", values: antiDefault, mine: "affinity: {podAntiAffinity: {}}",
		templates: []string{attracts}, want: "warning default-survives-override Chart/c affinity.podAntiAffinity",
	},
}

func TestProbesBeyondThePlainKeys(t *testing.T) {
	for _, test := range deeper {
		t.Run(test.name, func(t *testing.T) {
			found := probeChart(t, test.values, test.mine, test.templates...)
			findings := aboveInfo(found)
			assert.Len(t, found.Skipped, test.skips)
			assert.Contains(t, fmt.Sprint(findings, found.Skipped), test.says)
			if test.want == "" {
				assert.Empty(t, summaries(findings))
				return
			}
			require.Len(t, findings, 1)
			assert.Contains(t, summaries(findings)[0], test.want)
			if test.mine != "" {
				assert.Equal(t, "mine.yaml:1", fmt.Sprintf("%s:%d", filepath.Base(findings[0].File), findings[0].Line))
			}
		})
	}
}

func TestBudgetThatSelectsNoPodOnceOnIsHandedToTheRules(t *testing.T) {
	off := when(".Values.pdb", budget("maxUnavailable: 1"))
	assert.Empty(t, probeChart(t, bothKeys+"pdb: false", "", sound, off).Budgets)

	off = strings.Replace(off, "selector: {}", "selector: {matchLabels: {app: none}}", 1)
	budgets := probeChart(t, bothKeys+"pdb: false", "", sound, off).Budgets
	require.Len(t, budgets, 1)
	assert.Equal(t, map[string]any{"pdb": true}, budgets[0].Values)
	assert.Len(t, budgets[0].Release, 1)
}

func TestAFieldThatTheProbeChoseIsNotTooNew(t *testing.T) {
	for template, want := range map[string]int{
		when(".Values.pdb", budget("{{- toYaml .Values.pdb | nindent 2 }}")):       0,
		when(".Values.enabled", budget("unhealthyPodEvictionPolicy: AlwaysAllow")): 1,
	} {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, fstest.MapFS{
			"Chart.yaml":         {Data: []byte("apiVersion: v2\nname: c\nversion: 1.0.0\n")},
			"values.yaml":        {Data: []byte(bothKeys + "pdb: {}\nenabled: false")},
			"templates/job.yaml": {Data: []byte(sound)},
			"templates/pdb.yaml": {Data: []byte(template)},
		}))
		chart, err := source.Source{Kind: source.HelmChart, Path: dir, Options: helm.Options{KubeVersion: "1.26.0"}}.Open(t.Context())
		require.NoError(t, err)
		found, err := probe.Run(t.Context(), chart, nil, nil)
		require.NoError(t, err)
		assert.Equal(t, want, strings.Count(strings.Join(summaries(found.Findings), " "), "field-too-new"), template)
	}
}

func TestPinLeavesADaemonSetOnEveryNodeAndSetsTheKeysOfAResource(t *testing.T) {
	agent := daemonSet(selects + tolerates)
	worker := job("a", tolerates+"nodeSelector: {{ .Values.a.nodeSelector | default .Values.nodeSelector | toJson }}")
	pool := probe.Pool{
		Labels:      map[string]string{"pool": "db"},
		Tolerations: []corev1.Toleration{{Key: "db", Operator: corev1.TolerationOpExists}},
	}
	found := probeChart(t, bothKeys+"a: {nodeSelector: {}}\nq: "+section, "", worker, agent, queue(under("q")))
	pinning, err := found.Pin(t.Context(), pool, true)
	require.NoError(t, err)
	var want map[string]any
	require.NoError(t, yaml.Unmarshal([]byte("{tolerations: &t [{key: db, operator: Exists}], "+
		"a: {nodeSelector: {pool: db}}, q: {nodeSelector: {pool: db}, tolerations: *t}}"), &want))
	assert.Equal(t, want, pinning.Values)
	assert.Equal(t, []probe.PinnedPod{{Workload: "Job/a"}, {Workload: "DaemonSet/d", Everywhere: true}}, pinning.Pods)
	assert.Equal(t, []probe.PinnedPod{{Workload: "Queue/q"}}, pinning.Unmapped)

	pinning, err = probeChart(t, bothKeys, "", sound, agent).Pin(t.Context(), pool, true)
	require.NoError(t, err)
	assert.Equal(t, probe.PinnedPod{Workload: "DaemonSet/d", Confined: true}, pinning.Pods[1])
}
