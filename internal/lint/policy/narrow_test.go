package policy

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/podfit/podfit/internal/model/rule"
)

var (
	podValue    = rapid.SampledFrom([]string{"x", "y"})
	podLabels   = rapid.MapOfN(rapid.SampledFrom([]string{"a", "b"}), podValue, 1, 2)
	podSelector = selectors(rapid.SampledFrom([]string{
		"a", "a", "a", "b", "job-name", "rollouts-pod-template-hash", zone,
	}), podValue)
	nodeKey     = rapid.SampledFrom([]string{"a", "b", corev1.LabelOSStable, zone})
	objectName  = rapid.SampledFrom([]string{"p", "q", "r", "s"})
	namespace   = rapid.SampledFrom([]string{"default", "default", "default", "other"})
	topologyKey = rapid.SampledFrom([]string{corev1.LabelHostname, corev1.LabelHostname + "s", corev1.LabelFailureDomainBetaZone, "a"})
)

const (
	device = "example.com/gpu"
	zone   = corev1.LabelTopologyZone
)

var affinityTerm = rapid.Custom(func(t *rapid.T) corev1.PodAffinityTerm {
	term := corev1.PodAffinityTerm{LabelSelector: podSelector.Draw(t, "selector"), TopologyKey: topologyKey.Draw(t, "key")}
	if sometimes(t) {
		term.Namespaces = []string{namespace.Draw(t, "namespace")}
	}
	if sometimes(t) {
		term.NamespaceSelector = selectors(labelKey, podValue).Draw(t, "namespaceSelector")
	}
	if sometimes(t) {
		term.MatchLabelKeys = []string{rapid.SampledFrom([]string{"b", "pod-template-hash"}).Draw(t, "matchLabelKey")}
	}
	return term
})

var podSpec = rapid.Custom(func(t *rapid.T) corev1.PodSpec {
	spec := corev1.PodSpec{
		NodeSelector: rapid.MapOfN(nodeKey, podValue, 0, 2).Draw(t, "nodeSelector"),
		Tolerations:  rapid.SliceOfN(toleration, 0, 1).Draw(t, "tolerations"),
	}
	var affinity corev1.Affinity
	if sometimes(t) {
		affinity.NodeAffinity, spec.Affinity = nodeAffinity.Draw(t, "nodeAffinity"), &affinity
	}
	if sometimes(t) {
		terms := rapid.SliceOfN(affinityTerm, 1, 2).Draw(t, "affinity")
		affinity.PodAffinity, spec.Affinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}, &affinity
	}
	if rapid.Bool().Draw(t, "has anti-affinity") {
		affinity.PodAntiAffinity, spec.Affinity = &corev1.PodAntiAffinity{}, &affinity
		term := affinityTerm.Draw(t, "anti-affinity")
		if affinity.PodAffinity != nil && rapid.Bool().Draw(t, "repeats the affinity") {
			term = affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
		}
		if sometimes(t) {
			affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution = []corev1.WeightedPodAffinityTerm{{Weight: 1, PodAffinityTerm: term}}
		} else {
			affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution = []corev1.PodAffinityTerm{term}
		}
	}
	if sometimes(t) {
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule,
			TopologyKey: topologyKey.Draw(t, "key"), LabelSelector: podSelector.Draw(t, "selector"),
		}}
	}
	if sometimes(t) {
		spec.Containers = []corev1.Container{{Name: "main", Image: "app", Resources: corev1.ResourceRequirements{
			Limits: corev1.ResourceList{device: apiresource.MustParse("1")},
		}}}
	}
	if rapid.Bool().Draw(t, "has a common toleration") {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: device, Operator: corev1.TolerationOpExists})
	}
	if sometimes(t) {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: "node-role.kubernetes.io/master"})
	}
	if rapid.IntRange(0, 15).Draw(t, "rare fields") == 15 {
		spec.NodeName, spec.PriorityClassName = "n1", "high"
	}
	if sometimes(t) {
		spec.Containers = append(spec.Containers, corev1.Container{
			Name: "proxy", Image: "app", Ports: []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}},
		})
	}
	if rapid.Bool().Draw(t, "mounts a claim") {
		spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: podValue.Draw(t, "claim")},
		}}}
	}
	if sometimes(t) {
		key := rapid.SampledFrom([]string{corev1.LabelHostname, zone}).Draw(t, "confining key")
		spec.NodeSelector[key] = podValue.Draw(t, "domain")
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, MinDomains: new(int32(2)), WhenUnsatisfiable: corev1.DoNotSchedule,
			TopologyKey: key, LabelSelector: podSelector.Draw(t, "selector"),
		}}
	}
	return spec
})

var releaseObject = rapid.Custom(func(t *rapid.T) object {
	kind, name := rapid.SampledFrom(releaseKinds).Draw(t, "kind"), objectName.Draw(t, "name")
	var o object
	switch kind {
	case "PodDisruptionBudget":
		o = resource(kind, name, object{"selector": podSelector.Draw(t, "selector"), "minAvailable": amount.Draw(t, "minAvailable")})
	case "Service":
		o = resource(kind, name, object{"selector": podLabels.Draw(t, "selector"), "ports": []object{{"port": 80}}})
	case "HorizontalPodAutoscaler":
		target := object{"kind": "Deployment", "name": objectName.Draw(t, "target")}
		o = resource(kind, name, object{"scaleTargetRef": target, "minReplicas": rapid.IntRange(1, 5).Draw(t, "least"), "maxReplicas": 9})
	case "ScaledObject":
		target := object{"name": objectName.Draw(t, "target")}
		least := rapid.IntRange(0, 5).Draw(t, "least")
		o = resource(kind, name, object{"scaleTargetRef": target, "minReplicaCount": least})
	case "workloadRef":
		o = resource("Rollout", name, object{"workloadRef": object{"kind": "Deployment", "name": objectName.Draw(t, "target")}})
	case "Namespace":
		o = resource(kind, name, nil)
		o["metadata"] = object{"name": namespace.Draw(t, "name"), "labels": podLabels.Draw(t, "labels")}
		return o
	default:
		more := object{"replicas": rapid.IntRange(0, 5).Draw(t, "replicas")}
		if kind == "Deployment" && sometimes(t) {
			more["strategy"] = object{"rollingUpdate": object{"maxUnavailable": amount.Draw(t, "maxUnavailable")}}
		}
		o = workload(kind, name, podLabels.Draw(t, "labels"), podSpec.Draw(t, "pod"), more)
	}
	metadata, _ := o["metadata"].(object)
	metadata["namespace"] = namespace.Draw(t, "namespace")
	switch rapid.IntRange(0, 15).Draw(t, "state") {
	case 7:
		metadata["deletionTimestamp"] = "2026-01-01T00:00:00Z"
	case 8:
		metadata["ownerReferences"] = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "Operator", Name: "o", UID: "1", Controller: new(true)}}
	case 9:
		metadata["annotations"] = object{"helm.sh/hook": "test"}
	case 6:
		metadata["annotations"] = object{"karpenter.sh/do-not-evict": "true"}
	case 10, 11, 12:
		owner := rapid.SampledFrom([]string{"CronJob", "Deployment", "Job", "Rollout"}).Draw(t, "owner")
		metadata["ownerReferences"] = []metav1.OwnerReference{{
			APIVersion: apiVersions[owner], Kind: owner, Name: objectName.Draw(t, "owner's name"),
			UID: "1", Controller: new(true),
		}}
	}
	return o
})

var storageObject = rapid.Custom(func(t *rapid.T) object {
	metadata := object{"name": podValue.Draw(t, "name")}
	if sometimes(t) {
		metadata["annotations"] = object{"storageclass.kubernetes.io/is-default-class": "true"}
	}
	if rapid.Bool().Draw(t, "is a class") {
		provisioner := rapid.SampledFrom([]string{"disk", "disk", "nfs"}).Draw(t, "provisioner")
		return object{
			"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": metadata, "provisioner": provisioner,
		}
	}
	spec := object{"accessModes": []string{"ReadWriteOnce"}, "resources": object{"requests": object{"storage": "1Gi"}}}
	if !sometimes(t) {
		spec["storageClassName"] = podValue.Draw(t, "class")
	}
	return object{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec}
})

var releaseKinds = []string{
	"Deployment", "PodDisruptionBudget", "Job", "Deployment", "Service", "StatefulSet", "HorizontalPodAutoscaler",
	"Rollout", "Pod", "DaemonSet", "CronJob", "Namespace", "workloadRef", "ScaledObject", "ReplicaSet",
}

// everyRule turns on the opt-in rules too, as their examples configure them.
func everyRule(t *testing.T) Options {
	t.Helper()
	engine, settings := newEngine(t, Options{}), map[string]rule.Setting{}
	for _, r := range engine.Rules() {
		settings[r.ID] = rule.Setting{Parameters: r.Values}
	}
	return Options{Settings: settings}
}

// The exhaustive engine runs as Gatekeeper would with everything synced, and fails on any builtin's error.
func TestSkippingAndNarrowingChangeNoFinding(t *testing.T) {
	quick, exhaustive := newEngine(t, everyRule(t)), newEngine(t, everyRule(t))
	exhaustive.exhaustive = true
	fired := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		in := Input{
			Objects: decodeObjects(t, rapid.SliceOfN(releaseObject, 3, 8).Draw(t, "release")...),
			Given: decodeObjects(t, append(rapid.SliceOfN(releaseObject, 0, 2).Draw(t, "given"),
				rapid.SliceOfN(storageObject, 2, 6).Draw(t, "storage")...)...),
			Nodes: nodes(0).Draw(t, "nodes"),
		}
		want, err := exhaustive.Evaluate(t.Context(), in)
		require.NoError(t, err)
		got, err := quick.Evaluate(t.Context(), in)
		require.NoError(t, err)
		require.Equal(t, want, got)
		for _, finding := range got {
			fired[finding.Rule]++
		}
	})
	t.Log(fired)
	for _, r := range quick.Policies() {
		assert.NotZero(t, fired[r.ID], "no generated release makes %s fire", r.ID)
	}
}

func TestTheIndexKnowsEveryLabelThatAControllerAdds(t *testing.T) {
	program := newEngine(t, Options{}).enabled[0].program
	options := []func(*rego.Rego){rego.Query("key := data.lib.workload.all_generated_keys[_]")}
	for _, m := range program.modules {
		options = append(options, rego.Module(m.file, m.source))
	}
	answers, err := rego.New(options...).Eval(t.Context())
	require.NoError(t, err)
	inRego := map[any]bool{}
	for _, answer := range answers {
		inRego[answer.Bindings["key"]] = true
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(inRego)), slices.Collect(maps.Keys(generatedKeys)))
}

// This is what keeps a check linear: a rule sees as much of a large release as of a small one.
func TestWhatARuleSeesDoesNotGrowWithTheRelease(t *testing.T) {
	engine := newEngine(t, everyRule(t))
	seen := func(count int) map[string]int {
		tenant := strings.NewReplacer("NAME", "tenant-NAME", "tolerations:", "nodeSelector: {pool: NAME}, tolerations:",
			"metadata: {name: NAME}", "metadata: {name: NAME, namespace: tenants}").Replace(benchDeployment)
		items := engine.newItems(decode(t, repeated(benchDeployment+benchSiblings+tenant, count)))
		inv, most := newInventory(items), map[string]int{}
		for _, d := range engine.enabled {
			p := engine.newPlan(d, inv)
			for _, subject := range items {
				if len(d.Inventory) > 0 && !d.InventoryOnlyExcuses && p.applies(subject) {
					require.NotEqual(t, whole, d.Narrow, d.ID)
					most[d.ID] = max(most[d.ID], len(p.narrow(subject, p.reads)))
				}
			}
		}
		return most
	}
	few := seen(3)
	assert.NotEmpty(t, few)
	assert.Equal(t, few, seen(50))
}

func TestSharedClaimsAndPortsDoNotGrowWhatARuleSees(t *testing.T) {
	engine := newEngine(t, Options{})
	busy := strings.Replace(benchDeployment, "image: app}],", `image: app, ports: [{containerPort: 80, hostPort: 80}]}],
    volumes: [{name: data, persistentVolumeClaim: {claimName: data}}],`, 1)
	inv := newInventory(engine.newItems(decode(t, repeated(busy, 50))))
	for _, subject := range inv.items {
		assert.Empty(t, inv.ports().rivals(subject))
		assert.Equal(t, inv.items[:2], inv.storage().usedBy(subject))
	}
}

func TestBudgetsThatShareASelectorAreOfferedOnce(t *testing.T) {
	const count = 30
	shared := strings.NewReplacer("labels: {app: NAME}", "labels: {app: NAME, tier: web}",
		"1, selector: {matchLabels: {app: NAME}}", "1, selector: {matchLabels: {tier: web}}")
	stream := repeated(shared.Replace(benchDeployment+benchSiblings), count)
	engine := newEngine(t, Options{})
	inv := newInventory(engine.newItems(decode(t, stream)))
	kinds := newKindSet([]string{workloads, "PodDisruptionBudget"}, nil)
	assert.Len(t, inv.selection().related(inv.byKind[pdbKind][0], kinds), 2*count)

	findings := evaluate(t, engine, stream)
	require.Len(t, findings, count)
	assert.Contains(t, findings[0].Message, "the pods of Deployment/web0 are also covered by PodDisruptionBudget/web1, ")
	assert.Contains(t, findings[0].Message, " and 26 more")
}
