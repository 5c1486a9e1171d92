package embedded

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	corelisters "k8s.io/client-go/listers/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/podfit/podfit/internal/scheduling/storage"
)

// attacher stands in for the attach/detach controller: a ReadWriteOnce disk is on one node at a time.
type attacher struct {
	pods    corelisters.PodLister
	claims  corelisters.PersistentVolumeClaimLister
	volumes corelisters.PersistentVolumeLister

	mu    sync.Mutex
	users map[types.NamespacedName][]*corev1.Pod
}

// attach takes the pod's disks for its node. It takes none, and returns false, while another node has one of them.
func (a *attacher) attach(pod *corev1.Pod) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	disks := slices.DeleteFunc(storage.ClaimNames(pod), func(name types.NamespacedName) bool { return !a.isDisk(name) })
	for _, disk := range disks {
		a.users[disk] = slices.DeleteFunc(a.users[disk], a.hasEnded)
		if len(a.users[disk]) > 0 && a.users[disk][0].Spec.NodeName != pod.Spec.NodeName {
			return false
		}
	}
	for _, disk := range disks {
		a.users[disk] = append(a.users[disk], pod)
	}
	return true
}

// isDisk reads the scheduler's own caches, which hold a claim's volume before its pod is bound.
func (a *attacher) isDisk(name types.NamespacedName) bool {
	claim, err := a.claims.PersistentVolumeClaims(name.Namespace).Get(name.Name)
	if err != nil {
		return false
	}
	pv, err := a.volumes.Get(claim.Spec.VolumeName)
	if err != nil { // the claim can show as bound a moment before the volume shows at all
		pv = &corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{AccessModes: claim.Spec.AccessModes}}
	}
	return storage.AttachesToOneNode(pv)
}

func (a *attacher) hasEnded(pod *corev1.Pod) bool {
	now, err := a.pods.Pods(pod.Namespace).Get(pod.Name)
	return err != nil || now.UID != pod.UID || podutil.IsPodTerminal(now)
}
