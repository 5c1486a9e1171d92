package pool

import (
	"cmp"
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"
	"k8s.io/component-helpers/nodedeclaredfeatures"
	kubeletapis "k8s.io/kubelet/pkg/apis"
	_ "k8s.io/kubernetes/pkg/features" // registers the kubelet's feature gates
)

const (
	defaultOS   = "linux"
	defaultArch = "amd64"
)

// platformLabels are set by every kubelet. The node lifecycle controller keeps each beta label equal to the stable one.
var platformLabels = []struct{ stable, beta, fallback string }{
	{corev1.LabelOSStable, kubeletapis.LabelOS, defaultOS},
	{corev1.LabelArchStable, kubeletapis.LabelArch, defaultArch},
}

// IsPlatformLabel reports whether key is a stable or beta label for the os or the architecture.
func IsPlatformLabel(key string) bool {
	for _, label := range platformLabels {
		if key == label.stable || key == label.beta {
			return true
		}
	}
	return false
}

// withKubeletLabels returns the stated labels, and those that every node has.
func withKubeletLabels(name string, stated map[string]string) map[string]string {
	labels := map[string]string{corev1.LabelHostname: name}
	maps.Copy(labels, stated)
	for _, label := range platformLabels {
		if _, found := stated[label.stable]; !found {
			labels[label.stable] = cmp.Or(stated[label.beta], label.fallback)
		}
	}
	reconcileBetaLabels(labels)
	return labels
}

func reconcileBetaLabels(labels map[string]string) {
	for _, label := range platformLabels {
		if value, found := labels[label.stable]; found {
			labels[label.beta] = value
		}
	}
}

// defaultFeatures is what a kubelet of the linked Kubernetes declares, with default gates and a plain runtime.
var defaultFeatures = sync.OnceValue(func() []string {
	config := &nodedeclaredfeatures.NodeConfiguration{FeatureGates: defaultGates{}}
	return nodedeclaredfeatures.DefaultFramework.DiscoverNodeFeatures(config)
})

type defaultGates struct{}

func (defaultGates) Enabled(name string) bool {
	return utilfeature.DefaultFeatureGate.Enabled(featuregate.Feature(name))
}
