package pool

import (
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	defaultOS   = "linux"
	defaultArch = "amd64"
)

// ample is more than any release asks for, yet small enough for the scheduler's 64-bit scoring arithmetic.
func ample() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("1M"),
		corev1.ResourceMemory:           resource.MustParse("16Pi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("16Pi"),
		corev1.ResourcePods:             resource.MustParse("1M"),
	}
}

// Nodes makes the pool's nodes: named, labelled, tainted and Ready. They share no memory with the pool or each other.
func (p Pool) Nodes() []*corev1.Node {
	capacity := ample()
	maps.Copy(capacity, p.Capacity)
	nodes := make([]*corev1.Node, p.Count)
	for i := range nodes {
		name := p.Name + "-" + strconv.Itoa(i+1)
		labels := map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: defaultOS, corev1.LabelArchStable: defaultArch}
		maps.Copy(labels, p.Labels)
		if len(p.Zones) > 0 {
			zone := p.Zones[i%len(p.Zones)]
			labels[corev1.LabelTopologyZone] = zone
			for _, key := range p.ZoneLabels {
				labels[key] = zone
			}
		}
		nodes[i] = &corev1.Node{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
			Spec:       corev1.NodeSpec{Taints: slices.Clone(p.Taints)},
			Status: corev1.NodeStatus{
				Capacity:    capacity.DeepCopy(),
				Allocatable: capacity.DeepCopy(),
				Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			},
		}
	}
	return nodes
}

// Zones lists, in order, the zones that hold a node of the pools.
func Zones(pools []Pool) []string {
	var zones []string
	for _, p := range pools {
		zones = append(zones, p.Zones[:min(p.Count, len(p.Zones))]...)
		if zone, ok := p.Labels[corev1.LabelTopologyZone]; ok && len(p.Zones) == 0 {
			zones = append(zones, zone)
		}
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}
