package deploy

import (
	"context"
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/scheduling/storage"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/placement/settle"
)

// deleteAll deletes what the cluster has of these objects. A Namespace stays.
func (s *Installation) deleteAll(ctx context.Context, objects []*manifest.Object) error {
	var items []*Item
	for _, object := range objects {
		for _, item := range s.live[s.names[IDOf(object)]] {
			if s.installer.IsHook(object) && s.isProtected(item, object) {
				continue
			}
			items = append(items, item)
		}
	}
	return s.remove(ctx, items...)
}

// isProtected refuses a hook that is a PersistentVolumeClaim which a running pod uses. Its deletion would never end.
func (s *Installation) isProtected(item *Item, hook *manifest.Object) bool {
	if item.Kind != "PersistentVolumeClaim" {
		return false
	}
	for _, pod := range s.State.Running() {
		if slices.Contains(storage.ClaimNames(pod), client.ObjectKey{Namespace: item.Namespace, Name: item.Name}) {
			for _, next := range s.itemsOf([]*manifest.Object{hook}) {
				next.Refusal = "it is a hook, so it is deleted, and that never ends while pod " + pod.Name + " uses it"
			}
			return true
		}
	}
	return false
}

// remove deletes items, and returns once the workloads and pods under them are gone.
func (s *Installation) remove(ctx context.Context, items ...*Item) error {
	items = only(items, func(item *Item) bool { return item.UID != "" && item.Kind != "Namespace" })
	if len(items) == 0 {
		return nil
	}
	for _, item := range items {
		if item.UID == "" { // it is listed twice
			continue
		}
		s.removed[item.UID] = len(s.State.History)
		// An item with a generated name is of a watched kind, so it is collected with the rest.
		if root := s.toSend(item); root.GetName() != "" {
			if err := s.delete(ctx, root, item.UID); err != nil {
				return err
			}
		}
		item.UID = ""
		s.live[item.Workload] = only(s.live[item.Workload], func(other *Item) bool { return other != item })
		if err := s.awaitDeletion(ctx, item.Object); err != nil {
			return err
		}
	}
	return s.settleWithinStep(ctx)
}

// collectGarbage deletes what is under a removed item. The embedded cluster has no garbage collector. It runs at every
// view, because a controller that has not yet seen a deletion can make a new ReplicaSet or pod at any later moment.
func (s *Installation) collectGarbage(ctx context.Context, state *settle.State) (string, error) {
	if len(s.removed) == 0 {
		return "", nil
	}
	garbage := slices.DeleteFunc(settle.Owned[client.Object](state), func(object client.Object) bool {
		_, isRemoved := s.removed[state.Root(object)]
		_, isPod := object.(*corev1.Pod)
		return !isRemoved || isPod && object.GetDeletionTimestamp() != nil
	})
	if len(garbage) == 0 {
		return "", nil
	}
	// Owners go first, or they would replace what they own.
	slices.SortStableFunc(garbage, func(a, b client.Object) int { return depth(a) - depth(b) })
	for _, object := range garbage {
		if object.GetDeletionTimestamp() != nil { // a real cluster protects a claim even for a finished pod
			unprotect := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
			own, _ := object.DeepCopyObject().(client.Object)
			if err := s.API.Client.Patch(ctx, own, unprotect); client.IgnoreNotFound(err) != nil {
				return "", err
			}
		}
		if err := s.delete(ctx, object, object.GetUID()); err != nil {
			return "", err
		}
	}
	return garbage[0].GetName() + " is left over", nil
}

// delete spares a later object of the same name.
func (s *Installation) delete(ctx context.Context, object client.Object, uid types.UID) error {
	err := s.API.Client.Delete(ctx, object, client.Preconditions{UID: &uid},
		client.PropagationPolicy(metav1.DeletePropagationBackground))
	if cluster.IgnoreGone(err) != nil {
		return fmt.Errorf("deleting %s: %w", object.GetName(), err)
	}
	return nil
}

func depth(object client.Object) int {
	switch object.(type) {
	case *corev1.Pod:
		return 3
	case *appsv1.ReplicaSet:
		return 2
	}
	return min(len(object.GetOwnerReferences()), 1)
}

// isOrphan reports whether the pod at this place in the history was made after its workload was removed.
func (s *Installation) isOrphan(place int) bool {
	before, isRemoved := s.removed[s.State.Root(s.State.History[place])]
	return isRemoved && place >= before
}
