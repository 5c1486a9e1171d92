package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
)

// isMinor reports whether few maintainers would act on a warning. A rule that the user has turned on, written or
// raised keeps its level.
func (p *plan) isMinor(subject *item, details any) bool {
	if !p.program.shipped || p.OptIn || p.Level != result.Warning || p.level != result.Warning {
		return false
	}
	if IsTest(subject.Object) || at(details, "minor") == true {
		return true
	}
	keys, _ := at(details, "taintKeys").([]any)
	return len(keys) > 0 && !slices.ContainsFunc(keys, func(key any) bool {
		name, _ := key.(string)
		return p.inventory.toleratedAround(subject, name)
	})
}

// IsTest reports whether only `helm test` creates the object.
func IsTest(o *manifest.Object) bool {
	hook, isHook := o.Hook()
	return isHook && !slices.ContainsFunc(hook.Events, func(event string) bool {
		return event != "test" && event != "test-failure"
	})
}

// toleratedAround reports whether a workload of the subject's own chart, or of one above it, tolerates a key.
func (inv *inventory) toleratedAround(subject *item, key string) bool {
	for chart := range inv.tolerators()[target{subject.namespace, key}] {
		if strings.HasPrefix(chartOf(subject), chart) {
			return true
		}
	}
	return false
}

// tolerators lists, by namespace and taint key, the charts that have a workload which tolerates it.
func tolerators(items []*item) map[target]sets.Set[string] {
	charts := map[target]sets.Set[string]{}
	for _, it := range items {
		if it.pod == nil || it.kind.Kind == "DaemonSet" {
			continue
		}
		for _, toleration := range it.pod.Spec.Tolerations {
			key := target{it.namespace, toleration.Key}
			if charts[key] == nil {
				charts[key] = sets.New[string]()
			}
			charts[key].Insert(chartOf(it))
		}
	}
	return charts
}

// chartOf is the folder of the chart whose template made the item, or "" if it lies under no folder called charts.
func chartOf(it *item) string {
	chart, _, isTemplate := strings.Cut(filepath.ToSlash(it.File), "/templates/")
	if !isTemplate || !strings.Contains("/"+chart, "/charts/") {
		return ""
	}
	return chart + "/"
}
