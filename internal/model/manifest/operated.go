package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/podfit/podfit/internal/model/mapping"
)

// Operated is what an operator makes of a mapped resource.
type Operated struct {
	// Workloads has a stand-in for each shard.
	Workloads []runtime.Object
	Budgets   []*policyv1.PodDisruptionBudget
}

// Operated returns new objects that stand for the operator's. The error names a field that the operator could not read.
func (o *Object) Operated() (Operated, error) {
	var made Operated
	pod := o.pods.template.DeepCopy()
	read := &reader{Object: o}
	read.addContainers(&pod.Spec)
	pvcs := read.addStorage(&pod.Spec)
	if roles := o.mapping.Roles; roles != nil {
		maps.Copy(pod.Labels, roles.Replica)
	}
	o.markRevision(pod)
	var names []string
	for shard := range int(o.Shards()) {
		name, own := o.standInName(""), pod.DeepCopy()
		if shard > 0 {
			name = o.standInName(fmt.Sprintf(".shard-%d", shard)) // the dot keeps it from a resource of that name
		}
		read.placeShard(own, shard)
		workload := o.standIn(name, own)
		if set, isSet := workload.(*appsv1.StatefulSet); isSet {
			set.Spec.VolumeClaimTemplates = slices.Clone(pvcs)
		}
		read.setStrategy(workload)
		legacyscheme.Scheme.Default(workload)
		made.Workloads, names = append(made.Workloads, workload), append(names, name)
	}
	made.Budgets = read.podDisruptionBudgets(names)
	return made, read.err
}

// WhyNotModelled says why the operator's pods are not those of Operated, or "".
func (o *Object) WhyNotModelled() string {
	if met, found := mapping.FirstMet(o.mapping.SkipIf, o.Object); found {
		return fmt.Sprintf("its mapping does not describe all that its operator does with %s", met)
	}
	return o.unchecked
}

// reader decodes a resource's fields, and keeps the first error.
type reader struct {
	*Object
	err error
}

// into leaves target as it is if the path is empty or absent.
func (r *reader) into(path string, target any) bool {
	value := r.at(path)
	if value == nil {
		return false
	}
	if err := Convert(value, target); err != nil && r.err == nil {
		r.err = fmt.Errorf("%s does not decode: %w", path, err)
	}
	return true
}

func (r *reader) addContainers(spec *corev1.PodSpec) {
	var ports []corev1.ContainerPort
	r.into(r.mapping.Ports, &ports)
	for _, port := range ports {
		if port.HostPort != 0 {
			port.Name, port.ContainerPort = "", cmp.Or(port.ContainerPort, port.HostPort)
			spec.Containers[0].Ports = append(spec.Containers[0].Ports, port)
		}
	}
	var sidecars []corev1.Container
	r.into(r.mapping.Sidecars, &sidecars)
	for i := range sidecars {
		if main := &spec.Containers[0]; sidecars[i].Name == r.mapping.MainContainer && sidecars[i].Name != "" {
			_ = Convert(sidecars[i].Resources, &main.Resources) // it has just decoded, and this merges the maps
			main.Ports = append(main.Ports, sidecars[i].Ports...)
			continue
		}
		// The rest may refer to what the operator adds, such as volumes.
		spec.Containers = append(spec.Containers, corev1.Container{
			Name: fmt.Sprintf("sidecar-%d", i), Image: "stand-in", Resources: sidecars[i].Resources,
			Ports: sidecars[i].Ports,
		})
	}
}

// addStorage gives the pod its volumes, and returns the PersistentVolumeClaims that a StatefulSet makes for it.
func (r *reader) addStorage(spec *corev1.PodSpec) []corev1.PersistentVolumeClaim {
	var volumes []corev1.Volume
	r.into(r.mapping.Volumes, &volumes)
	for i := range volumes {
		if volumes[i].PersistentVolumeClaim != nil || volumes[i].Ephemeral != nil {
			spec.Volumes = append(spec.Volumes, volumes[i])
		}
	}
	var templates []corev1.PersistentVolumeClaim
	r.into(r.mapping.ClaimTemplates, &templates)
	for _, pvc := range r.mapping.Claims {
		if !pvc.If.Holds(r.Object.Object) {
			continue
		}
		name, pvcSpec := "podfit-"+pvc.Name, r.pvcSpec(pvc) // no volume of the user's has this name
		if pvc.Ephemeral {
			spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{
				Ephemeral: &corev1.EphemeralVolumeSource{
					VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: pvcSpec},
				},
			}})
		} else {
			meta := metav1.ObjectMeta{Name: name}
			templates = append(templates, corev1.PersistentVolumeClaim{ObjectMeta: meta, Spec: pvcSpec})
		}
	}
	return templates
}

func (r *reader) pvcSpec(pvc mapping.Claim) corev1.PersistentVolumeClaimSpec {
	var spec corev1.PersistentVolumeClaimSpec
	r.into(pvc.Spec, &spec)
	if r.at(pvc.StorageClass) != "" {
		r.into(pvc.StorageClass, &spec.StorageClassName)
	}
	if size := *spec.Resources.Requests.Storage(); r.at(pvc.Size) != "" && r.into(pvc.Size, &size) {
		spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: size}
	}
	if len(spec.AccessModes) == 0 {
		spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	}
	return spec
}

// placeShard gives a pod what sets its shard apart from the others.
func (r *reader) placeShard(pod *corev1.PodTemplateSpec, shard int) {
	shards := r.mapping.Shards
	if shards == nil || r.pods.runsAs == mapping.DaemonSet {
		return
	}
	var zones []string
	if shards.ZonesIf.Holds(r.Object.Object) && r.into(shards.Zones, &zones) && len(zones) > 0 {
		zone := labels.Set{corev1.LabelTopologyZone: zones[shard%len(zones)]}
		pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, zone)
	}
	if r.Shards() == 1 {
		return
	}
	first, _ := strconv.Atoi(pod.Labels[shards.Label]) // after a value that is no number come 1, 2 and so on
	if shard > 0 || pod.Labels[shards.Label] == "" {
		pod.Labels[shards.Label] = strconv.Itoa(first + shard)
	}
	written, _ := r.at(r.FieldPath("topologySpreadConstraints")).([]any)
	for i := range min(len(written), len(pod.Spec.TopologySpreadConstraints)) {
		selector := pod.Spec.TopologySpreadConstraints[i].LabelSelector
		if lookup(written[i], r.mapping.SpreadOwnPodsIf) == shards.SpreadOwnPods && selector != nil {
			metav1.AddLabelToSelector(selector, shards.Label, pod.Labels[shards.Label])
		}
	}
}

func (r *reader) podDisruptionBudgets(standIns []string) []*policyv1.PodDisruptionBudget {
	var pdbs []*policyv1.PodDisruptionBudget
	for _, b := range r.mapping.Budgets {
		_, isOff := mapping.FirstMet(b.Unless, r.Object.Object)
		if isOff || r.pods.runsAs == mapping.DaemonSet {
			continue
		}
		var spec policyv1.PodDisruptionBudgetSpec
		switch {
		case r.into(b.From, &spec):
		case b.MinAvailable != "":
			spec.MinAvailable = new(intstr.Parse(b.MinAvailable))
		case b.MaxUnavailable != "":
			spec.MaxUnavailable = new(intstr.Parse(b.MaxUnavailable))
		default:
			continue
		}
		spec.Selector = &metav1.LabelSelector{
			MatchLabels: maps.Clone(b.Labels),
			MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: StandInLabel, Operator: metav1.LabelSelectorOpIn, Values: standIns},
			},
		}
		name := mapping.ExpandLabel(b.Name, cmp.Or(r.GetName(), r.standInName("")), r.GetNamespace())
		pdbs = append(pdbs, &policyv1.PodDisruptionBudget{
			TypeMeta: metav1.TypeMeta{APIVersion: policyv1.SchemeGroupVersion.String(), Kind: pdbKind},
			// With its own name it could take the place of a PodDisruptionBudget of the release.
			ObjectMeta: metav1.ObjectMeta{Name: name + ".operator", Namespace: r.GetNamespace()},
			Spec:       spec,
		})
	}
	return pdbs
}
