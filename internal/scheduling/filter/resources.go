package filter

import (
	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

// Requests returns what a pod takes of a node, in the scheduler's units.
func Requests(pod fwk.PodInfo) map[corev1.ResourceName]int64 {
	return amounts(pod.CalculateResource().Resource, 1)
}

// Allocatable returns what a node has, in the same units.
func Allocatable(node fwk.NodeInfo) map[corev1.ResourceName]int64 {
	return amounts(node.GetAllocatable(), node.GetAllocatable().GetAllowedPodNumber())
}

func amounts(resources fwk.Resource, pods int) map[corev1.ResourceName]int64 {
	byName := map[corev1.ResourceName]int64{
		corev1.ResourceCPU: resources.GetMilliCPU(), corev1.ResourceMemory: resources.GetMemory(),
		corev1.ResourceEphemeralStorage: resources.GetEphemeralStorage(), corev1.ResourcePods: int64(pods),
	}
	for name, value := range resources.GetScalarResources() {
		byName[name] = value
	}
	return byName
}
