package embedded

import (
	"context"
	"hash/crc32"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/storage/names"
	core "k8s.io/kubernetes/pkg/apis/core"
)

// repeatableNames is an admission step that ends a generated name in a count, so that pods are called the same in
// every run.
type repeatableNames struct {
	mu sync.Mutex
	// counts is nil while names are left to the API server.
	counts map[string]uint64
}

func (r *repeatableNames) reset(enabled bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts = nil; enabled {
		r.counts = map[string]uint64{}
	}
}

func (*repeatableNames) Handles(operation admission.Operation) bool {
	return operation == admission.Create
}

func (r *repeatableNames) Admit(_ context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	object, hasMetadata := request.GetObject().(metav1.Object)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts == nil || !hasMetadata || object.GetName() != "" || object.GetGenerateName() == "" ||
		request.IsDryRun() {
		return nil
	}
	prefix := object.GetGenerateName()
	key := request.GetNamespace() + "/" + prefix + targetNode(request)
	r.counts[key]++
	// These are the letters that Kubernetes uses. The step has no factor in common with their number.
	const letters, step = "bcdfghjklmnpqrstvwxz2456789", 7368787
	number := uint64(crc32.ChecksumIEEE([]byte(key))) + r.counts[key]*step
	name := []byte(prefix[:min(len(prefix), names.MaxGeneratedNameLength)])
	for range 5 {
		name, number = append(name, letters[number%uint64(len(letters))]), number/uint64(len(letters))
	}
	object.SetName(string(name))
	return nil
}

// targetNode tells a DaemonSet's pods apart, which its controller creates in no fixed order.
func targetNode(request admission.Attributes) string {
	pod, isPod := request.GetObject().(*core.Pod)
	if !isPod || pod.Spec.Affinity == nil || pod.Spec.Affinity.NodeAffinity == nil {
		return ""
	}
	if required := pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		for _, term := range required.NodeSelectorTerms {
			for _, field := range term.MatchFields {
				if len(field.Values) == 1 {
					return field.Values[0]
				}
			}
		}
	}
	return ""
}
