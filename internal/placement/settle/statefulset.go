package settle

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/scheduling"
)

// statefulPods are a StatefulSet's pods.
type statefulPods struct {
	set       *appsv1.StatefulSet
	replicas  []*corev1.Pod // by ordinal; nil where there is none
	condemned []*corev1.Pod // by ordinal
}

func (s *State) statefulPodsOf(set *appsv1.StatefulSet) statefulPods {
	byName := map[string]*corev1.Pod{}
	for _, pod := range childrenOf[*corev1.Pod](s, set) {
		byName[pod.Name] = pod
	}
	m := statefulPods{set: set, replicas: make([]*corev1.Pod, *set.Spec.Replicas)}
	for i := range m.replicas {
		m.replicas[i] = byName[m.name(i)]
		delete(byName, m.name(i))
	}
	m.condemned = slices.SortedFunc(maps.Values(byName), func(a, b *corev1.Pod) int {
		return scheduling.CompareNumbered(a.Name, b.Name)
	})
	return m
}

func (m statefulPods) name(index int) string {
	if m.set.Spec.Ordinals != nil {
		index += int(m.set.Spec.Ordinals.Start)
	}
	return fmt.Sprintf("%s-%d", m.set.Name, index)
}

func isAbsent(pod *corev1.Pod) bool  { return pod == nil }
func isUnready(pod *corev1.Pod) bool { return pod == nil || !podutil.IsPodReady(pod) }

// nextForStatefulSet follows the controller's stateful_set_control.go.
func (s *State) nextForStatefulSet(set *appsv1.StatefulSet) nextAction {
	m := s.statefulPodsOf(set)
	ordered := set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	missing := count(m.replicas, isAbsent)
	for i, pod := range m.replicas {
		switch {
		case pod == nil:
			// The controller writes no status while its pod is refused, so this comes before the generation.
			return nextAction{missing: missing, creates: m.objectsOf(i)}
		case podutil.IsPodTerminal(pod):
			return nextAction{step: "has an ended pod to replace"}
		case ordered && isUnready(pod) && set.Status.ObservedGeneration >= set.Generation:
			return nextAction{missing: missing, behind: pod.Name}
		}
	}
	switch {
	case set.Status.ObservedGeneration < set.Generation:
		return nextAction{step: notObserved}
	case len(m.condemned) > 0:
		// In order, the last pod goes only if it is Ready, or the first that is not.
		if last := len(m.condemned) - 1; ordered && isUnready(m.condemned[last]) && slices.IndexFunc(m.condemned,
			isUnready) != last {
			return nextAction{}
		}
		return nextAction{step: "has pods to delete"}
	case m.canUpdate():
		return nextAction{step: "has pods to update"}
	}
	return nextAction{}
}

func (m statefulPods) isOutdated(pod *corev1.Pod) bool {
	return pod != nil && pod.Labels[appsv1.StatefulSetRevisionLabel] != m.set.Status.UpdateRevision
}

// updatable are the replicas that a rolling update covers.
func (m statefulPods) updatable() []*corev1.Pod {
	strategy := m.set.Spec.UpdateStrategy
	if strategy.Type != appsv1.RollingUpdateStatefulSetStrategyType {
		return nil
	}
	if strategy.RollingUpdate == nil {
		return m.replicas
	}
	return m.replicas[min(int(ptr.Deref(strategy.RollingUpdate.Partition, 0)), len(m.replicas)):]
}

func (m statefulPods) canUpdate() bool {
	outdated := slices.DeleteFunc(slices.Clone(m.updatable()), func(pod *corev1.Pod) bool { return !m.isOutdated(pod) })
	if len(outdated) == 0 {
		return false
	}
	rolling := m.set.Spec.UpdateStrategy.RollingUpdate
	if rolling != nil && rolling.MaxUnavailable != nil {
		// validated by the API server
		budget, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, len(m.replicas), false)
		return count(m.replicas, isUnready) < max(budget, 1) || slices.ContainsFunc(outdated, isUnready)
	}
	// Without that field the controller goes down from the last pod, and stops at one that is updated but not Ready.
	for _, pod := range slices.Backward(m.updatable()) {
		if m.isOutdated(pod) || isUnready(pod) {
			return m.isOutdated(pod)
		}
	}
	return false
}

// objectsOf returns the claims and the pod of one replica.
func (m statefulPods) objectsOf(index int) []client.Object {
	pod := podOf(m.set, &m.set.Spec.Template)
	pod.Name = m.name(index)
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, m.set.Spec.ServiceName
	// The revision is the set's name and a hash, and is too long for a label if the name is.
	metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.StatefulSetRevisionLabel, m.set.Name+"-0123456789")

	var objects []client.Object
	for _, template := range m.set.Spec.VolumeClaimTemplates {
		claim := &corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Name: template.Name + "-" + pod.Name, Namespace: pod.Namespace},
			Spec:       *template.Spec.DeepCopy(),
		}
		objects = append(objects, claim)
		pod.Spec.Volumes = append(
			slices.DeleteFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
				return volume.Name == template.Name
			}),
			corev1.Volume{Name: template.Name, VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
			}})
	}
	return append(objects, pod)
}

func (m statefulPods) unavailable() int {
	return count(m.replicas, isUnready) + len(m.condemned) +
		count(m.updatable(), func(pod *corev1.Pod) bool { return m.isOutdated(pod) && !isUnready(pod) })
}
