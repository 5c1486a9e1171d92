// Package kubeversion knows which APIs each version of Kubernetes serves.
package kubeversion

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	clientscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/podfit/podfit/internal/model/result"
)

// Default is the version of the Kubernetes code that podfit links.
const Default = "v1.37.2"

// Parse reads a version as --kube-version takes it. Empty means Default.
func Parse(text string) (*version.Version, error) {
	parsed, err := version.ParseGeneric(cmp.Or(text, Default))
	if err != nil {
		return nil, result.BadInput("", 0, "%q is not a Kubernetes version such as 1.33.0", text)
	}
	return parsed, nil
}

// Serves reports whether a cluster of that version serves a built-in kind in apiVersion.
func Serves(kubeVersion *version.Version, apiVersion, kind string) bool {
	_, found := slices.BinarySearch(ServedAPIs(kubeVersion), apiVersion+"/"+kind)
	return found
}

var servedByMinor sync.Map

// ServedAPIs lists group/version and group/version/Kind, as discovery does on a cluster of that version.
// Helm's own list has no kinds and every removed version, which leads templates down branches that no cluster takes.
func ServedAPIs(kubeVersion *version.Version) []string {
	minor := int(kubeVersion.Minor())
	if served, ok := servedByMinor.Load(minor); ok {
		return served.([]string)
	}
	var served []string
	for _, api := range knownAPIs() {
		if api.introduced <= minor && (api.removed == 0 || minor < api.removed) {
			served = append(served, api.groupVersion, api.groupVersion+"/"+api.kind)
		}
	}
	slices.Sort(served)
	served = slices.Compact(served)
	servedByMinor.Store(minor, served)
	return served
}

// api is a kind, with the minor versions of Kubernetes that first served it and first did not.
type api struct {
	groupVersion, kind  string
	introduced, removed int
}

// lastDefaultBeta is the last release whose new beta APIs were on by default.
const lastDefaultBeta = 23

var knownAPIs = sync.OnceValue(func() []api {
	apis := []api{ // those that client-go lacks
		{"apiregistration.k8s.io/v1", "APIService", 10, 0},
		{"policy/v1beta1", "PodSecurityPolicy", 10, 25},
		{"autoscaling/v2beta1", "HorizontalPodAutoscaler", 8, 25},
		{"autoscaling/v2beta2", "HorizontalPodAutoscaler", 12, 26},
	}
	for gvk := range clientscheme.Scheme.AllKnownTypes() {
		if known, ok := lifecycle(gvk); ok {
			apis = append(apis, known)
		}
	}
	return apis
})

func lifecycle(gvk schema.GroupVersionKind) (api, bool) {
	object, err := clientscheme.Scheme.New(gvk)
	if _, isResource := object.(interface{ GetName() string }); err != nil || !isResource {
		return api{}, false
	}
	known := api{groupVersion: gvk.GroupVersion().String(), kind: gvk.Kind}
	if o, ok := object.(interface{ APILifecycleIntroduced() (int, int) }); ok {
		_, known.introduced = o.APILifecycleIntroduced()
	}
	if o, ok := object.(interface{ APILifecycleRemoved() (int, int) }); ok {
		_, known.removed = o.APILifecycleRemoved()
	}
	offByDefault := strings.Contains(gvk.Version, "alpha") ||
		strings.Contains(gvk.Version, "beta") && (known.introduced > lastDefaultBeta || known.removed == 0)
	return known, !offByDefault && gvk.Version != runtime.APIVersionInternal
}
