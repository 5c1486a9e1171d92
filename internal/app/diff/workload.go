package diff

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/owners"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/placement/deploy"
	"github.com/podfit/podfit/internal/scheduling"
)

// workload is an object that makes pods, on one side.
type workload struct {
	*manifest.Object
	result.Placement
	// resolved has the template that a workloadRef names, and runsAs is the built-in object that makes the pods.
	resolved *manifest.Object
	runsAs   runtime.Object
	pod      *corev1.Pod

	// The rest is known if isDeployed. reach holds the nodes that its pods may use.
	isDeployed bool
	reach      []scheduling.Node
	// placed counts its pods that run. isStuck is set if others do not, and wasStuck if that may be so on both sides.
	placed            int
	isStuck, wasStuck bool
	whyStuck          string
}

var idOf = deploy.IDOf

func isNamedAs(o *manifest.Object) func(*manifest.Object) bool {
	return func(other *manifest.Object) bool { return idOf(other) == idOf(o) }
}

func (w *workload) id() scheduling.Workload { return idOf(w.Object) }

func (w *workload) isDaemon() bool {
	_, is := w.runsAs.(*appsv1.DaemonSet)
	return is
}

func isAutoscaler(o *manifest.Object) bool {
	return o.GetKind() == "HorizontalPodAutoscaler" || o.GetKind() == "ScaledObject"
}

// workloadsOf leaves out what an owner among the objects stands for.
func workloadsOf(objects []*manifest.Object) []*workload {
	var workloads []*workload
	links, autoscalers := owners.Find(objects), only(objects, isAutoscaler)
	for _, o := range objects {
		resolved, err := o.Resolved(objects)
		if err != nil || links[o] != nil {
			continue
		}
		template, _, hasPods := resolved.Template()
		if !hasPods && !o.IsWorkload() {
			continue
		}
		template = cmp.Or(template, &corev1.PodTemplateSpec{}) // it may not have decoded
		w := &workload{Object: o, resolved: resolved, runsAs: resolved.Typed}
		if standIn, isMapped := resolved.StandIn(); isMapped {
			w.runsAs = standIn
		}
		w.pod = &corev1.Pod{Spec: *template.Spec.DeepCopy()}
		w.pod.Name, w.pod.Namespace, w.pod.Labels = o.Ref(), o.GetNamespace(), maps.Clone(template.Labels)
		legacyscheme.Scheme.Default(w.pod)
		w.Fields = fieldsOf(w, autoscalers)
		workloads = append(workloads, w)
	}
	return workloads
}

// counterparts are one workload on both sides. Either may be nil.
type counterparts = pair[*workload]

// pairWorkloads also pairs a Job or a Pod whose name changes, as it must where it holds a version.
func pairWorkloads(before, after []*workload) []counterparts {
	return pairUp(before, after,
		func(w *workload) any { return w.id() },
		func(w *workload) any {
			if kind := w.GetKind(); kind == "Job" || kind == "Pod" {
				return [3]string{kind, w.GetNamespace(), filepath.Base(w.File)}
			}
			return nil
		})
}

// differingFields are sorted by name.
func differingFields(c counterparts) []string {
	all := maps.Clone(c.before.Fields)
	maps.Copy(all, c.after.Fields)
	return only(slices.Sorted(maps.Keys(all)), func(name string) bool {
		return c.before.Fields[name] != c.after.Fields[name]
	})
}

func poolsDiffer(c counterparts) bool {
	return c.before.Pools != nil && c.after.Pools != nil && !slices.Equal(c.before.Pools, c.after.Pools)
}

// changeOf reports false if the placement is as it was.
func changeOf(release string, c counterparts) (result.Change, bool) {
	w := cmp.Or(c.after, c.before)
	change := result.Change{Release: release, Object: w.Ref(), Namespace: w.GetNamespace(), Status: result.Changed}
	switch {
	case c.before == nil:
		change.Status, change.After = result.Added, w.Placement
		return change, true
	case c.after == nil:
		change.Status, change.Before = result.Removed, w.Placement
		return change, true
	}
	change.Before, change.After = c.before.Placement, c.after.Placement
	if poolsDiffer(c) {
		change.Differs = append(change.Differs, result.DiffersInPools)
	}
	differ := func(before, after int) bool { return before > 0 && after > 0 && before != after }
	if differ(c.before.MaxPerNode, c.after.MaxPerNode) {
		change.Differs = append(change.Differs, result.DiffersPerNode)
	}
	if differ(c.before.MaxPerZone, c.after.MaxPerZone) {
		change.Differs = append(change.Differs, result.DiffersPerZone)
	}
	change.Differs = append(change.Differs, differingFields(c)...)
	return change, len(change.Differs) > 0
}

func only[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
