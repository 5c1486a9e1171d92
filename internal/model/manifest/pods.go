package manifest

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
)

// repeatedLabelKey is the origin that validation gives to a key in both matchLabelKeys and labelSelector.
const repeatedLabelKey = "duplicatedLabelKeys"

// controllerLabels are the usual matchLabelKeys that each kind's controller adds to its pods. Any value will do.
var controllerLabels = map[string]labels.Set{
	"Deployment":  {appsv1.DefaultDeploymentUniqueLabelKey: "x"},
	"StatefulSet": {appsv1.ControllerRevisionHashLabelKey: "x"},
	"DaemonSet":   {appsv1.ControllerRevisionHashLabelKey: "x"},
	"Job":         {batchv1.JobNameLabel: "x", batchv1.ControllerUidLabel: "x"},
	"CronJob":     {batchv1.JobNameLabel: "x", batchv1.ControllerUidLabel: "x"},
}

// podRejections reports the scheduling fields that the API server takes in a template but refuses in a pod made from
// it. locate turns a path in the pod spec into one in the reviewed object.
func (r *review) podRejections(kind string, template *corev1.PodTemplateSpec, locate func(podPath string) string) {
	if kind == "Pod" || r.Invalid || !mayFailAsPod(&template.Spec) {
		return
	}
	pod := &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Name: "pod", Namespace: "default", Labels: labels.Merge(controllerLabels[kind], template.Labels),
		},
		Spec: *template.Spec.DeepCopy(),
	}
	legacyscheme.Scheme.Default(pod)
	for _, err := range validate(pod) {
		// The controller completes the rest of the pod, as with a StatefulSet's volumes.
		path := locate(strings.TrimPrefix(err.Field, "spec."))
		if r.layout.schedules(path) && !r.isExplained(path, err) && len(r.findings) < maxMisfits {
			path = r.refine(path, err)
			message := "Kubernetes rejects " + r.fieldName(path) + " in every pod of the " + r.GetKind() + ": " +
				describeRejection(err)
			r.report(InvalidField, path, message, rejectionFix(err))
		}
	}
}

// mayFailAsPod spares nearly every template a second validation.
func mayFailAsPod(spec *corev1.PodSpec) bool {
	if spec.NodeName != "" && len(spec.SchedulingGates) > 0 {
		return true
	}
	for _, constraint := range spec.TopologySpreadConstraints {
		if namesAny(constraint.LabelSelector, constraint.MatchLabelKeys) {
			return true
		}
	}
	if spec.Affinity == nil {
		return false
	}
	near, apart := spec.Affinity.PodAffinity, spec.Affinity.PodAntiAffinity
	return near != nil && repeatsKey(near.RequiredDuringSchedulingIgnoredDuringExecution,
		near.PreferredDuringSchedulingIgnoredDuringExecution) ||
		apart != nil && repeatsKey(apart.RequiredDuringSchedulingIgnoredDuringExecution,
			apart.PreferredDuringSchedulingIgnoredDuringExecution)
}

func repeatsKey(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) bool {
	repeats := func(term corev1.PodAffinityTerm) bool { return namesAny(term.LabelSelector, term.MatchLabelKeys) }
	return slices.ContainsFunc(required, repeats) ||
		slices.ContainsFunc(preferred, func(weighted corev1.WeightedPodAffinityTerm) bool {
			return repeats(weighted.PodAffinityTerm)
		})
}

func namesAny(selector *metav1.LabelSelector, keys []string) bool {
	return selector != nil && slices.ContainsFunc(keys, func(key string) bool {
		_, named := selector.MatchLabels[key]
		return named || slices.ContainsFunc(selector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool {
			return e.Key == key
		})
	})
}
