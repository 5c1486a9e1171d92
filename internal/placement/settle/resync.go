package settle

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// maxResyncs lets a cluster that is truly stuck go quiet, and so reach the stall timeout.
const maxResyncs = 3

// resyncCounts counts how often an object was touched while the release had one number of pods.
type resyncCounts map[resyncKey]int

type resyncKey struct {
	uid  types.UID
	pods int
}

// forceResync makes a controller look at an object now, instead of minutes later. A controller backs off after
// admission has refused its pods, and the disruption controller follows only one of the budgets that cover a pod. It
// changes when the step is taken, never which.
func (r resyncCounts) forceResync(ctx context.Context, c client.Client, state *State) error {
	if state.needsResync == nil {
		return nil
	}
	key := resyncKey{state.needsResync.GetUID(), len(state.History)}
	if r[key]++; r[key] > maxResyncs {
		return nil
	}
	return Touch(ctx, c, state.needsResync, time.Now().UnixNano())
}

// Touch sets an annotation that means nothing, so that whatever watches the object looks again if stamp is new.
func Touch(ctx context.Context, c client.Client, object client.Object, stamp int64) error {
	own, _ := object.DeepCopyObject().(client.Object)
	patch := client.RawPatch(types.MergePatchType,
		fmt.Appendf(nil, `{"metadata":{"annotations":{"podfit/touched":"%d"}}}`, stamp))
	if err := c.Patch(ctx, own, patch); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("touching %s: %w", object.GetName(), err)
	}
	return nil
}
