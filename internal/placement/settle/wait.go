package settle

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/util/progress"
)

// These bound a wait. Running past one is an error, never a verdict.
const (
	// StallTimeout is how long a step may stay undone while nothing in the cluster changes.
	StallTimeout = 45 * time.Second
	// Timeout is how long a cluster may keep changing.
	Timeout = 10 * time.Minute
	// recheckPeriod catches changes to what a Condition reads beyond the watched kinds.
	recheckPeriod = 100 * time.Millisecond
	// pausePerObject spaces the views. In a large cluster changes come faster than views, which would then take a core
	// from the control plane.
	pausePerObject = 100 * time.Microsecond
	// firstPause lets a small change to a large cluster, such as a cordon, end soon. The pause grows with the wait.
	firstPause = 20 * time.Millisecond
)

// Condition returns a step that is left, in words, or "" if there is none.
type Condition func(context.Context, *State) (string, error)

// Wait returns the first state in which the cluster is settled and the extra conditions hold. Each view is first shown
// to react, which plays the part of a controller that the cluster lacks.
func (w *Watcher) Wait(ctx context.Context, react Condition, extra ...Condition) (*State, error) {
	conditions := w.conditions(react, extra)
	began, lastChange := time.Now(), time.Now()
	resyncs := resyncCounts{}
	for {
		state, err := w.View(ctx)
		if err != nil {
			return nil, err
		}
		step, err := firstStep(ctx, state, conditions)
		switch {
		case err != nil || step == "":
			return state, err
		case time.Since(lastChange) > StallTimeout:
			return nil, fmt.Errorf("the cluster did not settle: nothing changed for %s, and %s", StallTimeout, step)
		case time.Since(began) > Timeout:
			return nil, fmt.Errorf("the cluster did not settle in %s: %s", Timeout, step)
		}
		progress.Step(ctx, step)
		select {
		case <-w.claimWaits:
		case <-time.After(min(time.Duration(len(state.objects))*pausePerObject, 2*recheckPeriod,
			firstPause+time.Since(began)/2)):
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-w.changed:
			lastChange = time.Now()
		case <-time.After(recheckPeriod):
			if err := resyncs.forceResync(ctx, w.api.Client, state); err != nil {
				return nil, err
			}
		}
	}
}

// Held is how a wait goes while the scheduler takes only the pods that it is given.
type Held struct {
	IsReleased func(types.UID) bool
	// Follow, if set, acts on each current view in which the pods are settled. Release acts on one that is wholly so.
	Follow, Release Condition
	// IgnoresControllers is for while they are kept from deleting pods, and so would never be settled.
	IgnoresControllers bool
}

func (w *Watcher) conditions(react Condition, extra []Condition) []Condition {
	conditions := []Condition{react, podsAreSettled, volumesAreSettled}
	if w.Held == nil {
		return slices.Concat(conditions, []Condition{w.controllersAreSettled, pendingPodsHaveNoNode}, extra,
			[]Condition{w.viewIsCurrent})
	}
	if w.Held.Follow != nil {
		conditions = append(conditions, w.viewIsCurrent, w.Held.Follow)
	}
	if !w.Held.IgnoresControllers {
		conditions = append(conditions, w.controllersAreSettled)
	}
	if conditions = append(append(conditions, extra...), w.viewIsCurrent); w.Held.Release != nil {
		conditions = append(conditions, w.Held.Release)
	}
	return conditions
}

func firstStep(ctx context.Context, state *State, conditions []Condition) (string, error) {
	for _, condition := range conditions {
		if step, err := condition(ctx, state); step != "" || err != nil {
			return step, err
		}
	}
	return "", nil
}

// viewIsCurrent holds if the cluster stores exactly what state shows. Nothing has then changed since the view, so the
// state was true of one moment.
func (w *Watcher) viewIsCurrent(ctx context.Context, state *State) (string, error) {
	stored, err := w.caches.ResourceVersions(ctx, watched...)
	seen := make(sets.Set[string], len(state.objects))
	for _, object := range state.objects {
		seen.Insert(object.GetResourceVersion())
	}
	if err != nil || !seen.Equal(sets.New(stored...)) {
		return "the watch is behind the API server", err
	}
	return "", nil
}
