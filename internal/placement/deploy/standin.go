package deploy

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	quota "k8s.io/apiserver/pkg/quota/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	corev1defaults "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/cluster/nodes"
)

// toSend is an item's object as the cluster gets it.
func (s *Installation) toSend(item *Item) client.Object {
	object, _ := item.Object.DeepCopyObject().(client.Object)
	if spec, _ := podSpecOf(object); spec != nil && s.API.HasKubelets {
		*spec = standIn(spec, s.API.StandInImage)
		renameNodes(spec, s.RealName)
	}
	return object
}

// standIn is a pod that the scheduler cannot tell from spec's, and that needs no image, secret or volume to start.
func standIn(spec *corev1.PodSpec, image string) corev1.PodSpec {
	selector := map[string]string{nodes.PooledLabel: "true"}
	for key, value := range spec.NodeSelector {
		selector[key] = value
	}
	return corev1.PodSpec{
		NodeSelector: selector, NodeName: spec.NodeName, Affinity: spec.Affinity, Tolerations: spec.Tolerations,
		TopologySpreadConstraints: spec.TopologySpreadConstraints, SchedulingGates: spec.SchedulingGates,
		PriorityClassName: spec.PriorityClassName, Priority: spec.Priority, PreemptionPolicy: spec.PreemptionPolicy,
		RuntimeClassName: spec.RuntimeClassName, Overhead: spec.Overhead, Resources: spec.Resources,
		HostNetwork: spec.HostNetwork, RestartPolicy: spec.RestartPolicy,
		ActiveDeadlineSeconds:        spec.ActiveDeadlineSeconds,
		AutomountServiceAccountToken: new(false),
		// It has nothing to finish, and a kubelet takes seconds to report that a pod has stopped.
		TerminationGracePeriodSeconds: new(int64),
		Containers:                    standInContainers(spec, image),
		Volumes: slices.DeleteFunc(slices.Clone(spec.Volumes), func(volume corev1.Volume) bool {
			return volume.PersistentVolumeClaim == nil && volume.Ephemeral == nil
		}),
	}
}

// standInContainers has one for each container that keeps running, as a LimitRange's defaults go by container. What
// an init container asks for beyond their sum is added to the first.
func standInContainers(spec *corev1.PodSpec, image string) []corev1.Container {
	original := &corev1.Pod{Spec: *spec.DeepCopy()}
	corev1defaults.SetObjectDefaults_Pod(original) // requests from limits, host ports from hostNetwork
	sidecars := slices.DeleteFunc(slices.Clone(original.Spec.InitContainers), func(init corev1.Container) bool {
		return ptr.Deref(init.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways
	})
	var containers []corev1.Container
	for _, container := range slices.Concat(original.Spec.Containers, sidecars) {
		containers = append(containers, corev1.Container{
			Name: container.Name, Image: image, ImagePullPolicy: corev1.PullIfNotPresent,
			Resources: container.Resources,
			Ports: slices.DeleteFunc(slices.Clone(container.Ports), func(port corev1.ContainerPort) bool {
				return port.HostPort == 0
			}),
		})
	}
	if len(containers) == 0 {
		return nil
	}
	excess := quota.RemoveZeros(quota.SubtractWithNonNegativeResult(
		resourcehelper.AggregateContainerRequests(original, resourcehelper.PodResourcesOptions{}),
		resourcehelper.AggregateContainerRequests(&corev1.Pod{Spec: corev1.PodSpec{Containers: containers}},
			resourcehelper.PodResourcesOptions{})))
	if len(excess) > 0 {
		first := &containers[0].Resources
		// Only cpu, memory and disk may be requested without a limit.
		unlimited := quota.Difference([]corev1.ResourceName{
			corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage,
		}, quota.ResourceNames(first.Limits))
		first.Requests = quota.Add(first.Requests, excess)
		first.Limits = quota.Add(first.Limits,
			quota.Mask(excess, quota.Difference(quota.ResourceNames(excess), unlimited)))
	}
	return containers
}

// renameNodes changes, in place, every node name in a spec.
func renameNodes(spec *corev1.PodSpec, rename func(string) string) {
	if spec.NodeName != "" {
		spec.NodeName = rename(spec.NodeName)
	}
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return
	}
	var terms []corev1.NodeSelectorTerm
	if required := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		terms = slices.Clone(required.NodeSelectorTerms)
	}
	for _, preferred := range spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
		terms = append(terms, preferred.Preference)
	}
	for _, term := range terms {
		for _, field := range term.MatchFields {
			for i, name := range field.Values {
				if field.Key == metav1.ObjectNameField {
					field.Values[i] = rename(name)
				}
			}
		}
	}
}
