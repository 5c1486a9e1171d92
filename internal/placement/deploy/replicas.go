package deploy

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/scheduling"
)

// autoscaler is the counts that a HorizontalPodAutoscaler or a ScaledObject allows, whatever the load.
type autoscaler struct {
	ref         string
	least, most int32
	// wakes is set if it starts a workload that has no replica. A HorizontalPodAutoscaler is off until there is one.
	wakes bool
}

// bound follows reconcileAutoscaler in Kubernetes' pkg/controller/podautoscaler, which exports no part of it.
func (a autoscaler) bound(count int32) int32 {
	if count == 0 && !a.wakes {
		return 0
	}
	return min(max(count, a.least), a.most)
}

// autoscalerOf returns the autoscaler that owns a workload's count, or nil.
func autoscalerOf(workload *manifest.Object, others []*manifest.Object) *autoscaler {
	for _, other := range others {
		if kind := other.GetKind(); kind != "HorizontalPodAutoscaler" && kind != "ScaledObject" {
			continue
		}
		var spec struct {
			ScaleTargetRef struct {
				APIVersion string `json:"apiVersion"`
				Kind       string `json:"kind"`
				Name       string `json:"name"`
			} `json:"scaleTargetRef"`
			MinReplicas     *int32 `json:"minReplicas"`
			MaxReplicas     *int32 `json:"maxReplicas"`
			MinReplicaCount *int32 `json:"minReplicaCount"`
			MaxReplicaCount *int32 `json:"maxReplicaCount"`
		}
		group, target := other.GroupVersionKind().Group, &spec.ScaleTargetRef
		if group == "keda.sh" {
			target.Kind = "Deployment"
		}
		if other.GetNamespace() != workload.GetNamespace() || manifest.Convert(other.Object["spec"], &spec) != nil ||
			target.Name != workload.GetName() || !isOfKind(workload, target.APIVersion, target.Kind) {
			continue
		}
		switch group {
		case "autoscaling":
			return &autoscaler{ref: other.Ref(), least: ptr.Deref(spec.MinReplicas, 1),
				most: ptr.Deref(spec.MaxReplicas, math.MaxInt32)}
		case "keda.sh":
			return scaledObject(other, ptr.Deref(spec.MinReplicaCount, 0), ptr.Deref(spec.MaxReplicaCount, 100))
		}
	}
	return nil
}

func isOfKind(object *manifest.Object, apiVersion, kind string) bool {
	named, own := schema.FromAPIVersionAndKind(apiVersion, kind), object.GroupVersionKind()
	return named.Kind == own.Kind && slices.Contains([]string{own.Group, "", "extensions"}, named.Group)
}

// scaledObject follows scaledobject_types.go in kedacore/keda. A workload that idles at zero has no pod to place, so
// it is taken as the first event wakes it.
func scaledObject(object *manifest.Object, least, most int32) *autoscaler {
	annotations := object.GetAnnotations()
	if count, err := strconv.ParseInt(annotations["autoscaling.keda.sh/paused-replicas"], 10, 32); err == nil {
		return &autoscaler{ref: object.Ref(), least: int32(count), most: int32(count), wakes: true}
	}
	if text, found := annotations["autoscaling.keda.sh/paused"]; found {
		if paused, err := strconv.ParseBool(text); paused || err != nil {
			return nil
		}
	}
	return &autoscaler{ref: object.Ref(), least: max(least, 1), most: most, wakes: true}
}

// neighbours are the objects that may bear on an item's pods, such as its autoscaler. planned are those beside it.
func (s *Installation) neighbours(item *Item, planned []*manifest.Object) []*manifest.Object {
	if slices.Contains(s.Given, item.Source) {
		return s.Input
	}
	return slices.Concat(planned, s.Given)
}

// installed returns the items with pods that the cluster holds for a workload.
func (s *Installation) installed(workload scheduling.Workload) []*Item {
	return only(s.live[workload], func(item *Item) bool { return item.ownsPods })
}

// autoscale returns the count that a workload runs with, given the one that its manifest asks for.
func (s *Installation) autoscale(item *Item, asked int32, planned []*manifest.Object) int32 {
	item.count = asked
	for _, previous := range s.installed(item.Workload) {
		if !item.Source.WritesScale() && !previous.Source.WritesScale() { // an upgrade leaves the count as it finds it
			item.count = previous.count
		}
	}
	if item.autoscaler = autoscalerOf(item.Source, s.neighbours(item, planned)); item.autoscaler == nil {
		return item.count
	}
	if item.count = item.autoscaler.bound(item.count); item.count != asked {
		s.note(item, "is scaled from %d to %d by %s", asked, item.count, item.autoscaler.ref)
	}
	return item.count
}

// WhyNotScaledTo says why the workload would not stay at a count, or "".
func (i *Item) WhyNotScaledTo(replicas int32) string {
	m := i.Source.Mapping()
	if scalesShards := m != nil && m.Shards != nil && m.Shards.Autoscaled; i.autoscaler == nil || scalesShards {
		return ""
	}
	if kept := i.autoscaler.bound(replicas); kept != replicas {
		return fmt.Sprintf("%s would scale it from %d to %d at once", i.autoscaler.ref, replicas, kept)
	}
	return ""
}
