package manifest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
)

const (
	required = "requiredDuringSchedulingIgnoredDuringExecution"
	spread   = "topologySpreadConstraints"
)

// podSpecCases are lines that follow the container. In want, a finding is its rule and its path in the pod spec.
var podSpecCases = map[string]struct{ lines, want, says string }{
	"every field, right": {lines: `
nodeSelector: {kubernetes.io/os: linux, ssd: "true", priority: high, nodeName: a}
tolerations: [{key: a, operator: Exists}]
priorityClassName: high
affinity: {podAntiAffinity: {` + required + `: [{topologyKey: zone, labelSelector: {matchLabels: {app: web}}}]}}
` + spread + `: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]`},
	"empty and null fields":                {lines: "nodeSelector:\ntolerations: []\naffinity: {}\npriorityClassName: ''"},
	"a privileged container":               {lines: "    securityContext: {privileged: true}"},
	"an unknown field outside scheduling":  {lines: "    colour: red\nhostnetwork: true"},
	"a container's field after a selector": {lines: "nodeSelector: {a: b}\nimagePullPolicy: Always"},
	"a misspelt field after a selector":    {lines: "nodeSelector: {a: b}\nserviceAcountName: a"},
	"a repeated key outside scheduling":    {lines: "hostname: a\nhostname: b"},
	"an override of a merge":               {lines: "nodeSelector:\n  <<: {pool: a, disk: ssd}\n  pool: b"},
	"label helpers that overlap, and agree": {
		lines: spread + ": [{maxSkew: 1, topologyKey: z, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {a: b, a: b}}}]",
	},

	"a field twice":          {"tolerations: []\nhostname: a\ntolerations: []", "duplicate-key tolerations", "is dropped"},
	"a selector's key twice": {"nodeSelector: {a/b.c: x, 'a/b.c': z}", "duplicate-key nodeSelector.a/b.c", ""},
	"a toleration's key twice, as when a dash is lost": {
		"tolerations:\n  - key: a\n    key: b", "duplicate-key tolerations[0].key", "",
	},

	"a selector in a container":      {"    nodeSelector: {a: b}", "misplaced-field containers[0].nodeSelector", "spec.nodeSelector."},
	"tolerations in resource limits": {"    resources: {limits: {tolerations: [{key: a}]}}", "misplaced-field containers[0].resources.limits.tolerations", ""},
	"affinity in securityContext":    {"securityContext: {affinity: {}}", "misplaced-field securityContext.affinity", ""},
	"a toleration among the volumes": {"volumes: [{name: v}, {key: a, effect: NoSchedule}]", "misplaced-field volumes[1].effect", "spec.tolerations"},
	"a selector in a second spec":    {"spec: {nodeSelector: {a: b}}", "misplaced-field spec.nodeSelector", ""},
	"tolerations in the selector":    {"nodeSelector: {a: b, tolerations: [{key: a}]}", "misplaced-field nodeSelector.tolerations", ""},
	"a class in the selector":        {"nodeSelector: {priorityClassName: high}", "misplaced-field nodeSelector.priorityClassName", ""},
	"a selector in itself":           {"nodeSelector: {nodeSelector: {a: b}}", "misplaced-field nodeSelector.nodeSelector", ""},
	"nodeAffinity beside affinity":   {"affinity:\nnodeAffinity: {}", "misplaced-field nodeAffinity", "spec.affinity.nodeAffinity."},
	"affinity in affinity":           {"affinity: {affinity: {nodeAffinity: {}}}", "misplaced-field affinity.affinity", "nested in itself"},
	"spread in affinity":             {"affinity: {" + spread + ": []}", "misplaced-field affinity." + spread, "spec." + spread},
	"a level left out":               {"affinity: {" + required + ": []}", "misplaced-field affinity." + required, "nodeAffinity." + required},
	"a preferred term without podAffinityTerm": {
		"affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, topologyKey: z}]}}",
		"misplaced-field affinity.podAffinity.preferredDuringSchedulingIgnoredDuringExecution[0].topologyKey", "podAffinityTerm.topologyKey",
	},
	"a label without matchLabels": {
		"affinity: {podAffinity: {" + required + ": [{topologyKey: z, labelSelector: {app: web}}]}}",
		"misplaced-field affinity.podAffinity." + required + "[0].labelSelector.app", "under matchLabels",
	},
	"a weight on a required term": {
		"affinity: {podAffinity: {" + required + ": [{topologyKey: z, weight: 1}]}}",
		"misplaced-field affinity.podAffinity." + required + "[0].weight", "Only a preferred term",
	},
	"terms without nodeSelectorTerms": {
		"affinity: {nodeAffinity: {" + required + ": [{}]}}", "invalid-field affinity.nodeAffinity." + required, "under nodeSelectorTerms",
	},
	"the wrong case": {"nodeselector: {a: b}", "misplaced-field nodeselector", `did you mean "nodeSelector"`},
	"a singular":     {"toleration: []", "misplaced-field toleration", `did you mean "tolerations"`},
	"snake case":     {"priority_class_name: a", "misplaced-field priority_class_name", "priorityClassName"},
	"a short name":   {"priorityClass: a", "misplaced-field priorityClass", "priorityClassName"},
	"a typo in a term": {
		spread + ": [{maxSkew: 1, topologykey: z, whenUnsatisfiable: DoNotSchedule}]", "misplaced-field " + spread + "[0].topologykey", "",
	},
	"a typo in affinity":   {"affinity: {podAntiaffinity: {}}", "misplaced-field affinity.podAntiaffinity", `"podAntiAffinity"`},
	"a spilt label":        {"nodeSelector:\npool: db", "misplaced-field pool", "entry of nodeSelector"},
	"a spilt second label": {"nodeSelector:\n  a: b\ndisk: ssd", "misplaced-field disk", ""},
	"a spilt dotted label": {"kubernetes.io/os: linux", "misplaced-field kubernetes.io/os", ""},
	"a spilt toleration":   {"tolerations:\nkey: a", "misplaced-field key", "entry of tolerations"},

	"yes as a label":        {"nodeSelector: {ssd: yes}", "invalid-field nodeSelector.ssd", "the boolean true, but must be a string"},
	"a number as a value":   {"tolerations: [{key: a}, {key: b, value: 1}]", "invalid-field tolerations[1].value", "quotes"},
	"a mapping for a list":  {"tolerations: {key: a}", "invalid-field tolerations", "must be a list"},
	"a list for a mapping":  {"nodeSelector: [{a: b}]", "invalid-field nodeSelector", "must be a mapping"},
	"a map that Go printed": {"affinity: map[a:b]", "invalid-field affinity", "toYaml"},
	"a quoted number": {
		spread + ": [{maxSkew: '1', topologyKey: z, whenUnsatisfiable: DoNotSchedule}]", "invalid-field " + spread + "[0].maxSkew", "without quotes",
	},
	"Exists with a value":     {"tolerations: [{key: a, operator: Exists, value: b}]", "invalid-field tolerations[0].value", "must be empty"},
	"an effect in lower case": {"tolerations: [{key: a, effect: noschedule}]", "invalid-field tolerations[0].effect", `"NoSchedule"`},
	"a label with a space":    {"nodeSelector: {a: b, pool: big disks}", "invalid-field nodeSelector.pool", "big disks"},
	"a class in upper case":   {"priorityClassName: High", "invalid-field priorityClassName", ""},
	"a skew of zero":          {spread + ": [{maxSkew: 0, topologyKey: z, whenUnsatisfiable: DoNotSchedule}]", "invalid-field " + spread + "[0].maxSkew", ""},
	"node affinity of no term": {
		"affinity: {nodeAffinity: {" + required + ": {nodeSelectorTerms: []}}}", "invalid-field affinity.nodeAffinity." + required + ".nodeSelectorTerms", "",
	},
	"a wrong type elsewhere": {"    env: [{name: A, value: 1}]", "invalid-field containers[0].env[0].value", "does not decode"},
}

func TestDecodingRulesOnEveryWorkloadKind(t *testing.T) {
	for kindName, kind := range checkedKinds {
		if kind.podSpec == "" {
			continue
		}
		for name, c := range podSpecCases {
			t.Run(kindName+" with "+name, func(t *testing.T) {
				o, findings := decodeOne(t, workload(kindName, c.lines))
				require.NotNil(t, o.Typed)
				if c.want == "" {
					assert.Empty(t, findings)
					assert.False(t, o.Invalid, o.Refusal)
					return
				}
				require.Equal(t, []string{c.want}, brief(findings, kind.podSpec+"."))
				assert.Contains(t, findings[0].Message+" "+findings[0].Fix, c.says)
				assert.NotEmpty(t, findings[0].Fix)
				assert.True(t, o.Invalid || findings[0].Rule != InvalidField)
			})
		}
	}
}

func TestFaultsAboveThePodSpec(t *testing.T) {
	for name, c := range map[string]struct{ old, replacement, want string }{
		"a selector on the workload's spec": {"  template:", "  nodeSelector: {a: b}\n  template:", "misplaced-field spec.nodeSelector"},
		"tolerations on the template":       {"    spec:", "    tolerations: []\n    spec:", "misplaced-field spec.template.tolerations"},
		"affinity in the template's metadata": {
			"    spec:", "      affinity: {}\n    spec:", "misplaced-field spec.template.metadata.affinity",
		},
		"a selector among the labels": {
			"labels: {app: web}", "labels: {app: web, nodeSelector: {a: b}}", "misplaced-field spec.template.metadata.labels.nodeSelector",
		},
		"a selector at the top":            {"metadata:", "nodeSelector: {a: b}\nmetadata:", "misplaced-field nodeSelector"},
		"a second spec that hides a field": {"    spec:", "    spec: {nodeName: a}\n    spec:", "duplicate-key spec.template.spec"},
		"a selector that misses the pod":   {"labels: {app: web}", "labels: {app: other}", "invalid-field spec.template.metadata.labels"},
		"no selector":                      {"  selector: {matchLabels: {app: web}}\n", "", "invalid-field spec.selector"},
		"a removed apiVersion":             {"apps/v1", "extensions/v1beta1", "invalid-field apiVersion"},
		"another kind's apiVersion":        {"apps/v1", "v1", "invalid-field apiVersion"},
		"a malformed apiVersion":           {"apps/v1", "apps/v1/x", "invalid-field apiVersion"},
		"no apiVersion":                    {"apiVersion: apps/v1\n", "", "invalid-field apiVersion"},
		"replicas as text":                 {"  template:", "  replicas: three\n  template:", "invalid-field spec.replicas"},
	} {
		t.Run(name, func(t *testing.T) {
			o, findings := decodeOne(t, strings.Replace(workload("Deployment", ""), c.old, c.replacement, 1))
			assert.Equal(t, []string{c.want}, brief(findings, ""))
			assert.True(t, o.IsWorkload())
			assert.IsType(t, &appsv1.Deployment{}, o.Typed)
		})
	}
}

func TestAnchorsOutsideThePodAreNotMisplaced(t *testing.T) {
	for name, c := range map[string]struct {
		top, lines string
		want       []string
	}{
		"merged from an extension key":   {"x-defaults: &d {nodeSelector: {a: b}}", "<<: *d", nil},
		"an extension key like a field":  {"x-tolerations: &t [{key: a, effect: NoSchedule}]", "tolerations: *t", nil},
		"merged from any other key":      {"defaults: &d {nodeSelector: {a: b}}", "<<: *d", nil},
		"under another key and not used": {"defaults: &d {nodeSelector: {a: b}}", "", []string{"misplaced-field defaults.nodeSelector"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, findings := decodeOne(t, c.top+"\n"+workload("Deployment", c.lines))
			assert.Equal(t, c.want, brief(findings, ""))
		})
	}
}

func TestBudgets(t *testing.T) {
	for spec, want := range map[string][]string{
		"spec: {minAvailable: 50%, selector: {}}":              nil,
		"spec: {minAvailable: 1, maxUnavailable: 1}":           {"invalid-field spec"},
		"spec: {minAvailable: '1'}":                            {"invalid-field spec.minAvailable"},
		"spec: {maxUnavailable: 0.5}":                          {"invalid-field spec.maxUnavailable"},
		"spec: {minAvailable: 1, minAvailable: 2}":             {"duplicate-key spec.minAvailable"},
		"spec: {minAvaliable: 1}":                              {"misplaced-field spec.minAvaliable"},
		"spec: {minAvailable: 1, selector: {app: web}}":        {"misplaced-field spec.selector.app"},
		"spec: {selector: {matchLabels: {}, minAvailable: 1}}": {"misplaced-field spec.selector.minAvailable"},
		"maxUnavailable: 1":                                    {"misplaced-field maxUnavailable"},
	} {
		o, findings := decodeOne(t, "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: b}\n"+spec)
		assert.Equal(t, want, brief(findings, ""), spec)
		assert.False(t, o.IsWorkload())
	}
}

func TestOlderClusterServesOlderVersions(t *testing.T) {
	text := strings.Replace(workload("CronJob", "nodeSelector: {a: b}"), "batch/v1", "batch/v1beta1", 1)
	objects, findings := decodeText(t, text, Options{KubeVersion: "1.24.0"})
	assert.Empty(t, findings)
	assert.Equal(t, "b", objects[0].Typed.(*batchv1.CronJob).Spec.JobTemplate.Spec.Template.Spec.NodeSelector["a"])
	_, findings = decodeText(t, text, Options{KubeVersion: "1.25.0"})
	assert.Equal(t, []string{"invalid-field apiVersion"}, brief(findings, ""))
}

func TestRefusalOutsideSchedulingIsASkip(t *testing.T) {
	o, findings := decodeOne(t, strings.Replace(workload("Deployment", ""), "image: app", "image: ''", 1))
	assert.Empty(t, findings)
	assert.True(t, o.Invalid)
	skip, skipped := o.Skip()
	require.True(t, skipped)
	assert.Contains(t, skip.Reason, "spec.template.spec.containers[0].image: Required value")
}

func TestWrongTypesLeaveTheRestUsable(t *testing.T) {
	o, findings := decodeOne(t, workload("Pod", "nodeSelector: {ssd: true, pool: db}\ntolerations: none\nnodeName: a"))
	assert.Equal(t, []string{"invalid-field spec.nodeSelector.ssd", "invalid-field spec.tolerations"}, brief(findings, ""))
	spec := o.Defaulted()["spec"].(map[string]any)
	assert.Equal(t, map[string]any{"ssd": "true", "pool": "db"}, spec["nodeSelector"])
	assert.Equal(t, "a", spec["nodeName"])
	assert.Equal(t, "default-scheduler", spec["schedulerName"])
	assert.True(t, o.Misread("spec.tolerations"))
	assert.False(t, o.Misread("spec.nodeSelector"))
}

func TestAnExcerptLeavesOutTheEnvironment(t *testing.T) {
	o, _ := decodeOne(t, `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": {"nodeName": "a",
"containers": [{"name": "c", "image": "app", "env": [{"name": "PASSWORD", "value": "secret"}], "ports": [{"containerPort": 1}]}]}}`)
	assert.Empty(t, o.Finding("r", result.Error, "spec.containers[0].ports[0]", "", "").Excerpt)
	assert.Len(t, o.Finding("r", result.Error, "spec.nodeName", "", "").Excerpt, 1)
}

func TestFindingHasItsLineAndExcerpt(t *testing.T) {
	text := "# first\n---\n" + workload("Pod", "nodeSelector: {a: b}\nnodeSelector:\n  pool: db")
	want := result.Finding{
		Rule: DuplicateKey, Severity: result.Error, Object: "Pod/web", Namespace: "default", Path: "spec.nodeSelector",
		File: "in.yaml", Line: 12, Message: "nodeSelector is written twice, and the one on line 11 is dropped",
		Fix:     "Write nodeSelector once, with all that it should hold.",
		Excerpt: []result.SourceLine{{Number: 12, Text: "  nodeSelector:"}, {Number: 13, Text: "    pool: db"}},
	}
	_, findings := decodeOne(t, text)
	assert.Equal(t, []result.Finding{want}, findings)

	_, findings, err := Decode([]yamldoc.Document{{File: "in.yaml", YAML: yamldoc.Split("", []byte(text))[0].YAML}}, Options{})
	require.NoError(t, err)
	want.Line, want.Excerpt[0].Number, want.Excerpt[1].Number = 0, 0, 0
	want.Message = "nodeSelector is written twice, and the first is dropped"
	assert.Equal(t, []result.Finding{want}, findings, "rendered output has no lines")
}
