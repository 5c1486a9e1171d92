package policy

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	resourcehelper "k8s.io/component-helpers/resource"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	deploymentutil "k8s.io/kubernetes/pkg/controller/deployment/util"
	schedulerhelper "k8s.io/kubernetes/pkg/scheduler/framework/plugins/helper"
	"pgregory.net/rapid"

	"github.com/podfit/podfit/internal/model/rule"
)

// agrees holds one rule to Kubernetes' own code. Each case gives an input, and whether the rule must fire on it.
func agrees(t *testing.T, id string, draw func(*rapid.T) (Input, bool)) {
	t.Helper()
	settings := map[string]rule.Setting{}
	for _, r := range newEngine(t, Options{}).Rules() {
		settings[r.ID] = rule.Setting{Off: r.ID != id}
	}
	engine := newEngine(t, Options{Settings: settings})
	outcomes := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		in, fires := draw(t)
		findings, err := engine.Evaluate(t.Context(), in)
		require.NoError(t, err)
		require.Equal(t, fires, len(findings) > 0, "%v", findings)
		outcomes[fires]++
	})
	t.Logf("%d cases fire, and %d do not", outcomes[true], outcomes[false])
	assert.Len(t, outcomes, 2, "the cases must go both ways")
}

func TestLabelSelectorsMatchAsInKubernetes(t *testing.T) {
	agrees(t, "pdb-selects-nothing", func(t *rapid.T) (Input, bool) {
		written, podLabels := selectors(labelKey, labelValue).Draw(t, "selector"), labelSet.Draw(t, "labels")
		selector, err := metav1.LabelSelectorAsSelector(written)
		require.NoError(t, err)
		return Input{Objects: decodeObjects(t,
			resource("PodDisruptionBudget", "web", object{"selector": written}),
			workload("Pod", "web", podLabels, corev1.PodSpec{}, nil),
		)}, !selector.Matches(labels.Set(podLabels))
	})
}

func TestFitsNoNodeAgreesWithTheScheduler(t *testing.T) {
	agrees(t, "fits-no-node", func(t *rapid.T) (Input, bool) {
		spec := corev1.PodSpec{Tolerations: rapid.SliceOfN(toleration, 0, 3).Draw(t, "tolerations")}
		if sometimes(t) {
			spec.NodeSelector = rapid.MapOfN(labelKey, labelValue, 1, 2).Draw(t, "nodeSelector")
		}
		if rapid.Bool().Draw(t, "has affinity") {
			spec.Affinity = &corev1.Affinity{NodeAffinity: nodeAffinity.Draw(t, "affinity")}
		}
		known := nodes(1).Draw(t, "nodes")
		fits := slices.ContainsFunc(known, func(node *corev1.Node) bool {
			_, barred := corehelpers.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, spec.Tolerations,
				schedulerhelper.DoNotScheduleTaintsFilterFunc(), false)
			return !barred && suits(spec)(node)
		})
		return Input{Objects: decodeObjects(t, workload("Pod", "web", nil, spec, nil)), Nodes: known}, !fits
	})
}

func TestRequestsAddUpAsInTheScheduler(t *testing.T) {
	quantities := rapid.SampledFrom([]string{"0", "100m", "200m", "300m", "1", "1500m", "1k", "1Ki", "2e3"})
	cpu := rapid.Custom(func(t *rapid.T) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceCPU: apiresource.MustParse(quantities.Draw(t, "quantity"))}
	})
	agrees(t, "fits-no-node", func(t *rapid.T) (Input, bool) {
		var spec corev1.PodSpec
		for i := range rapid.IntRange(1, 4).Draw(t, "containers") {
			container := corev1.Container{Name: fmt.Sprint("c", i), Image: "app"}
			if sometimes(t) {
				container.Resources.Limits = cpu.Draw(t, "limits")
			} else {
				container.Resources.Requests = cpu.Draw(t, "requests")
			}
			switch role := rapid.IntRange(0, min(i, 1)*2).Draw(t, "role"); role {
			case 0:
				spec.Containers = append(spec.Containers, container)
			case 1:
				container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
				fallthrough
			default:
				spec.InitContainers = append(spec.InitContainers, container)
			}
		}
		pod := &corev1.Pod{Spec: *spec.DeepCopy()}
		legacyscheme.Scheme.Default(pod)
		requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
		// The node has just enough, or a thousandth less.
		room := max(0, requests.Cpu().MilliValue()-rapid.Int64Range(0, 1).Draw(t, "shortfall"))
		node := &corev1.Node{Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{
			corev1.ResourceCPU: *apiresource.NewMilliQuantity(room, apiresource.DecimalSI),
		}}}
		node.Name = "n1"
		objects := decodeObjects(t, workload("Job", "web", nil, spec, nil))
		return Input{Objects: objects, Nodes: []*corev1.Node{node}}, room < requests.Cpu().MilliValue()
	})
}

func suits(spec corev1.PodSpec) func(*corev1.Node) bool {
	required := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: spec})
	return func(node *corev1.Node) bool {
		matches, _ := required.Match(node) // like the scheduler, take a term that does not parse for no match
		return matches
	}
}

// everyNode has a node for each way in which the generated requirements can tell two nodes apart.
func everyNode() []*corev1.Node {
	values := []string{"x", "y", "", "other", "0", "1", "2", "02", "4", "000", "001", "002", "003", "004", "005"}
	sets := []map[string]string{{}}
	for _, key := range []string{"a", "b", "c"} {
		for _, without := range slices.Clone(sets) {
			for _, value := range values {
				with := maps.Clone(without)
				with[key] = value
				sets = append(sets, with)
			}
		}
	}
	var all []*corev1.Node
	for _, set := range sets {
		for _, name := range []string{"n1", "n2", "n3", "other"} {
			all = append(all, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set}})
		}
	}
	return all
}

func TestUnsatisfiableMeansThatTheSchedulerMatchesNoNode(t *testing.T) {
	all := everyNode()
	agrees(t, "unsatisfiable-node-constraints", func(t *rapid.T) (Input, bool) {
		spec := corev1.PodSpec{
			NodeSelector: rapid.MapOfN(labelKey, labelValue, 0, 2).Draw(t, "nodeSelector"),
			Affinity:     &corev1.Affinity{NodeAffinity: nodeAffinity.Draw(t, "affinity")},
		}
		return Input{Objects: decodeObjects(t, workload("Pod", "web", nil, spec, nil))}, !slices.ContainsFunc(all, suits(spec))
	})
}

var amount = rapid.Custom(func(t *rapid.T) intstr.IntOrString {
	if rapid.Bool().Draw(t, "is a percentage") {
		return intstr.FromString(fmt.Sprintf("%d%%", rapid.IntRange(0, 100).Draw(t, "percent")))
	}
	return intstr.FromInt32(rapid.Int32Range(0, 5).Draw(t, "number"))
})

func TestRolloutsRoundAsTheDeploymentControllerDoes(t *testing.T) {
	agrees(t, "rollout-needs-spare-node", func(t *rapid.T) (Input, bool) {
		surge, unavailable := amount.Draw(t, "maxSurge"), amount.Draw(t, "maxUnavailable")
		replicas := rapid.Int32Range(1, 30).Draw(t, "replicas")
		_, mayStop, err := deploymentutil.ResolveFenceposts(&surge, &unavailable, replicas)
		require.NoError(t, err)
		pod := corev1.PodSpec{Containers: []corev1.Container{
			{Name: "main", Image: "app", Ports: []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}},
		}}
		return Input{Objects: decodeObjects(t, workload("Deployment", "web", map[string]string{"a": "x"}, pod, object{
			"replicas": replicas, "strategy": object{"rollingUpdate": object{"maxSurge": surge, "maxUnavailable": unavailable}},
		}))}, mayStop == 0
	})
}

func TestBudgetsRoundAsTheDisruptionControllerDoes(t *testing.T) {
	agrees(t, "pdb-blocks-drain", func(t *rapid.T) (Input, bool) {
		field := rapid.SampledFrom([]string{"minAvailable", "maxUnavailable"}).Draw(t, "field")
		value, replicas := amount.Draw(t, "amount"), rapid.IntRange(1, 30).Draw(t, "replicas")
		evictable, err := intstr.GetScaledValueFromIntOrPercent(&value, replicas, true)
		require.NoError(t, err)
		if field == "minAvailable" {
			evictable = replicas - evictable
		}
		return Input{Objects: decodeObjects(t,
			resource("PodDisruptionBudget", "web", object{"selector": object{}, field: value}),
			workload("Deployment", "web", map[string]string{"a": "x"}, corev1.PodSpec{}, object{"replicas": replicas}),
		)}, evictable <= 0
	})
}
