package manifest

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/model/mapping"
)

// revisionAnnotation changes a stand-in's pod template whenever the operator would change its own.
const revisionAnnotation = "podfit/revision"

// WhyNoUpdate says why a mapped resource's stand-in does not replace pods as its operator does, or "".
func (o *Object) WhyNoUpdate() string {
	if o.mapping.Update == nil {
		return "its mapping does not say how its operator replaces pods"
	}
	if met, found := mapping.FirstMet(o.mapping.Update.SkipIf, o.Object); found {
		return fmt.Sprintf("its mapping does not say how its operator replaces pods with %s", met)
	}
	return ""
}

func (o *Object) markRevision(pod *corev1.PodTemplateSpec) {
	m, update := o.mapping, ptr.Deref(o.mapping.Update, mapping.Update{})
	rest := &Object{Unstructured: o.DeepCopy()}
	counts := []string{m.Replicas, m.MinReplicas, ptr.Deref(m.Shards, mapping.Shards{}).Count}
	for _, path := range slices.Concat(update.Except, counts) {
		if path != "" {
			unstructured.RemoveNestedField(rest.Object, mapping.Keys(path)...)
		}
	}
	if len(update.Paths) == 0 {
		update.Paths = []string{"spec"}
	}
	parts := []any{pod}
	for _, path := range update.Paths {
		parts = append(parts, rest.at(path))
	}
	hash := fnv.New64a()
	_ = json.NewEncoder(hash).Encode(parts) // they were read from JSON, and a hash's Write cannot fail
	revision := fmt.Sprintf("%x", hash.Sum64())
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, revisionAnnotation, revision)
	if update.RevisionLabel != "" {
		pod.Labels[update.RevisionLabel] = revision
		ignoreTemplateHash(&pod.Spec)
	}
}

// ignoreTemplateHash keeps terms from matching on a label that the stand-in's pods have and the operator's do not.
func ignoreTemplateHash(spec *corev1.PodSpec) {
	without := func(keys []string) []string {
		return slices.DeleteFunc(keys, func(key string) bool { return key == appsv1.DefaultDeploymentUniqueLabelKey })
	}
	for i := range spec.TopologySpreadConstraints {
		spec.TopologySpreadConstraints[i].MatchLabelKeys = without(spec.TopologySpreadConstraints[i].MatchLabelKeys)
	}
	affinity := ptr.Deref(spec.Affinity, corev1.Affinity{})
	for _, terms := range [][]corev1.PodAffinityTerm{
		ptr.Deref(affinity.PodAffinity, corev1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution,
		ptr.Deref(affinity.PodAntiAffinity, corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution,
	} {
		for i := range terms {
			terms[i].MatchLabelKeys = without(terms[i].MatchLabelKeys)
			terms[i].MismatchLabelKeys = without(terms[i].MismatchLabelKeys)
		}
	}
}

// setStrategy gives a stand-in the operator's strategy. Where that is unknown it takes one that cannot block, so that
// only a fault of the new pods themselves fails an upgrade.
func (r *reader) setStrategy(workload runtime.Object) {
	if r.WhyNoUpdate() != "" {
		if deployment, surges := workload.(*appsv1.Deployment); surges {
			deployment.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
		}
		return
	}
	path := r.mapping.Update.Strategy[string(r.pods.runsAs)]
	switch typed := workload.(type) {
	case *appsv1.Deployment:
		typed.Spec.Strategy = appsv1.DeploymentStrategy{}
		r.into(path, &typed.Spec.Strategy)
		r.into(r.mapping.Update.RollingUpdate, &typed.Spec.Strategy.RollingUpdate)
	case *appsv1.StatefulSet:
		typed.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{}
		r.into(path, &typed.Spec.UpdateStrategy)
	case *appsv1.DaemonSet:
		typed.Spec.UpdateStrategy = appsv1.DaemonSetUpdateStrategy{}
		r.into(path, &typed.Spec.UpdateStrategy)
	}
}
