package manifest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/model/mapping"
)

// resourceOf writes a resource of a shipped kind, named db.
func resourceOf(kind, spec string) string {
	for _, m := range mapping.Builtin() {
		if m.Kind == kind {
			return "apiVersion: " + m.APIVersion + "\nkind: " + kind + "\nmetadata: {name: db}\nspec: " + spec
		}
	}
	return "apiVersion: example.com/v1\nkind: " + kind + "\nmetadata: {name: db}\nspec: " + spec
}

func TestMappedResourcesAreJudgedAtTheirOwnPaths(t *testing.T) {
	const badToleration = "tolerations: [{key: a, effect: Never}]"
	for name, c := range map[string]struct{ kind, spec, want string }{
		"etcd's fields, right":    {"EtcdCluster", "{size: 3, podTemplate: {spec: {nodeSelector: {a: b}}}}", ""},
		"etcd without a template": {"EtcdCluster", "{size: 3}", ""},
		"a bad toleration": {
			"EtcdCluster", "{podTemplate: {spec: {" + badToleration + "}}}", "invalid-field spec.podTemplate.spec.tolerations[0].effect",
		},
		"a level left out":          {"EtcdCluster", "{podTemplate: {nodeSelector: {a: b}}}", "misplaced-field spec.podTemplate.nodeSelector"},
		"a typo":                    {"EtcdCluster", "{podTemplate: {spec: {toleration: []}}}", "misplaced-field spec.podTemplate.spec.toleration"},
		"a size in quotes":          {"EtcdCluster", "{size: '3'}", "invalid-field spec.size"},
		"a boolean label":           {"Prometheus", "{nodeSelector: {ssd: true}}", "invalid-field spec.nodeSelector.ssd"},
		"a field twice":             {"Alertmanager", "{affinity: {}, affinity: {}}", "duplicate-key spec.affinity"},
		"nodeAffinity on its own":   {"Alertmanager", "{nodeAffinity: {}}", "misplaced-field spec.nodeAffinity"},
		"the operator's other keys": {"Prometheus", "{ruleSelector: {}, containers: [{name: prometheus}], replicas: 2}", ""},
		"Prometheus's own spread key": {
			"Prometheus", "{" + spread + ": [{maxSkew: 1, topologyKey: z, whenUnsatisfiable: DoNotSchedule, additionalLabelSelectors: OnResource}]}", "",
		},
		"a Rollout's container": {
			"Rollout", "{template: {spec: {containers: [{name: a, nodeSelector: {}}]}}}", "misplaced-field spec.template.spec.containers[0].nodeSelector",
		},
		"a Rollout's own antiAffinity": {"Rollout", "{strategy: {canary: {antiAffinity: {" + required + ": {}}}}, template: {spec: {}}}", ""},
		"CloudNativePG's own shape": {
			"Cluster", "{affinity: {enablePodAntiAffinity: true, topologyKey: zone, podAntiAffinityType: required, nodeSelector: {a: b}}}", "",
		},
		"a type that its webhook refuses": {
			"Cluster", "{affinity: {enablePodAntiAffinity: false, podAntiAffinityType: Required}}",
			"invalid-field spec.affinity.podAntiAffinityType",
		},
		"a pod's shape in CloudNativePG": {"Cluster", "{affinity: {podAntiAffinity: {}}}", "misplaced-field spec.affinity.podAntiAffinity"},
		"a selector beside its affinity": {"Cluster", "{nodeSelector: {a: b}}", "misplaced-field spec.nodeSelector"},
		"a bad toleration in it":         {"Cluster", "{affinity: {" + badToleration + "}}", "invalid-field spec.affinity.tolerations[0].effect"},
		"a bad term in its anti-affinity": {
			"Cluster", "{affinity: {additionalPodAntiAffinity: {" + required + ": [{}]}}}",
			"invalid-field spec.affinity.additionalPodAntiAffinity." + required + "[0].topologyKey",
		},
		"a collector's bad toleration": {"OpenTelemetryCollector", "{" + badToleration + "}", "invalid-field spec.tolerations[0].effect"},
	} {
		t.Run(name, func(t *testing.T) {
			o, findings := decodeOne(t, resourceOf(c.kind, c.spec))
			assert.True(t, o.IsWorkload())
			assert.Equal(t, c.want, strings.Join(brief(findings, ""), "; "))
			assert.Empty(t, o.unchecked)
			if standIn, _ := o.StandIn(); c.want == "" {
				assert.Empty(t, validate(standIn))
			}
		})
	}
}

func TestStandInHasTheResourcesFieldsLabelsAndCount(t *testing.T) {
	o, _ := decodeOne(t, resourceOf("EtcdCluster", "{size: 3, podTemplate: {metadata: {labels: {tier: data}}, spec: {nodeSelector: {pool: db}}}}"))
	template, specPath, _ := o.Template()
	assert.Equal(t, "spec.podTemplate.spec", specPath)
	assert.Equal(t, map[string]string{"app": "db", "controller": "db", "tier": "data"}, template.Labels)
	standIn, ok := o.StandIn()
	require.True(t, ok)
	set := standIn.(*appsv1.StatefulSet)
	assert.Equal(t, "default/etcdcluster-db", set.Namespace+"/"+set.Name)
	assert.EqualValues(t, 3, *set.Spec.Replicas)
	assert.Equal(t, map[string]string{"pool": "db"}, set.Spec.Template.Spec.NodeSelector)
}

func TestOperatorsOwnTermsReachTheStandIn(t *testing.T) {
	spec := func(kind, text string) corev1.PodSpec {
		o, _ := decodeOne(t, resourceOf(kind, text))
		template, _, _ := o.Template()
		return template.Spec
	}
	apart := spec("Cluster", "{affinity: {podAntiAffinityType: required, topologyKey: zone}}").Affinity.PodAntiAffinity
	require.Len(t, apart.RequiredDuringSchedulingIgnoredDuringExecution, 1)
	term := apart.RequiredDuringSchedulingIgnoredDuringExecution[0]
	assert.Equal(t, "zone", term.TopologyKey)
	assert.Equal(t, map[string]string{"cnpg.io/cluster": "db", "cnpg.io/podRole": "instance"}, term.LabelSelector.MatchLabels)
	assert.Len(t, spec("Cluster", "{}").Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution, 1)
	assert.Nil(t, spec("Cluster", "{affinity: {enablePodAntiAffinity: false}}").Affinity)

	prometheus := spec("Prometheus", "{resources: {requests: {cpu: 2}}, "+spread+": [{additionalLabelSelectors: OnShard}]}")
	assert.Equal(t, "db", prometheus.TopologySpreadConstraints[0].LabelSelector.MatchLabels["prometheus"])
	assert.Equal(t, "2", prometheus.Containers[0].Resources.Requests.Cpu().String())
}

// Version 1 files were written when any other value meant preferred.
func TestAMappingThatListsNoTypesTakesAny(t *testing.T) {
	own := []mapping.Mapping{{
		APIVersion: "example.com/v1", Kind: "Queue", PodSpec: "spec.pod",
		AntiAffinity: &mapping.AntiAffinity{Type: "spec.apart"},
	}}
	objects, findings := decodeText(t, resourceOf("Queue", "{apart: soft}"), Options{Mappings: own})
	assert.Empty(t, findings)
	template, _, _ := objects[0].Template()
	assert.Len(t, template.Spec.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution, 1)
}

func TestModeChoosesTheStandIn(t *testing.T) {
	for text, want := range map[string]any{
		resourceOf("OpenTelemetryCollector", "{}"):                  &appsv1.Deployment{},
		resourceOf("OpenTelemetryCollector", "{mode: daemonset}"):   &appsv1.DaemonSet{},
		resourceOf("OpenTelemetryCollector", "{mode: statefulset}"): &appsv1.StatefulSet{},
		resourceOf("OpenTelemetryCollector", "{mode: sidecar}"):     nil,
		resourceOf("Rollout", "{workloadRef: {name: web}}"):         nil,
	} {
		o, _ := decodeOne(t, text)
		standIn, _ := o.StandIn()
		assert.IsType(t, want, standIn, text)
		assert.Equal(t, want != nil, o.IsWorkload(), text)
	}
}

func TestStandInsOfLongNamesAreValidAndDistinct(t *testing.T) {
	names := map[string]bool{}
	for _, name := range []string{strings.Repeat("a", 80) + "1", strings.Repeat("a", 80) + "2", "a.b", "a-b"} {
		o, _ := decodeOne(t, strings.Replace(resourceOf("Prometheus", "{}"), "db", name, 1))
		standIn, _ := o.StandIn()
		assert.Empty(t, validate(standIn))
		names[standIn.(*appsv1.StatefulSet).Name] = true
	}
	assert.Len(t, names, 4)
}

func TestSchedulingFieldsThatNoMappingReachesAreSkipped(t *testing.T) {
	queue := resourceOf("Queue", "{workers: {nodeSelector: {a: true}, colour: red}}")
	for text, want := range map[string]string{
		queue: "such as {apiVersion: example.com/v1, kind: Queue, podSpec: spec.workers}",
		resourceOf("Queue", "{sets: [{tolerations: [{}]}]}"):                           "cannot lead into a list",
		resourceOf("OpenTelemetryCollector", "{targetAllocator: {tolerations: [{}]}}"): "does not cover spec.targetAllocator.tolerations",
		resourceOf("Queue", "{nodeSelector: {}, size: 1}"):                             "",
	} {
		o, findings := decodeOne(t, text)
		assert.Empty(t, findings)
		skip, skipped := o.Skip()
		assert.Equal(t, want != "", skipped, text)
		assert.Contains(t, skip.Reason, want)
	}

	own := []mapping.Mapping{{APIVersion: "example.com/v2", Kind: "Queue", PodSpec: "spec.workers"}}
	objects, findings := decodeText(t, queue, Options{Mappings: own})
	assert.Equal(t, []string{"invalid-field spec.workers.nodeSelector.a"}, brief(findings, ""))
	assert.Equal(t, "spec.workers.affinity.nodeAffinity", objects[0].FieldPath("affinity.nodeAffinity"))
	assert.Empty(t, objects[0].unchecked)
}
