package embedded

import (
	"sync"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/features"
)

// manyNodes is the size from which the scheduler's visit to every node, for each pod, takes most of a run.
const manyNodes = 200

// chooseAffinityPath has the scheduler of a large cluster judge a hostname term by the pods of one node, and not of
// all. The answer is the same as long as no two nodes share a hostname.
func chooseAffinityPath(nodes []*corev1.Node) error {
	hostnames := sets.New[string]()
	for _, node := range nodes {
		hostnames.Insert(node.Labels[corev1.LabelHostname])
	}
	return utilfeature.DefaultMutableFeatureGate.SetFromMap(map[string]bool{
		string(features.InterPodAffinityHostnameFastPath): len(nodes) >= manyNodes && len(hostnames) == len(nodes),
	})
}

// shareLabels returns a transform for one informer. The scheduler reads the labels of every node and pod for each pod
// that it places, and one copy of each set and string stays in the processor's cache where thousands do not.
func shareLabels() cache.TransformFunc {
	var known sync.Map
	return func(object any) (any, error) {
		meta, hasMetadata := object.(metav1.Object)
		if !hasMetadata {
			return object, nil
		}
		own := make(labels.Set, len(meta.GetLabels()))
		for key, value := range meta.GetLabels() {
			own[unique.Make(key).Value()] = unique.Make(value).Value()
		}
		shared, _ := known.LoadOrStore(own.String(), own)
		meta.SetLabels(shared.(labels.Set))
		meta.SetNamespace(unique.Make(meta.GetNamespace()).Value())
		meta.SetManagedFields(nil) // as the scheduler's own transform, which this one replaces
		return object, nil
	}
}
