// Package owners finds which workloads of an input are made by others in it, as in the output of `kubectl get`.
// Anyone can write an owner reference, so one counts only if the input bears it out.
package owners

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/model/manifest"
)

// Link joins an object to its controller.
type Link struct {
	Owner *manifest.Object
	// Copy is set if the object's pods are placed as the owner's template says.
	Copy bool
	// Retired is set for a ReplicaSet without replicas, which its owner keeps for a rollback.
	Retired bool
}

// makes says what each built-in workload makes. A mapped resource may make any of them, so there can be no cycle.
var makes = map[string]string{
	"CronJob": "Job", "Deployment": "ReplicaSet",
	"DaemonSet": "Pod", "Job": "Pod", "ReplicaSet": "Pod", "ReplicationController": "Pod", "StatefulSet": "Pod",
}

type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

// Find links each workload whose controller is among the objects and can be judged.
func Find(objects []*manifest.Object) map[*manifest.Object]*Link {
	references := map[*manifest.Object]*metav1.OwnerReference{}
	for _, o := range objects {
		if reference := metav1.GetControllerOf(o); reference != nil && isBuiltIn(o) {
			references[o] = reference
		}
	}
	if len(references) == 0 {
		return nil
	}
	byIdentity := map[identity]*manifest.Object{}
	for _, o := range objects {
		byIdentity[identity{o.GroupVersionKind().GroupKind(), o.GetNamespace(), o.GetName()}] = o
	}
	links := map[*manifest.Object]*Link{}
	for o, reference := range references {
		kind := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind()
		owner := byIdentity[identity{kind, o.GetNamespace(), reference.Name}]
		if owner == nil || !isJudged(owner) || isBuiltIn(owner) && makes[owner.GetKind()] != o.GetKind() {
			continue
		}
		if uid := owner.GetUID(); uid == "" || reference.UID == "" || uid == reference.UID {
			links[o] = &Link{Owner: owner, Copy: isCopy(o, owner), Retired: isRetired(o)}
		}
	}
	for _, link := range links {
		if above := links[link.Owner]; above != nil && above.Retired { // so its template is not judged
			link.Copy = false
		}
	}
	return links
}

func isBuiltIn(o *manifest.Object) bool {
	_, _, ok := o.Template()
	return ok && o.Typed != nil
}

func isJudged(o *manifest.Object) bool {
	_, _, ok := o.Template()
	_, skipped := o.Skip()
	return ok && !skipped && !o.Invalid && o.GetDeletionTimestamp() == nil
}

func isRetired(o *manifest.Object) bool {
	set, ok := o.Typed.(*appsv1.ReplicaSet)
	return ok && ptr.Deref(set.Spec.Replicas, 1) == 0
}

func isCopy(o, owner *manifest.Object) bool {
	made, _, _ := o.Template()
	template, _, _ := owner.Template()
	got, want := placement(&made.Spec), placement(&template.Spec)
	if pod, isPod := o.Typed.(*corev1.Pod); isPod {
		if len(pod.Status.Conditions) > 0 && want.NodeName == "" { // the scheduler has bound it
			got.NodeName = ""
		}
		if _, isDaemon := owner.Typed.(*appsv1.DaemonSet); isDaemon && !equality.Semantic.DeepEqual(got, want) {
			if node, err := daemonutil.GetTargetNodeName(pod); err == nil {
				want.Affinity = daemonutil.ReplaceDaemonSetPodNodeNameNodeAffinity(want.Affinity, node)
			}
		}
	}
	hasLabels := labels.SelectorFromValidatedSet(template.Labels).Matches(labels.Set(made.Labels))
	return hasLabels && equality.Semantic.DeepEqual(got, want)
}

// placement copies the fields that place a pod, without the tolerations of node conditions, which Kubernetes adds.
func placement(spec *corev1.PodSpec) *corev1.PodSpec {
	kept := (&corev1.PodSpec{
		NodeName: spec.NodeName, NodeSelector: spec.NodeSelector, Affinity: spec.Affinity,
		Tolerations: spec.Tolerations, TopologySpreadConstraints: spec.TopologySpreadConstraints,
	}).DeepCopy()
	kept.Tolerations = slices.DeleteFunc(kept.Tolerations, func(t corev1.Toleration) bool {
		return strings.HasPrefix(t.Key, "node.kubernetes.io/")
	})
	return kept
}
