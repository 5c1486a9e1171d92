package policy

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// portIndex holds the built-in workloads that have a host port and are tied to nodes.
type portIndex struct {
	daemonSets map[int32][]*item
	pinned     map[nodePort][]*item
	// undecoded workloads may hold any port.
	undecoded []*item
	all       []*item
}

type nodePort struct {
	node string
	port int32
}

func newPortIndex(items []*item) *portIndex {
	index := &portIndex{daemonSets: map[int32][]*item{}, pinned: map[nodePort][]*item{}, all: items}
	for _, it := range items {
		if it.IsWorkload() && it.pod == nil {
			index.undecoded = append(index.undecoded, it)
		}
		if it.pod == nil || it.mapping != nil {
			continue
		}
		for _, port := range hostPorts(&it.pod.Spec) {
			if it.kind.Kind == "DaemonSet" {
				index.daemonSets[port] = append(index.daemonSets[port], it)
				continue
			}
			for _, node := range namedNodes(it) {
				index.pinned[nodePort{node, port}] = append(index.pinned[nodePort{node, port}], it)
			}
		}
	}
	return index
}

// rivals returns the workloads that have a host port of the subject's, and may have to share a node with it.
func (index *portIndex) rivals(subject *item) []*item {
	if !subject.sameInRego() {
		return slices.Clone(index.all)
	}
	found := slices.Clone(index.undecoded)
	for _, port := range hostPorts(&subject.pod.Spec) {
		for _, other := range index.daemonSets[port] {
			if !labels.Conflicts(subject.pod.Spec.NodeSelector, other.pod.Spec.NodeSelector) {
				found = append(found, other)
			}
		}
		for _, node := range namedNodes(subject) {
			found = append(found, index.pinned[nodePort{node, port}]...)
		}
	}
	return found
}

func hostPorts(spec *corev1.PodSpec) []int32 {
	var ports []int32
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			for _, port := range containers[i].Ports {
				if port.HostPort > 0 || spec.HostNetwork {
					ports = append(ports, cmp.Or(port.HostPort, port.ContainerPort))
				}
			}
		}
	}
	return ports
}

// namedNodes lists the nodes that a workload names, by name or by hostname.
func namedNodes(it *item) []string {
	var names []string
	if it.pod.Spec.NodeName != "" {
		names = append(names, it.pod.Spec.NodeName)
	}
	for _, named := range namedLabels(it) {
		if named.key == corev1.LabelHostname {
			names = append(names, named.value)
		}
	}
	for _, term := range requiredNodes(it).NodeSelectorTerms {
		for _, field := range term.MatchFields {
			names = append(names, field.Values...)
		}
	}
	return names
}
