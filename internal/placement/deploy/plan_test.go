package deploy

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/scheduling"
)

var apiVersions = map[string]string{
	"Deployment": "apps/v1", "ReplicaSet": "apps/v1", "StatefulSet": "apps/v1", "Job": "batch/v1", "CronJob": "batch/v1",
	"StorageClass": "storage.k8s.io/v1", "PriorityClass": "scheduling.k8s.io/v1", "RuntimeClass": "node.k8s.io/v1",
	"PodDisruptionBudget": "policy/v1", "HorizontalPodAutoscaler": "autoscaling/v2", "ScaledObject": "keda.sh/v1alpha1",
	"Store": "example.com/v1",
}

// objectsOf reads objects that are written as Kind/name, and then the entries of a flow mapping.
func objectsOf(t *testing.T, texts ...string) []*manifest.Object {
	t.Helper()
	var objects []*manifest.Object
	for _, text := range texts {
		ref, entries, _ := strings.Cut(text, " ")
		kind, name, _ := strings.Cut(ref, "/")
		object := &manifest.Object{Unstructured: &unstructured.Unstructured{}}
		require.NoError(t, yaml.Unmarshal([]byte("{"+entries+"}"), &object.Object))
		object.SetAPIVersion("v1")
		if version, hasGroup := apiVersions[kind]; hasGroup {
			object.SetAPIVersion(version)
		}
		object.SetKind(kind)
		object.SetName(name)
		if typed, err := scheme.Scheme.New(object.GroupVersionKind()); err == nil {
			require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, typed, true))
			object.Typed = typed
		}
		objects = append(objects, object)
	}
	return objects
}

// withoutCluster is an installation that can only plan.
func withoutCluster(opts Options) *Installation {
	opts.IsWorkload = func(object *manifest.Object) bool {
		return slices.Contains([]string{"Pod", "Deployment", "ReplicaSet", "StatefulSet", "Job", "CronJob"}, object.GetKind())
	}
	return &Installation{Options: opts, notes: sets.New[string](), notApplied: sets.New[string](), names: map[scheduling.Workload]scheduling.Workload{}}
}

func TestTheOrderOfApplying(t *testing.T) {
	const sandboxed = "Pod/p spec: {runtimeClassName: r}"
	type texts = []string
	for name, c := range map[string]struct {
		opts                Options
		input               texts
		applied, notApplied string
	}{
		"workloads come after what admits their pods": {
			input:   texts{"Deployment/d", "PodDisruptionBudget/b", "ResourceQuota/q", "LimitRange/l", "PriorityClass/p", "Namespace/n"},
			applied: "Namespace/n PriorityClass/p LimitRange/l ResourceQuota/q PodDisruptionBudget/b Deployment/d",
		},
		"a PersistentVolumeClaim comes after what it binds to": {
			input:   texts{"PersistentVolumeClaim/c", "PersistentVolume/v", "StorageClass/s"},
			applied: "StorageClass/s PersistentVolume/v PersistentVolumeClaim/c",
		},
		"workloads keep their order": {
			input: texts{"StatefulSet/b", "Job/c", "Deployment/a"}, applied: "StatefulSet/b Job/c Deployment/a",
		},
		"what has no bearing on placement is left out": {
			input: texts{"Service/s", "Secret/s", "Store/s", "Deployment/d"}, applied: "Deployment/d", notApplied: "Secret/s Service/s Store/s",
		},
		"an operator gets its resources after what they may name": {
			opts:  Options{Operated: []schema.GroupKind{{Group: "example.com", Kind: "Store"}}},
			input: texts{"Store/s", "Service/s", "Secret/s"}, applied: "Secret/s Store/s", notApplied: "Service/s",
		},
		"a ReplicaSet is left to the Deployment that owns it": {
			input: texts{
				"ReplicaSet/r metadata: {ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: d, uid: u, controller: true}]}",
				"Deployment/d metadata: {uid: u}",
			},
			applied: "Deployment/d", notApplied: "ReplicaSet/r",
		},
		"a Pod comes after its RuntimeClass": {input: texts{sandboxed, "RuntimeClass/r"}, applied: "RuntimeClass/r Pod/p"},
		"a chart's Pod comes before it, as with Helm": {
			opts: Options{IsChart: true}, input: texts{"RuntimeClass/r", sandboxed}, applied: "Pod/p RuntimeClass/r",
		},
	} {
		t.Run(name, func(t *testing.T) {
			installation := withoutCluster(c.opts)
			items := installation.plan(objectsOf(t, c.input...))
			var applied texts
			for _, item := range items {
				applied = append(applied, item.Source.Ref())
			}
			assert.Equal(t, c.applied, strings.Join(applied, " "))
			assert.Equal(t, c.notApplied, strings.Join(installation.NotApplied(), " "))
		})
	}
}

func TestAJobIsPreparedToRunAtOnce(t *testing.T) {
	const selected = "selector: {matchLabels: {controller-uid: u}}, template: {metadata: {labels: {app: a, controller-uid: u}}}"
	for name, c := range map[string]struct{ input, spec, note string }{
		"a suspended one is resumed":             {"Job/j spec: {suspend: true}", "", "Job/j is suspended, and was resumed"},
		"its timers and its manager are dropped": {"Job/j spec: {activeDeadlineSeconds: 1, ttlSecondsAfterFinished: 0, managedBy: example.com/queue}", "", ""},
		"a CronJob runs its template once":       {"CronJob/c spec: {suspend: true, jobTemplate: {spec: {parallelism: 2}}}", "parallelism: 2", ""},
		"one from a cluster loses its old UID":   {"Job/j metadata: {uid: u}, spec: {" + selected + "}", "template: {metadata: {labels: {app: a}}}", ""},
		"a manual selector is kept": {
			"Job/j metadata: {uid: u}, spec: {manualSelector: true, " + selected + "}", "manualSelector: true, " + selected, "",
		},
		"twenty rounds of pods are all run": {"Job/j spec: {parallelism: 2, completions: 40}", "parallelism: 2, completions: 40", ""},
		"later rounds are left out": {
			"Job/j spec: {parallelism: 2, completions: 41}", "parallelism: 2, completions: 40", "Job/j ran 40 of its 41 completions",
		},
		"none is if a policy counts indexes": {"Job/j spec: {completions: 99, maxFailedIndexes: 50}", "completions: 99, maxFailedIndexes: 50", ""},
	} {
		t.Run(name, func(t *testing.T) {
			installation, input := withoutCluster(Options{}), objectsOf(t, c.input)
			items := installation.plan(input)
			require.Len(t, items, 1)
			job, isJob := items[0].Object.(*batchv1.Job)
			require.True(t, isJob)
			var want batchv1.JobSpec
			require.NoError(t, yaml.UnmarshalStrict([]byte("{"+c.spec+"}"), &want))
			assert.Equal(t, want, job.Spec)
			assert.Equal(t, c.note, strings.Join(installation.Notes(), "\n"))
			assert.Equal(t, objectsOf(t, c.input), input, "the input is shared, and must stay as it is")
		})
	}
}
