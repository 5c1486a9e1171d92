package deploy

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/placement"
	"github.com/podfit/podfit/internal/placement/settle"
)

// remove deletes an item, and returns once the workloads and pods under it are gone.
func (s *Site) remove(ctx context.Context, item *Item) error {
	if _, done := s.removed[item.UID]; done || item.UID == "" {
		return nil
	}
	s.removed[item.UID] = len(s.State.History)
	// An item with a generated name is of a watched kind, so it is collected with the rest.
	if root := s.outgoing(item); root.GetName() != "" {
		if err := s.delete(ctx, root, item.UID); err != nil {
			return err
		}
	}
	if err := s.awaitWithdrawal(ctx, item.Object); err != nil {
		return err
	}
	return s.Settle(ctx)
}

// collectGarbage deletes what is under a removed item. The embedded cluster has no garbage collector. It runs at every
// view, because a controller that has not yet seen a deletion can make a new ReplicaSet or pod at any later moment.
func (s *Site) collectGarbage(ctx context.Context, state *settle.State) (string, error) {
	if len(s.removed) == 0 {
		return "", nil
	}
	garbage := slices.DeleteFunc(settle.Owned[client.Object](state), func(object client.Object) bool {
		_, isRemoved := s.removed[state.Root(object)]
		return !isRemoved || object.GetDeletionTimestamp() != nil
	})
	if len(garbage) == 0 {
		return "", nil
	}
	// Owners go first, or they would replace what they own.
	slices.SortStableFunc(garbage, func(a, b client.Object) int { return depth(a) - depth(b) })
	for _, object := range garbage {
		if err := s.delete(ctx, object, object.GetUID()); err != nil {
			return "", err
		}
	}
	return garbage[0].GetName() + " is left over", nil
}

// delete spares a later object of the same name.
func (s *Site) delete(ctx context.Context, object client.Object, uid types.UID) error {
	err := s.API.Client.Delete(ctx, object, client.Preconditions{UID: &uid}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if placement.IgnoreGone(err) != nil {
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

// isStray reports whether the pod at this place in the history was made after its workload was removed.
func (s *Site) isStray(place int) bool {
	before, isRemoved := s.removed[s.State.Root(s.State.History[place])]
	return isRemoved && place >= before
}
