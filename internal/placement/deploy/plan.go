package deploy

import (
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/cluster"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/owners"
	"github.com/podfit/podfit/internal/placement/settle"
	"github.com/podfit/podfit/internal/placement/volumes"
	"github.com/podfit/podfit/internal/scheduling"
)

// Item is an object of the input, made ready for the cluster.
type Item struct {
	scheduling.Workload
	Source *manifest.Object
	// Object is what is sent. It may be of another kind than Source, as a Job stands for a CronJob.
	Object client.Object
	// UID is empty while the object is not on the cluster.
	UID types.UID
	// Refusal says why it was not.
	Refusal string
	// Operated is set on a custom resource that a running operator serves.
	Operated bool

	ownsPods bool
	given    bool
	isHook   bool
	// abandoned is set on a hook that hung. It is not run again, so that its pods are counted once.
	abandoned bool
	// isApplied is set on what was applied ahead of the installer's steps.
	isApplied bool
	// unjudged says why podfit cannot place its pods. It is then not applied.
	unjudged string

	// count is the one that autoscaler, if there is one, has left it with.
	count      int32
	autoscaler *autoscaler
	// unknownUpdate says why a stand-in that an upgrade changes does not show what the operator would do.
	unknownUpdate string
}

// IsHook reports whether the item is a hook of Helm or Argo CD.
func (i *Item) IsHook() bool { return i.isHook }

// bearsOnPlacement lists the kinds that are applied besides workloads, each before what needs it.
var bearsOnPlacement = []schema.GroupKind{
	{Kind: "Namespace"},
	{Group: "storage.k8s.io", Kind: "StorageClass"},
	{Group: "scheduling.k8s.io", Kind: "PriorityClass"},
	{Kind: "LimitRange"},
	{Kind: "ResourceQuota"},
	{Kind: "PersistentVolume"},
	{Kind: "PersistentVolumeClaim"},
	{Group: "policy", Kind: "PodDisruptionBudget"},
	{Group: "node.k8s.io", Kind: "RuntimeClass"},
}

// readByOperators are applied too when an operator runs, as it may wait for what its resources name.
var readByOperators = []schema.GroupKind{{Kind: "ServiceAccount"}, {Kind: "ConfigMap"}, {Kind: "Secret"}}

// rank is an item's place in the order of applying, or -1 if it is not applied.
func (s *Installation) rank(item *Item) int {
	order := bearsOnPlacement
	if s.Settings.Profiles.HasDefaultSpreads() { // which count the pods that a pod's Services select
		order = slices.Concat(order, []schema.GroupKind{{Kind: "Service"}})
	}
	if len(s.Operated) > 0 {
		order = slices.Concat(order, readByOperators, s.Operated)
	}
	if pod, isPod := item.Object.(*corev1.Pod); isPod && s.IsChart && pod.Spec.RuntimeClassName != nil {
		// Helm creates a RuntimeClass after the workloads. Only a bare Pod gets no second try.
		return slices.Index(order, schema.GroupKind{Group: nodev1.GroupName, Kind: "RuntimeClass"}) - 1
	}
	if item.scalesDownReferenced() { // its operator acts only once the Deployment is there
		return len(order) + 1
	}
	if item.ownsPods {
		return len(order)
	}
	return slices.Index(order, item.Source.GroupVersionKind().GroupKind())
}

// plan picks the objects to apply, in order.
func (s *Installation) plan(objects []*manifest.Object) []*Item {
	s.name(objects)
	var items []*Item
	for _, object := range objects {
		if slices.Contains(s.Settings.Policies, object) { // the cluster has it already
			continue
		}
		item := &Item{
			Workload: s.names[IDOf(object)],
			Source:   object, ownsPods: s.IsWorkload(object),
			Operated: slices.Contains(s.Operated, object.GroupVersionKind().GroupKind()),
		}
		if s.rank(item) < 0 || isOwnedWithin(object, objects) {
			s.notApplied.Insert(item.String())
			continue
		}
		for _, part := range s.standIns(item, objects) {
			s.prepare(part, objects)
			items = append(items, part)
		}
	}
	slices.SortStableFunc(items, func(a, b *Item) int { return s.rank(a) - s.rank(b) })
	s.leaveOutUnjudged(items)
	return items
}

// isOwnedWithin spots the ReplicaSets and pods in `kubectl get` output, which their owner will make anew.
func isOwnedWithin(object *manifest.Object, all []*manifest.Object) bool {
	return len(object.GetOwnerReferences()) > 0 && owners.Find(all)[object] != nil
}

func (s *Installation) prepare(item *Item, all []*manifest.Object) {
	switch {
	case item.Object != nil: // a stand-in
	case item.Source.Typed == nil:
		item.Object = item.Source.DeepCopy()
	default:
		item.Object, _ = item.Source.Typed.DeepCopyObject().(client.Object)
	}
	switch typed := item.Object.(type) {
	case *batchv1.CronJob:
		job := &batchv1.Job{ObjectMeta: typed.Spec.JobTemplate.ObjectMeta, Spec: typed.Spec.JobTemplate.Spec}
		job.Name, job.Namespace = typed.Name+"-podfit", typed.Namespace
		item.Object = job
	case *corev1.Namespace:
		for key := range typed.Labels {
			if strings.HasPrefix(key, "pod-security.kubernetes.io/") {
				delete(typed.Labels, key)
			}
		}
	case *corev1.Service:
		typed.Spec = corev1.ServiceSpec{Selector: typed.Spec.Selector, ClusterIP: corev1.ClusterIPNone}
	case *corev1.ResourceQuota:
		typed.Spec.Hard = settle.QuotaResources(typed.Spec.Hard)
	case *storagev1.StorageClass:
		volumes.Adopt(typed, hasVolumes(slices.Concat(s.Input, all), typed.Name))
	case *nodev1.RuntimeClass:
		typed.Handler = "runc" // the one that kind's nodes have
	}
	clearServerFields(item.Object)
	if item.ownsPods {
		s.prepareWorkload(item, all)
	}
}

// clearServerFields drops what an object brought along from the cluster that it was read from.
func clearServerFields(object client.Object) {
	object.SetUID("")
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	object.SetOwnerReferences(nil)
	object.SetFinalizers(nil)
	object.SetDeletionTimestamp(nil)
	// A ReplicationController's labels may be the very map that is its selector.
	labels := map[string]string{cluster.AppliedLabel: "true"}
	for key, value := range object.GetLabels() {
		labels[key] = value
	}
	object.SetLabels(labels)
}

func hasVolumes(objects []*manifest.Object, class string) bool {
	return slices.ContainsFunc(objects, func(object *manifest.Object) bool {
		pv, isVolume := object.Typed.(*corev1.PersistentVolume)
		return isVolume && pv.Spec.StorageClassName == class
	})
}
