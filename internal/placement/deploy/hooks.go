package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/placement/settle"
)

const (
	preInstall  = "pre-install"
	preUpgrade  = "pre-upgrade"
	postUpgrade = "post-upgrade"
	otherEvent  = "other"
)

// hookOrder is the order of events in a release's life.
var hookOrder = []string{
	preInstall, "post-install", "test", "test-success", preUpgrade, postUpgrade,
	"pre-rollback", "post-rollback", "pre-delete", "post-delete", otherEvent,
}

// hooksAtInstall returns the hooks whose first event this is.
func hooksAtInstall(items []*Item, event string) []*Item {
	return only(items, func(item *Item) bool {
		return item.IsHook() && event == hookOrder[slices.IndexFunc(hookOrder, func(candidate string) bool {
			return candidate == otherEvent || slices.Contains(item.hook.Events, candidate)
		})]
	})
}

func hooksFor(items []*Item, event string) []*Item {
	return only(items, func(item *Item) bool { return item.IsHook() && slices.Contains(item.hook.Events, event) })
}

// runHooks runs the hooks of one event in turn, by weight and then by name, as Helm does.
func (s *Site) runHooks(ctx context.Context, hooks []*Item) error {
	hooks = only(hooks, func(hook *Item) bool { return !hook.isGroundwork() })
	slices.SortStableFunc(hooks, func(a, b *Item) int {
		return cmp.Or(cmp.Compare(a.hook.Weight, b.hook.Weight), cmp.Compare(a.Name, b.Name))
	})
	for _, hook := range hooks {
		if err := s.runHook(ctx, hook); err != nil {
			return err
		}
	}
	for _, hook := range hooks {
		if slices.Contains(hook.hook.DeletePolicies, "hook-succeeded") {
			if err := s.remove(ctx, hook); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Site) runHook(ctx context.Context, hook *Item) error {
	if !hook.ownsPods {
		return s.apply(ctx, hook, nil)
	}
	for _, earlier := range s.roots {
		if earlier.Workload == hook.Workload && earlier.IsHook() {
			if err := s.remove(ctx, earlier); err != nil {
				return err
			}
		}
	}
	if err := s.apply(ctx, hook, nil); err != nil || hook.Refusal != "" {
		return err
	}
	if err := s.Settle(ctx); err != nil {
		return err
	}
	return s.abandonIfStuck(ctx, hook)
}

// abandonIfStuck keeps the reasons and deletes the hook. What comes later might free it, but Helm never gets that far.
func (s *Site) abandonIfStuck(ctx context.Context, hook *Item) error {
	pending := slices.DeleteFunc(settle.Under[*corev1.Pod](s.State, hook.UID), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" })
	shortfalls := s.shortfallsOf(func(item *Item) bool { return item == hook })
	if len(pending) == 0 && len(shortfalls) == 0 {
		return nil
	}
	reasons, err := s.explain(ctx, pending)
	if err != nil {
		return err
	}
	for uid, reason := range reasons {
		s.stuck[uid] = reason
	}
	s.shortfalls = append(s.shortfalls, shortfalls...)
	return s.remove(ctx, hook)
}

// finishPods ends the release's running Job and hook pods, and counts them. No container of theirs would ever exit.
// It is called on a settled cluster, so that pods that run side by side are placed side by side.
func (s *Site) finishPods(ctx context.Context) (int, error) {
	succeeded := client.RawPatch(types.StrategicMergePatchType,
		[]byte(`{"status":{"phase":"Succeeded","conditions":[{"type":"Ready","status":"False","reason":"PodCompleted"}]}}`))
	finished := 0
	for _, pod := range s.State.History {
		item := s.roots[s.State.Root(pod)]
		owner := metav1.GetControllerOfNoCopy(pod)
		runsToCompletion := owner != nil && owner.Kind == "Job" || item.IsHook() && item.UID == pod.UID
		if item.given || !runsToCompletion || pod.Deleted || podutil.IsPodTerminal(pod.Pod) || !podutil.IsPodReady(pod.Pod) {
			continue
		}
		if err := s.API.Client.Status().Patch(ctx, pod.DeepCopy(), succeeded); client.IgnoreNotFound(err) != nil {
			return 0, fmt.Errorf("ending pod %s: %w", pod.Name, err)
		}
		finished++
	}
	return finished, nil
}
