package filter

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Signature is equal for pods that the filters cannot tell apart, claims aside. Of the labels, only the keys that some
// selector reads count, so the members of a StatefulSet share a shape.
func Signature(pod *corev1.Pod, readKeys sets.Set[string]) (string, error) {
	like := corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Labels: map[string]string{}}, Spec: pod.Spec,
	}
	for key, value := range pod.Labels {
		if readKeys.Has(key) {
			like.Labels[key] = value
		}
	}
	like.Spec.Hostname, like.Spec.Volumes = "", InlineDisks(pod)
	like.Spec.Containers, like.Spec.InitContainers = demands(pod.Spec.Containers), demands(pod.Spec.InitContainers)
	data, err := like.Marshal()
	if err != nil {
		return "", fmt.Errorf("encoding pod %s: %w", pod.Name, err)
	}
	return string(data), nil
}

// demands keeps what containers ask of a node.
func demands(containers []corev1.Container) []corev1.Container {
	kept := make([]corev1.Container, len(containers))
	for i := range containers {
		c := &containers[i]
		kept[i] = corev1.Container{
			Resources: c.Resources, Ports: c.Ports, RestartPolicy: c.RestartPolicy,
			RestartPolicyRules: c.RestartPolicyRules,
		}
	}
	return kept
}

// InlineDisks are the volumes that two pods on a node may be unable to share.
func InlineDisks(pod *corev1.Pod) []corev1.Volume {
	var disks []corev1.Volume
	for i := range pod.Spec.Volumes {
		v := &pod.Spec.Volumes[i]
		if v.GCEPersistentDisk != nil || v.AWSElasticBlockStore != nil || v.ISCSI != nil || v.RBD != nil {
			disks = append(disks, *v)
		}
	}
	return disks
}

// SelectorKeys adds the pod label keys that the pod's hard rules read.
func SelectorKeys(pod *corev1.Pod, keys sets.Set[string]) {
	add := func(selector *metav1.LabelSelector) {
		if selector == nil {
			return
		}
		for key := range selector.MatchLabels {
			keys.Insert(key)
		}
		for _, requirement := range selector.MatchExpressions {
			keys.Insert(requirement.Key)
		}
	}
	for _, term := range AffinityTerms(pod) {
		add(term.LabelSelector)
	}
	for _, term := range AntiAffinityTerms(pod) {
		add(term.LabelSelector)
	}
	for _, constraint := range HardSpreads(pod) {
		add(constraint.LabelSelector)
		keys.Insert(constraint.MatchLabelKeys...)
	}
}

// AffinityTerms returns a pod's required pod affinity.
func AffinityTerms(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if a := pod.Spec.Affinity; a != nil && a.PodAffinity != nil {
		return a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

// AntiAffinityTerms returns a pod's required pod anti-affinity.
func AntiAffinityTerms(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if a := pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		return a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

// NodeTerms returns a pod's required node affinity.
func NodeTerms(pod *corev1.Pod) []corev1.NodeSelectorTerm {
	a := pod.Spec.Affinity
	if a == nil || a.NodeAffinity == nil || a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
}

// HardSpreads returns a pod's DoNotSchedule constraints.
func HardSpreads(pod *corev1.Pod) []corev1.TopologySpreadConstraint {
	var hard []corev1.TopologySpreadConstraint
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			hard = append(hard, constraint)
		}
	}
	return hard
}
