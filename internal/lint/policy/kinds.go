package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/model/mapping"
)

// workloads stands, in a rule's metadata, for every kind that has pods, mapped ones too.
const workloads = "workloads"

var builtinWorkloads = []schema.GroupVersionKind{
	{Version: "v1", Kind: "Pod"},
	{Version: "v1", Kind: "ReplicationController"},
	{Group: "apps", Version: "v1", Kind: "DaemonSet"},
	{Group: "apps", Version: "v1", Kind: "Deployment"},
	{Group: "apps", Version: "v1", Kind: "ReplicaSet"},
	{Group: "apps", Version: "v1", Kind: "StatefulSet"},
	{Group: "batch", Version: "v1", Kind: "CronJob"},
	{Group: "batch", Version: "v1", Kind: "Job"},
}

// otherKinds are those that metadata may name without their apiVersion, besides the built-in workloads.
var otherKinds = []schema.GroupVersionKind{
	{Version: "v1", Kind: "Namespace"},
	{Version: "v1", Kind: "Node"},
	{Version: "v1", Kind: "Service"},
	{Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscaler"},
	{Group: "policy", Version: "v1", Kind: "PodDisruptionBudget"},
}

// resolveKinds turns the names of kinds in a rule's metadata into kinds, in order. An unknown name gives none.
func resolveKinds(names []string, mappings []mapping.Mapping) []schema.GroupVersionKind {
	found := map[schema.GroupVersionKind]bool{}
	for _, name := range names {
		for _, kind := range slices.Concat(builtinWorkloads, otherKinds) {
			if name == kind.Kind || (name == workloads && slices.Contains(builtinWorkloads, kind)) {
				found[kind] = true
			}
		}
		if name == workloads {
			for _, m := range mappings {
				found[schema.FromAPIVersionAndKind(m.APIVersion, m.Kind)] = true
			}
		}
		if slash := strings.LastIndex(name, "/"); slash > 0 {
			if version, err := schema.ParseGroupVersion(name[:slash]); err == nil {
				found[version.WithKind(name[slash+1:])] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b schema.GroupVersionKind) int {
		return cmp.Compare(a.String(), b.String())
	})
}

// kindSet is a list of kinds from a rule's metadata, of any version.
type kindSet map[schema.GroupKind]bool

func newKindSet(names []string, mappings []mapping.Mapping) kindSet {
	set := kindSet{}
	for _, kind := range resolveKinds(names, mappings) {
		set[kind.GroupKind()] = true
	}
	return set
}
