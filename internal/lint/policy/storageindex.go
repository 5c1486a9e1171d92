package policy

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

var (
	claimKind  = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	volumeKind = schema.GroupKind{Kind: "PersistentVolume"}
	classKind  = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
	nodeKind   = schema.GroupKind{Kind: "Node"}
)

// storageIndex finds the claims of a workload, and who else mounts them.
type storageIndex struct {
	inventory *inventory
	objects   map[identity]*item
	// mounters are the first workloads by name that mount a claim and are no Jobs, up to two that surely keep running:
	// one to stand for all, and one for when the first is the subject.
	mounters map[target][]*item
	// always holds what any workload may need: the default classes, two nodes, and the workloads that do not decode.
	always []*item
}

func newStorageIndex(inv *inventory) *storageIndex {
	nodes := inv.byKind[nodeKind]
	index := &storageIndex{
		inventory: inv, objects: map[identity]*item{}, mounters: map[target][]*item{},
		always: slices.Clone(nodes[:min(2, len(nodes))]),
	}
	running := map[target][]string{}
	for _, it := range inv.items {
		switch {
		case it.kind == claimKind || it.kind == volumeKind || it.kind == classKind:
			index.objects[it.identity()] = it
			if it.kind == classKind && it.Annotation("storageclass.kubernetes.io/is-default-class") == "true" {
				index.always = append(index.always, it)
			}
		case it.IsWorkload() && !it.sameInRego():
			index.always = append(index.always, it)
		case it.pod != nil && it.kind.Group != "batch" && !it.deleting() && metav1.GetControllerOf(it) == nil:
			for _, name := range claimNames(it) {
				key := target{it.namespace, name}
				if names := running[key]; len(names) < 2 || names[len(names)-1] == it.name {
					index.mounters[key] = append(index.mounters[key], it)
					if keepsRunning(it) {
						running[key] = append(names, it.name)
					}
				}
			}
		}
	}
	return index
}

func keepsRunning(it *item) bool {
	switch typed := it.Typed.(type) {
	case *appsv1.Deployment:
		return ptr.Deref(typed.Spec.Replicas, 1) > 0
	case *appsv1.StatefulSet: // a template may replace the volume
		return ptr.Deref(typed.Spec.Replicas, 1) > 0 && len(typed.Spec.VolumeClaimTemplates) == 0
	case *corev1.Pod:
		return typed.Spec.RestartPolicy == corev1.RestartPolicyAlways && it.Annotation("helm.sh/hook") == ""
	}
	return it.mapping == nil && it.kind.Kind == "DaemonSet"
}

func claimNames(it *item) []string {
	names := sets.New[string]()
	for i := range it.pod.Spec.Volumes {
		if claim := it.pod.Spec.Volumes[i].PersistentVolumeClaim; claim != nil {
			names.Insert(claim.ClaimName)
		}
	}
	return sets.List(names)
}

// usedBy is the `storage` narrowing, but for the autoscalers.
func (index *storageIndex) usedBy(subject *item) []*item {
	if !subject.sameInRego() {
		return slices.Clone(index.inventory.items)
	}
	found := slices.Clone(index.always)
	add := func(kind schema.GroupKind, namespace, name string) *item {
		it := index.objects[identity{kind, namespace, name}]
		if it != nil {
			found = append(found, it)
		}
		return it
	}
	addBehind := func(spec *corev1.PersistentVolumeClaimSpec) {
		add(classKind, "", ptr.Deref(spec.StorageClassName, ""))
		add(volumeKind, "", spec.VolumeName)
	}
	for _, name := range claimNames(subject) {
		found = append(found, index.mounters[target{subject.namespace, name}]...)
		if claim := add(claimKind, subject.namespace, name); claim != nil {
			if typed, ok := claim.Typed.(*corev1.PersistentVolumeClaim); ok {
				addBehind(&typed.Spec)
			}
		}
	}
	for i := range subject.pod.Spec.Volumes {
		if own := subject.pod.Spec.Volumes[i].Ephemeral; own != nil && own.VolumeClaimTemplate != nil {
			addBehind(&own.VolumeClaimTemplate.Spec)
		}
	}
	if set, ok := subject.Typed.(*appsv1.StatefulSet); ok {
		for i := range set.Spec.VolumeClaimTemplates {
			addBehind(&set.Spec.VolumeClaimTemplates[i].Spec)
		}
	}
	return found
}
