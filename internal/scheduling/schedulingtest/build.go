// Package schedulingtest builds nodes, pods and volumes for tests that need no cluster.
package schedulingtest

import (
	"fmt"

	"github.com/podfit/podfit/internal/scheduling/storage"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/podfit/podfit/internal/scheduling"
)

// The topology keys.
const (
	Host = corev1.LabelHostname
	Zone = corev1.LabelTopologyZone
)

// Nodes makes a pool of 4-CPU nodes labelled pool=name, with the zones dealt out in turn.
func Nodes(name string, count int, zones ...string) []scheduling.Node {
	nodes := make([]scheduling.Node, count)
	for i := range nodes {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%s-%d", name, i+1)}}
		node.Labels = map[string]string{"pool": name, Host: node.Name}
		if len(zones) > 0 {
			node.Labels[Zone] = zones[i%len(zones)]
		}
		node.Status.Allocatable = corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourcePods: resource.MustParse("10000"),
		}
		nodes[i] = scheduling.Node{Node: node, Pool: name}
	}
	return nodes
}

// Tainted gives each node the taint dedicated=POOL.
func Tainted(effect corev1.TaintEffect, nodes []scheduling.Node) []scheduling.Node {
	for _, node := range nodes {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: "dedicated", Value: node.Pool, Effect: effect})
	}
	return nodes
}

// Trait changes a pod.
type Trait func(*scheduling.Pod)

// Pod makes a lasting pod of Deployment/app, labelled app=app and named app-index.
func Pod(app string, index int, traits ...Trait) scheduling.Pod {
	pod := scheduling.Pod{
		Pod: &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Name: fmt.Sprintf("%s-%d", app, index), Namespace: "default", Labels: map[string]string{"app": app},
			},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}, Affinity: &corev1.Affinity{}},
		},
		Workload: scheduling.Workload{Kind: "Deployment", Namespace: "default", Name: app},
		Until:    scheduling.Forever,
	}
	for _, trait := range traits {
		trait(&pod)
	}
	return pod
}

// On binds the pod and makes it Ready.
func On(node string) Trait { return func(p *scheduling.Pod) { p.Spec.NodeName, p.Ready = node, true } }

// Given marks the pod as there before the release.
func Given(p *scheduling.Pod) { p.Given = true }

// Pinned marks the pod as created with its nodeName.
func Pinned(p *scheduling.Pod) { p.Pinned = true }

// Waves sets when the pod exists.
func Waves(from, until int) Trait { return func(p *scheduling.Pod) { p.From, p.Until = from, until } }

// Selects adds to the nodeSelector.
func Selects(key, value string) Trait {
	return func(p *scheduling.Pod) {
		if p.Spec.NodeSelector == nil {
			p.Spec.NodeSelector = map[string]string{}
		}
		p.Spec.NodeSelector[key] = value
	}
}

// Requires adds an alternative to the required node affinity.
func Requires(key string, operator corev1.NodeSelectorOperator, values ...string) Trait {
	return nodeTerm(corev1.NodeSelectorTerm{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: operator, Values: values}},
	})
}

// DaemonOn ties the pod to a node the way the DaemonSet controller does.
func DaemonOn(node string) Trait {
	return nodeTerm(corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{
		{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}},
	}})
}

func nodeTerm(term corev1.NodeSelectorTerm) Trait {
	return func(p *scheduling.Pod) {
		if p.Spec.Affinity.NodeAffinity == nil {
			p.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{},
			}
		}
		selector := p.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		selector.NodeSelectorTerms = append(selector.NodeSelectorTerms, term)
	}
}

// Tolerant tolerates every pool's taint.
func Tolerant(p *scheduling.Pod) {
	p.Spec.Tolerations = append(p.Spec.Tolerations,
		corev1.Toleration{Key: "dedicated", Operator: corev1.TolerationOpExists})
}

// CPU sets the request.
func CPU(amount string) Trait {
	return func(p *scheduling.Pod) {
		p.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
	}
}

// Port takes a host port.
func Port(port int32) Trait {
	return func(p *scheduling.Pod) { p.Spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: port}} }
}

// Priority sets the priority.
func Priority(value int32) Trait { return func(p *scheduling.Pod) { p.Spec.Priority = &value } }

func selecting(apps ...string) *metav1.LabelSelector {
	if len(apps) == 1 {
		return &metav1.LabelSelector{MatchLabels: map[string]string{"app": apps[0]}}
	}
	return &metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: "app", Operator: metav1.LabelSelectorOpIn, Values: apps},
		},
	}
}

// Avoids adds a required anti-affinity term.
func Avoids(key string, apps ...string) Trait {
	return func(p *scheduling.Pod) {
		if p.Spec.Affinity.PodAntiAffinity == nil {
			p.Spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{}
		}
		terms := &p.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, corev1.PodAffinityTerm{TopologyKey: key, LabelSelector: selecting(apps...)})
	}
}

// Joins adds a required affinity term.
func Joins(key string, apps ...string) Trait {
	return func(p *scheduling.Pod) {
		if p.Spec.Affinity.PodAffinity == nil {
			p.Spec.Affinity.PodAffinity = &corev1.PodAffinity{}
		}
		terms := &p.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, corev1.PodAffinityTerm{TopologyKey: key, LabelSelector: selecting(apps...)})
	}
}

// Spreads adds a hard spread constraint.
func Spreads(key string, maxSkew int32, apps ...string) Trait {
	return func(p *scheduling.Pod) {
		p.Spec.TopologySpreadConstraints = append(p.Spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
			TopologyKey: key, MaxSkew: maxSkew, WhenUnsatisfiable: corev1.DoNotSchedule,
			LabelSelector: selecting(apps...),
		})
	}
}

// Mounts adds a claim.
func Mounts(claim string) Trait {
	return func(p *scheduling.Pod) {
		p.Spec.Volumes = append(p.Spec.Volumes, corev1.Volume{Name: claim, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
		}})
	}
}

// Class makes a storage class that waits for the first consumer.
func Class(name, provisioner string) *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Provisioner: provisioner,
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
}

// Claim makes an unbound claim.
func Claim(name, class string, mode corev1.PersistentVolumeAccessMode) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "default"},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &class, AccessModes: []corev1.PersistentVolumeAccessMode{mode},
		},
	}
}

// Volume makes an available volume that only nodes with the label reach.
func Volume(name, class, key, value string) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName: class, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			NodeAffinity: storage.NodeAffinity(key, value),
		},
		Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeAvailable},
	}
}

// Bound binds the claim to the named volume.
func Bound(claim *corev1.PersistentVolumeClaim, volumeName string) *corev1.PersistentVolumeClaim {
	claim.Spec.VolumeName, claim.Annotations = volumeName, map[string]string{volume.AnnBindCompleted: "yes"}
	return claim
}
