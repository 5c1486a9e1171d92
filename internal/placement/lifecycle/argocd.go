package lifecycle

import (
	"maps"
	"slices"
	"strconv"

	release "helm.sh/helm/v4/pkg/release/v1"

	"github.com/podfit/podfit/internal/model/manifest"
)

const (
	argoHook         = "argocd.argoproj.io/hook"
	argoDeletePolicy = "argocd.argoproj.io/hook-delete-policy"
	argoWave         = "argocd.argoproj.io/sync-wave"
	argoOptions      = "argocd.argoproj.io/sync-options"
)

// What Argo CD makes of Helm's annotations. It never creates a test or rollback hook.
var (
	phaseOfEvent = map[string]string{
		"pre-install": "PreSync", "pre-upgrade": "PreSync", "post-install": "PostSync", "post-upgrade": "PostSync",
		"pre-delete": "PreDelete", "post-delete": "PostDelete",
	}
	policyOfHelm = map[string]string{
		"before-hook-creation": "BeforeHookCreation", "hook-succeeded": "HookSucceeded", "hook-failed": "HookFailed",
	}
)

// ArgoCD syncs phase by phase and wave by wave, with pruning on.
type ArgoCD struct {
	// AlsoHelm is set where the release may be installed with Helm too, so its tests and rollback hooks still run.
	AlsoHelm bool
}

// hasArgoCDOrder is false for a Helm hook that Argo CD is told to skip, which shows that Helm installs the chart too.
func hasArgoCDOrder(o *manifest.Object) bool {
	if IsSkipped(o) {
		return !Helm{}.IsHook(o)
	}
	return o.Annotation(argoHook) != "" || o.Annotation(argoWave) != ""
}

// IsSkipped reports whether Argo CD is told not to create the object.
func IsSkipped(o *manifest.Object) bool { return o.Annotation(argoHook) == "Skip" }

// IsHook is true also for an object that Argo CD skips.
func (ArgoCD) IsHook(o *manifest.Object) bool {
	return o.Annotation(argoHook) != "" || Helm{}.IsHook(o)
}

// Install is a first sync.
func (a ArgoCD) Install(objects []*manifest.Object) []Step { return a.Upgrade(nil, objects) }

// Upgrade is a sync, which runs the same hooks as the first.
func (a ArgoCD) Upgrade(from, to []*manifest.Object) []Step {
	// Argo CD moves a Namespace ahead of what lies in it.
	namespaces := only(a.inPhase(to, "Sync"), func(o *manifest.Object) bool { return o.GetKind() == "Namespace" })
	pruned := only(dropped(from, to), func(o *manifest.Object) bool {
		return !a.IsHook(o) && !hasOption(o, "Prune=false")
	})
	prunesLast := func(o *manifest.Object) bool { return hasOption(o, "PruneLast=true") }
	return slices.Concat(
		step(Apply, namespaces...),
		a.waves(a.inPhase(to, "PreSync")),
		step(Delete, only(pruned, func(o *manifest.Object) bool { return !prunesLast(o) })...),
		a.waves(dropped(a.inPhase(to, "Sync"), namespaces)),
		step(Delete, only(pruned, prunesLast)...),
		a.waves(a.inPhase(to, "PostSync")),
		a.deleteSucceeded(a.inPhase(to, "PreSync", "Sync", "PostSync")),
	)
}

// Uninstall is the deletion of the Application, with its resources.
func (a ArgoCD) Uninstall(objects []*manifest.Object) (before, after []Step) {
	unwanted := only(objects, func(o *manifest.Object) bool {
		return !a.IsHook(o) && !hasOption(o, "Delete=false") && o.Annotation(resourcePolicy) != "keep"
	})
	return a.waves(a.inPhase(objects, "PreDelete")),
		slices.Concat(step(Delete, unwanted...), a.waves(a.inPhase(objects, "PostDelete")))
}

// LaterHooks are those that run when a sync fails.
func (a ArgoCD) LaterHooks(objects []*manifest.Object) [][]Step {
	later := [][]Step{a.waves(a.inPhase(objects, "SyncFail"))}
	if a.AlsoHelm {
		forHelm := only(objects, func(o *manifest.Object) bool { return o.Annotation(argoHook) == "" || IsSkipped(o) })
		later = append(later, helmHooks(forHelm, release.HookTest),
			helmHooks(forHelm, release.HookPreRollback, release.HookPostRollback))
	}
	return later
}

func (a ArgoCD) inPhase(objects []*manifest.Object, wanted ...string) []*manifest.Object {
	return only(objects, func(o *manifest.Object) bool {
		phases := annotation(o, argoHook)
		if !a.IsHook(o) {
			phases = []string{"Sync"}
		} else if hook, _ := o.Hook(); len(phases) == 0 {
			phases = translate(hook.Events, phaseOfEvent)
		}
		return slices.ContainsFunc(phases, func(phase string) bool { return slices.Contains(wanted, phase) })
	})
}

// waves applies the objects of one phase. The hooks and resources of a wave go together.
func (a ArgoCD) waves(objects []*manifest.Object) []Step {
	byWave := map[int][]*manifest.Object{}
	for _, o := range objects {
		wave, err := strconv.Atoi(o.Annotation(argoWave))
		if err != nil {
			wave, _ = strconv.Atoi(o.Annotation(release.HookWeightAnnotation)) // 0 without either
		}
		byWave[wave] = append(byWave[wave], o)
	}
	var steps []Step
	for _, number := range slices.Sorted(maps.Keys(byWave)) {
		wave := byWave[number]
		recreated := only(wave, func(o *manifest.Object) bool {
			return a.deletes(o, "BeforeHookCreation") || hasOption(o, "Replace=true") && hasOption(o, "Force=true")
		})
		steps = slices.Concat(steps, step(Delete, recreated...), step(Apply, wave...), step(WaitHealthy, wave...))
	}
	return steps
}

func (a ArgoCD) deleteSucceeded(objects []*manifest.Object) []Step {
	return step(Delete, only(objects, func(o *manifest.Object) bool { return a.deletes(o, "HookSucceeded") })...)
}

func (a ArgoCD) deletes(o *manifest.Object, policy string) bool {
	hook, _ := o.Hook()
	policies := append(annotation(o, argoDeletePolicy), translate(hook.DeletePolicies, policyOfHelm)...)
	return a.IsHook(o) && (slices.Contains(policies, policy) || len(policies) == 0 && policy == "BeforeHookCreation")
}

func hasOption(o *manifest.Object, option string) bool {
	return slices.Contains(annotation(o, argoOptions), option)
}

func translate(words []string, table map[string]string) []string {
	var translated []string
	for _, word := range words {
		if other, known := table[word]; known {
			translated = append(translated, other)
		}
	}
	return translated
}
