package lifecycle

import (
	"cmp"
	"slices"

	release "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/podfit/podfit/internal/model/manifest"
)

const resourcePolicy = "helm.sh/resource-policy"

var helmEvents = []release.HookEvent{
	release.HookPreInstall, release.HookPostInstall, release.HookPreUpgrade, release.HookPostUpgrade,
	release.HookPreRollback, release.HookPostRollback, release.HookPreDelete, release.HookPostDelete, release.HookTest,
}

// Helm is `helm install --wait` and its kin. A test holds it to Helm's own actions.
type Helm struct{}

// IsHook is false for an unknown event. Helm renders no such object, so it came from a plain manifest.
func (Helm) IsHook(o *manifest.Object) bool {
	return slices.ContainsFunc(helmEvents, func(event release.HookEvent) bool { return runsAt(o, event) })
}

// Install runs the pre-install hooks, creates the resources and runs the post-install hooks.
func (h Helm) Install(objects []*manifest.Object) []Step {
	resources := h.resources(objects)
	return slices.Concat(
		helmHooks(objects, release.HookPreInstall),
		step(Apply, resources...), step(Wait, resources...),
		helmHooks(objects, release.HookPostInstall),
	)
}

// Upgrade also deletes the resources that the new revision lacks. It leaves old hooks alone.
func (h Helm) Upgrade(from, to []*manifest.Object) []Step {
	resources := h.resources(to)
	unwanted := only(dropped(h.resources(from), resources), func(o *manifest.Object) bool {
		return o.Annotation(resourcePolicy) != "keep"
	})
	return slices.Concat(
		helmHooks(to, release.HookPreUpgrade),
		step(Apply, resources...), step(Delete, unwanted...), step(Wait, resources...),
		helmHooks(to, release.HookPostUpgrade),
	)
}

// Uninstall spares a resource with a resource policy, whatever its value.
func (h Helm) Uninstall(objects []*manifest.Object) (before, after []Step) {
	unwanted := only(h.resources(objects), func(o *manifest.Object) bool { return o.Annotation(resourcePolicy) == "" })
	return helmHooks(objects, release.HookPreDelete),
		slices.Concat(step(Delete, unwanted...), helmHooks(objects, release.HookPostDelete))
}

// LaterHooks are those of `helm test`, `helm upgrade` and `helm rollback`.
func (Helm) LaterHooks(objects []*manifest.Object) [][]Step {
	return [][]Step{
		helmHooks(objects, release.HookTest),
		helmHooks(objects, release.HookPreUpgrade, release.HookPostUpgrade),
		helmHooks(objects, release.HookPreRollback, release.HookPostRollback),
	}
}

func (h Helm) resources(objects []*manifest.Object) []*manifest.Object {
	return only(objects, func(o *manifest.Object) bool { return !h.IsHook(o) })
}

// helmHooks runs the hooks of each event one at a time. Those that succeeded are deleted only after the event's last.
func helmHooks(objects []*manifest.Object, events ...release.HookEvent) []Step {
	var steps []Step
	for _, event := range events {
		hooks := only(objects, func(o *manifest.Object) bool { return runsAt(o, event) })
		slices.SortStableFunc(hooks, compareHooks)
		for _, hook := range hooks {
			steps = append(steps, deleteHook(hook, release.HookBeforeHookCreation)...)
			steps = append(steps, slices.Concat(step(Apply, hook), step(Wait, hook))...)
		}
		for _, hook := range slices.Backward(hooks) {
			steps = append(steps, deleteHook(hook, release.HookSucceeded)...)
		}
	}
	return steps
}

func runsAt(o *manifest.Object, event release.HookEvent) bool {
	hook, _ := o.Hook()
	return slices.Contains(hook.Events, event.String())
}

func compareHooks(a, b *manifest.Object) int {
	hookA, _ := a.Hook()
	hookB, _ := b.Hook()
	return cmp.Or(cmp.Compare(hookA.Weight, hookB.Weight), cmp.Compare(a.GetName(), b.GetName()),
		cmp.Compare(kindRank(a), kindRank(b)), cmp.Compare(a.GetKind(), b.GetKind()))
}

func kindRank(o *manifest.Object) int {
	if rank := slices.Index(releaseutil.InstallOrder, o.GetKind()); rank >= 0 {
		return rank
	}
	return len(releaseutil.InstallOrder)
}

func deleteHook(o *manifest.Object, policy release.HookDeletePolicy) []Step {
	hook, _ := o.Hook()
	isDefault := len(hook.DeletePolicies) == 0 && policy == release.HookBeforeHookCreation
	if o.GetKind() == "CustomResourceDefinition" ||
		!isDefault && !slices.Contains(hook.DeletePolicies, policy.String()) {
		return nil
	}
	return step(Delete, o)
}
