package manifest

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/podfit/podfit/internal/model/mapping"
)

// StandInLabel selects a stand-in's pods, which the operator's own labels need not do alone.
const StandInLabel = "podfit-stand-in"

const (
	maxLabelLength = validation.LabelValueMaxLength
	// maxStandInName leaves room for the revision hash that a StatefulSet adds to its name in a label.
	maxStandInName = 52
)

// StandIn returns a new StatefulSet, Deployment or DaemonSet that makes the pods of a mapped resource as its
// operator would. It is named after the resource's kind and name.
func (o *Object) StandIn() (runtime.Object, bool) {
	if o.pods == nil {
		return nil, false
	}
	return o.standIn(o.standInName(""), o.pods.template.DeepCopy()), true
}

func (o *Object) standIn(name string, pod *corev1.PodTemplateSpec) runtime.Object {
	meta := metav1.ObjectMeta{Name: name, Namespace: o.GetNamespace()}
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{StandInLabel: name}}
	template := *pod
	template.Labels[StandInLabel] = name

	var standIn runtime.Object
	switch replicas := new(o.pods.replicas); o.pods.runsAs {
	case mapping.DaemonSet:
		standIn = &appsv1.DaemonSet{
			ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template},
		}
	case mapping.Deployment:
		standIn = &appsv1.Deployment{
			ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: replicas, Selector: selector, Template: template},
		}
	default:
		standIn = &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
			Replicas: replicas, Selector: selector, Template: template,
			PodManagementPolicy: appsv1.ParallelPodManagement,
		}}
	}
	standIn.GetObjectKind().SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(string(o.pods.runsAs)))
	legacyscheme.Scheme.Default(standIn)
	return standIn
}

func (o *Object) standInName(suffix string) string {
	return fitName(strings.ToLower(o.GetKind()) + "-" + cmp.Or(o.GetName(), o.GetGenerateName()) + suffix)
}

// fitName makes a DNS label of a name, and keeps different names apart.
func fitName(whole string) string {
	if len(whole) <= maxStandInName && len(validation.IsDNS1123Label(whole)) == 0 {
		return whole
	}
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(whole)) // a hash's Write cannot fail
	suffix := fmt.Sprintf("-%08x", hash.Sum32())
	return shorten(strings.ReplaceAll(whole, ".", "-"), maxStandInName-len(suffix)) + suffix
}

// shorten cuts a name or a label's value so that it still ends in a letter or digit.
func shorten(text string, length int) string {
	return strings.TrimRight(text[:min(len(text), length)], "-._")
}

// addOperatorsPart completes the pod spec with what the mapping says that the operator adds.
func (r *review) addOperatorsPart(m *mapping.Mapping) {
	spec := &r.pods.template.Spec
	if len(spec.Containers) == 0 {
		spec.Containers = []corev1.Container{{Name: "main"}}
	}
	for i := range spec.Containers {
		spec.Containers[i].Image = cmp.Or(spec.Containers[i].Image, "stand-in")
	}
	var resources corev1.ResourceRequirements
	if value := r.at(m.Resources); value != nil && Convert(value, &resources) == nil {
		spec.Containers[0].Resources = resources
	}
	own := map[string]string{}
	for key := range m.Labels {
		own[key] = r.pods.template.Labels[key]
	}
	if r.Shards() > 1 {
		delete(own, m.Shards.Label)
	}
	r.spreadOwnPods(m, own)
	r.keepOwnPodsApart(m.AntiAffinity, own)
}

func (r *review) spreadOwnPods(m *mapping.Mapping, own map[string]string) {
	written, _ := r.at(r.inResource(m, "topologySpreadConstraints")).([]any)
	for i := range min(len(written), len(r.pods.template.Spec.TopologySpreadConstraints)) {
		if m.SpreadOwnPodsIf == "" || lookup(written[i], m.SpreadOwnPodsIf) == nil {
			continue
		}
		constraint := &r.pods.template.Spec.TopologySpreadConstraints[i]
		constraint.LabelSelector = cmp.Or(constraint.LabelSelector, &metav1.LabelSelector{})
		if constraint.LabelSelector.MatchLabels == nil {
			constraint.LabelSelector.MatchLabels = map[string]string{}
		}
		maps.Copy(constraint.LabelSelector.MatchLabels, own)
	}
}

// keepOwnPodsApart adds the operator's term after the user's, so that their indexes stay true.
func (r *review) keepOwnPodsApart(settings *mapping.AntiAffinity, own map[string]string) {
	if settings == nil {
		return
	}
	r.checkChoice(settings.Type, settings.Types)
	if r.at(settings.Enabled) == false {
		return
	}
	key, _ := r.at(settings.TopologyKey).(string)
	if key != "" && len(validation.IsQualifiedName(key)) > 0 {
		r.refuse(fmt.Sprintf("%s: %q is not a label's key", settings.TopologyKey, key))
		r.report(InvalidField, settings.TopologyKey, fmt.Sprintf("%q is not a label's key", key),
			"Use the key of a node label.")
		return
	}
	spec := &r.pods.template.Spec
	spec.Affinity = cmp.Or(spec.Affinity, &corev1.Affinity{})
	spec.Affinity.PodAntiAffinity = cmp.Or(spec.Affinity.PodAntiAffinity, &corev1.PodAntiAffinity{})
	apart := spec.Affinity.PodAntiAffinity
	term := corev1.PodAffinityTerm{
		LabelSelector: &metav1.LabelSelector{MatchLabels: own}, TopologyKey: cmp.Or(key, corev1.LabelHostname),
	}
	if r.at(settings.Type) == "required" {
		apart.RequiredDuringSchedulingIgnoredDuringExecution = append(
			apart.RequiredDuringSchedulingIgnoredDuringExecution, term)
		return
	}
	apart.PreferredDuringSchedulingIgnoredDuringExecution = append(
		apart.PreferredDuringSchedulingIgnoredDuringExecution,
		corev1.WeightedPodAffinityTerm{Weight: 100, PodAffinityTerm: term})
}

// checkChoice reports a value that the operator's webhook refuses.
func (r *review) checkChoice(path string, choices []string) {
	value := r.at(path)
	if text, _ := value.(string); len(choices) == 0 || value == nil || value == "" || slices.Contains(choices, text) {
		return
	}
	wanted := strings.Join(choices, " or ")
	message := fmt.Sprintf("%s is %q, but the operator takes only %s", lastStep(path), fmt.Sprint(value), wanted)
	r.refuse(message)
	r.report(InvalidField, path, message, "Write "+wanted+".")
}
