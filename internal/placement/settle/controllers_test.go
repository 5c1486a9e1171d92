package settle

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	appsdefaults "k8s.io/kubernetes/pkg/apis/apps/v1"
	batchdefaults "k8s.io/kubernetes/pkg/apis/batch/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// next is a nextAction with the objects to create as their names.
type next struct {
	step, creates, behind string
	missing               int
}

var atRest next

// fromYAML reads the entries of a flow mapping.
func fromYAML[T any](t *testing.T, entries string) *T {
	t.Helper()
	object := new(T)
	require.NoError(t, yaml.UnmarshalStrict([]byte("{"+entries+"}"), object))
	return object
}

func stateOf(objects ...client.Object) *State {
	byUID := map[types.UID]client.Object{}
	for i, object := range objects {
		byUID[types.UID(fmt.Sprint(i))] = object
	}
	return newState(byUID, nil, nil)
}

// nextOf names the owner "app", and makes it the controller of the other objects, nodes aside.
func nextOf(owner client.Object, others ...client.Object) next {
	owner.SetName("app")
	owner.SetUID("app")
	for _, other := range others {
		if _, isNode := other.(*corev1.Node); !isNode {
			other.SetOwnerReferences([]metav1.OwnerReference{{UID: "app", Controller: new(true)}})
		}
	}
	action := stateOf(append(others, owner)...).nextActionOf(owner)
	var names []string
	for _, object := range action.creates {
		names = append(names, object.GetName())
	}
	return next{step: action.step, creates: strings.Join(names, " "), behind: action.behind, missing: action.missing}
}

// podIn makes a pod from words: "ready", "succeeded" or "failed" for its status, and "old" for its template.
func podIn(words string) *corev1.Pod {
	pod := &corev1.Pod{}
	pod.Labels = map[string]string{appsv1.StatefulSetRevisionLabel: "new", "pod-template-generation": "2"}
	for word := range strings.SplitSeq(words, "+") {
		switch word {
		case "ready":
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		case "succeeded":
			pod.Status.Phase = corev1.PodSucceeded
		case "failed":
			pod.Status.Phase = corev1.PodFailed
		case "old":
			pod.Labels = map[string]string{appsv1.StatefulSetRevisionLabel: "old", "pod-template-generation": "1"}
		}
	}
	return pod
}

// podsIn makes app-0, app-1 and so on, and no pod for a "-".
func podsIn(states string) []client.Object {
	var pods []client.Object
	for i, words := range strings.Fields(states) {
		if words != "-" {
			pod := podIn(words)
			pod.Name = fmt.Sprint("app-", i)
			pods = append(pods, pod)
		}
	}
	return pods
}

func TestTheNextActionOfADeployment(t *testing.T) {
	const (
		surges   = "spec: {replicas: 3, strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}"
		replaces = "spec: {replicas: 3, strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}"
	)
	scales := next{step: "has a ReplicaSet to scale"}
	// A ReplicaSet is given as available/replicas.
	for name, c := range map[string]struct {
		deployment, current, old string
		want                     next
	}{
		"it waits for its controller to see a change":        {"metadata: {generation: 2}, " + surges, "3/3", "", next{step: notObserved}},
		"it creates a ReplicaSet for a new template":         {surges, "", "3/3", next{step: "has no ReplicaSet for its template yet"}},
		"it creates none while paused":                       {"spec: {replicas: 3, paused: true}", "", "3/3", atRest},
		"it leaves Pending pods to its only ReplicaSet":      {surges, "1/3", "", atRest},
		"it scales its only ReplicaSet to its replicas":      {surges, "2/2", "", scales},
		"it surges while maxSurge allows":                    {surges, "0/0", "3/3", scales},
		"it is blocked while the surge pod is Pending":       {surges, "0/1", "3/3", atRest},
		"it removes an old pod once the surge pod is Ready":  {surges, "1/1", "3/3", scales},
		"it removes an old pod while maxUnavailable allows":  {replaces, "0/0", "3/3", scales},
		"it is blocked once maxUnavailable is spent":         {replaces, "0/1", "2/2", atRest},
		"it removes an old pod that is unavailable anyway":   {replaces, "0/0", "2/3", scales},
		"it keeps no old pod with the strategy Recreate":     {"spec: {replicas: 3, strategy: {type: Recreate}}", "0/0", "3/3", scales},
		"it is done when the old ReplicaSet has no replicas": {surges, "3/3", "0/0", atRest},
	} {
		t.Run(name, func(t *testing.T) {
			deployment := fromYAML[appsv1.Deployment](t, c.deployment)
			appsdefaults.SetObjectDefaults_Deployment(deployment)
			var sets []client.Object
			for revision, counts := range map[string]string{"current": c.current, "old": c.old} {
				if counts == "" {
					continue
				}
				set := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Name: revision, UID: types.UID(revision)}}
				set.Spec = appsv1.ReplicaSetSpec{Replicas: new(int32), Template: *deployment.Spec.Template.DeepCopy()}
				if revision == "old" {
					set.Spec.Template.Spec.Hostname = "old"
				}
				_, err := fmt.Sscanf(counts, "%d/%d", &set.Status.AvailableReplicas, set.Spec.Replicas)
				require.NoError(t, err)
				sets = append(sets, set)
			}
			assert.Equal(t, c.want, nextOf(deployment, sets...))
		})
	}
}

func TestTheNextActionOfAStatefulSet(t *testing.T) {
	const (
		parallel  = "podManagementPolicy: Parallel"
		twoAtOnce = parallel + ", updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 2}}"
	)
	updates, deletes := next{step: "has pods to update"}, next{step: "has pods to delete"}
	for name, c := range map[string]struct {
		spec, pods string
		want       next
	}{
		"it is done when every replica is Ready":     {"", "ready ready ready", atRest},
		"it creates the first replica that it lacks": {"", "ready", next{missing: 2, creates: "app-1"}},
		"it creates a PersistentVolumeClaim before a pod": {
			"volumeClaimTemplates: [{metadata: {name: data}}]", "", next{missing: 3, creates: "data-app-0 app-0"},
		},
		"it counts from its first ordinal":                {"ordinals: {start: 5}", "", next{missing: 3, creates: "app-5"}},
		"it waits behind a pod that is not Ready":         {"", "ready pending", next{missing: 1, behind: "app-1"}},
		"it waits for no pod in parallel":                 {parallel, "ready pending", next{missing: 1, creates: "app-2"}},
		"it replaces a pod that has ended":                {"", "ready failed ready", next{step: "has an ended pod to replace"}},
		"it deletes a pod past its replicas":              {"", "ready ready ready ready", deletes},
		"it deletes the only such pod that is not Ready":  {"", "ready ready ready ready pending", deletes},
		"it deletes neither of two that are not Ready":    {"", "ready ready ready pending pending", atRest},
		"it deletes both of them in parallel":             {parallel, "ready ready ready pending pending", deletes},
		"it updates the next pod once the last is Ready":  {"", "old+ready old+ready ready", updates},
		"it is blocked by an updated pod that is Pending": {parallel, "old+ready old+ready pending", atRest},
		"it updates while maxUnavailable allows":          {twoAtOnce, "old+ready old+ready pending", updates},
		"it is blocked once maxUnavailable is spent":      {twoAtOnce, "old+ready pending pending", atRest},
		"it leaves the pods below its partition": {
			"updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 2}}", "old+ready old+ready ready", atRest,
		},
		"it updates no pod with the strategy OnDelete": {"updateStrategy: {type: OnDelete}", "old+ready old+ready old+ready", atRest},
	} {
		t.Run(name, func(t *testing.T) {
			set := fromYAML[appsv1.StatefulSet](t, "status: {updateRevision: new}, spec: {replicas: 3, "+c.spec+"}")
			appsdefaults.SetObjectDefaults_StatefulSet(set)
			assert.Equal(t, c.want, nextOf(set, podsIn(c.pods)...))
		})
	}
}

func TestTheNextActionOfADaemonSet(t *testing.T) {
	const (
		surges    = "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"
		tolerates = "template: {spec: {tolerations: [{operator: Exists}]}}"
	)
	updates, deletes := next{step: "has pods to update"}, next{step: "has pods to delete"}
	createsOne := next{missing: 1, creates: "app-pod"}
	type onNodes = map[string]string
	for name, c := range map[string]struct {
		spec string
		pods onNodes
		want next
	}{
		"it is done with a pod on each node without taints": {"", onNodes{"a": "ready", "b": "ready"}, atRest},
		"it creates a pod for a node that lacks one":        {"", onNodes{"a": "ready"}, createsOne},
		"it creates pods for the nodes that it tolerates":   {tolerates, onNodes{"a": "ready"}, next{missing: 3, creates: "app-pod"}},
		"it leaves a pod under a NoSchedule taint":          {"", onNodes{"a": "ready", "b": "ready", "NoSchedule": "ready"}, atRest},
		"it deletes a pod under a NoExecute taint":          {"", onNodes{"a": "ready", "b": "ready", "NoExecute": "ready"}, deletes},
		"it deletes a pod that has failed":                  {"", onNodes{"a": "ready", "b": "failed"}, deletes},
		"it updates while maxUnavailable allows":            {"", onNodes{"a": "ready", "b": "old+ready"}, updates},
		"it is blocked once maxUnavailable is spent":        {"", onNodes{"a": "pending", "b": "old+ready"}, atRest},
		"it updates an old pod that is unavailable anyway":  {"", onNodes{"a": "pending", "b": "old"}, updates},
		"it updates no pod with the strategy OnDelete":      {"updateStrategy: {type: OnDelete}", onNodes{"a": "old+ready", "b": "old+ready"}, atRest},
		"it surges while maxSurge allows":                   {surges, onNodes{"a": "old+ready", "b": "old+ready"}, createsOne},
		"it is blocked while the surge pod is Pending":      {surges, onNodes{"a": "old+ready pending", "b": "old+ready"}, atRest},
		"it deletes the old pod once the surge pod is Ready": {
			surges, onNodes{"a": "old+ready ready", "b": "old+ready"}, next{step: "has a replaced pod to delete"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			set := fromYAML[appsv1.DaemonSet](t, "spec: {"+c.spec+"}")
			set.Annotations = map[string]string{appsv1.DeprecatedTemplateGeneration: "2"}
			appsdefaults.SetObjectDefaults_DaemonSet(set)
			objects := []client.Object{
				fromYAML[corev1.Node](t, "metadata: {name: a}"),
				fromYAML[corev1.Node](t, "metadata: {name: b}"),
				fromYAML[corev1.Node](t, "metadata: {name: NoSchedule}, spec: {taints: [{key: k, effect: NoSchedule}]}"),
				fromYAML[corev1.Node](t, "metadata: {name: NoExecute}, spec: {taints: [{key: k, effect: NoExecute}]}"),
			}
			for node, states := range c.pods {
				for _, words := range strings.Fields(states) {
					pod := podIn(words)
					pod.Spec.NodeName = node
					objects = append(objects, pod)
				}
			}
			assert.Equal(t, c.want, nextOf(set, objects...))
		})
	}
}

func TestTheNextActionOfAJob(t *testing.T) {
	const fiveByTwo = "spec: {completions: 5, parallelism: 2}"
	completes := next{step: "is yet to be marked complete"}
	for name, c := range map[string]struct {
		job, pods string
		want      next
	}{
		"it creates as many pods as its parallelism":        {fiveByTwo, "", next{missing: 2, creates: "app-pod"}},
		"it waits for pods that are Pending":                {fiveByTwo, "pending pending", atRest},
		"it replaces a pod that has failed":                 {fiveByTwo, "failed ready", next{missing: 1, creates: "app-pod"}},
		"it creates only the completions that are left":     {fiveByTwo + ", status: {succeeded: 4}", "", next{missing: 1, creates: "app-pod"}},
		"it deletes the pods past its parallelism":          {fiveByTwo, "ready ready ready", next{step: "has pods to delete"}},
		"it counts a pod that its status does not have yet": {"", "succeeded", completes},
		"it creates no pod once a work queue has a success": {"spec: {parallelism: 3}", "succeeded ready", atRest},
		"it completes when a work queue has no pod left":    {"spec: {parallelism: 3}", "succeeded failed", completes},
		"it is done once marked complete":                   {"status: {conditions: [{type: Complete, status: 'True'}]}", "succeeded", atRest},
		"it creates no pod while suspended":                 {"spec: {suspend: true}", "", atRest},
		"it creates no pod with a parallelism of 0":         {"spec: {parallelism: 0}", "", atRest},
	} {
		t.Run(name, func(t *testing.T) {
			job := fromYAML[batchv1.Job](t, c.job)
			batchdefaults.SetObjectDefaults_Job(job)
			assert.Equal(t, c.want, nextOf(job, podsIn(c.pods)...))
		})
	}
}
