package scaffold

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/placement/deploy"
)

// A pool has a node in each of three zones, and is kept small enough to run in a moment.
const (
	minNodes = 3
	maxNodes = 50
)

type workload struct {
	// ref names it as reports do.
	ref         string
	spec        *corev1.PodSpec
	replicas    int
	longRunning bool
}

type nodePool struct {
	name     string
	count    int
	zones    []string
	labels   map[string]string
	taint    string
	capacity map[string]string
}

func workloadsOf(objects []*manifest.Object) []workload {
	var workloads []workload
	namesakes := deploy.Namesakes(objects, (*manifest.Object).IsWorkload)
	for _, o := range objects {
		template, _, ok := o.Template()
		if !ok {
			continue
		}
		w := workload{ref: o.Ref(), spec: &template.Spec, replicas: 1}
		if namesakes.Has(w.ref) {
			w.ref = o.GetNamespace() + "/" + w.ref
		}
		typed := o.Typed
		if standIn, mapped := o.StandIn(); mapped {
			typed = standIn
		}
		switch typed := typed.(type) {
		case *appsv1.Deployment:
			w.replicas, w.longRunning = int(ptr.Deref(typed.Spec.Replicas, 1)), true
		case *appsv1.StatefulSet:
			w.replicas, w.longRunning = int(ptr.Deref(typed.Spec.Replicas, 1)), true
		case *appsv1.DaemonSet:
			w.longRunning = true
		case *appsv1.ReplicaSet:
			w.replicas = int(ptr.Deref(typed.Spec.Replicas, 1))
		case *batchv1.Job:
			w.replicas = int(ptr.Deref(typed.Spec.Parallelism, 1))
		}
		workloads = append(workloads, w)
	}
	return workloads
}

// addPools adds a general pool, and one for each set of labels that a workload asks for. It returns the
// expectations that hold those workloads to their pools.
func (d *Draft) addPools() []*entry {
	d.newPool("general", nil)
	var expect []*entry
	made := map[string]*nodePool{}
	for _, w := range d.workloads {
		wanted := wantedLabels(w.spec)
		if len(wanted) == 0 {
			continue
		}
		id := fmt.Sprint(wanted)
		if made[id] == nil {
			made[id] = d.newPool(wanted[slices.Min(slices.Collect(maps.Keys(wanted)))], wanted)
		}
		if w.replicas > 0 {
			expect = append(expect, onlyOn(w.ref, made[id].name))
		}
	}
	return expect
}

func (d *Draft) newPool(name string, labels map[string]string) *nodePool {
	name = strings.ToLower(name)
	taken := slices.ContainsFunc(d.pools, func(p *nodePool) bool { return p.name == name })
	if taken || len(name) > 40 || len(validation.IsDNS1035Label(name)) > 0 ||
		slices.Contains([]string{"each", "true", "false"}, name) {
		name = fmt.Sprintf("pool%d", len(d.pools))
	}
	p := &nodePool{
		name: name, count: minNodes, zones: []string{"a", "b", "c"}, labels: map[string]string{},
		capacity: map[string]string{},
	}
	for _, w := range d.workloads {
		p.provideFor(w)
	}
	maps.Copy(p.labels, labels)
	if zone, fixed := p.labels[corev1.LabelTopologyZone]; fixed {
		p.zones = []string{zone}
		delete(p.labels, corev1.LabelTopologyZone)
	}
	if _, fixed := p.labels[corev1.LabelHostname]; fixed {
		p.count, p.zones = 1, p.zones[:1]
	}
	d.pools = append(d.pools, p)
	return p
}

// provideFor gives the pool the nodes, topology labels and extended resources that the workload would need on it.
func (p *nodePool) provideFor(w workload) {
	needsOwnNode := w.spec.Affinity != nil && w.spec.Affinity.PodAntiAffinity != nil &&
		len(w.spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0
	for _, container := range w.spec.Containers {
		needsOwnNode = needsOwnNode || slices.ContainsFunc(container.Ports, func(port corev1.ContainerPort) bool {
			return port.HostPort > 0 || w.spec.HostNetwork
		})
		for name, quantity := range container.Resources.Limits {
			if strings.Contains(string(name), "/") || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
				quantity.Mul(int64(max(w.replicas, 1) + 1))
				p.capacity[string(name)] = quantity.String()
			}
		}
	}
	if needsOwnNode {
		p.count = min(max(p.count, w.replicas+1), maxNodes) // one to spare, for updates and drains
	}
	for _, constraint := range w.spec.TopologySpreadConstraints {
		key := constraint.TopologyKey
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule && key != corev1.LabelHostname &&
			key != corev1.LabelTopologyZone && isLabel(key, "one") {
			p.labels[key] = "one"
		}
	}
}

// wantedLabels gives labels that satisfy the pod, besides those that every node of a suite has.
func wantedLabels(spec *corev1.PodSpec) map[string]string {
	standard := map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	wanted := map[string]string{}
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil &&
		a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		terms := a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
		for _, term := range terms[:min(1, len(terms))] {
			for _, e := range term.MatchExpressions {
				switch {
				case e.Operator == corev1.NodeSelectorOpExists && standard[e.Key] == "":
					wanted[e.Key] = "true"
				case e.Operator == corev1.NodeSelectorOpIn && len(e.Values) > 0 && !slices.Contains(e.Values,
					standard[e.Key]):
					wanted[e.Key] = e.Values[0]
				}
			}
		}
	}
	maps.Copy(wanted, spec.NodeSelector)
	maps.DeleteFunc(wanted, func(key, value string) bool {
		return value != "" && standard[key] == value || !isLabel(key, value)
	})
	return wanted
}

func isLabel(key, value string) bool {
	return len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) == 0
}
