package feasible

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/podfit/podfit/internal/scheduling"
)

// board is the scheduler's view of nodes and their pods. Unlike the scheduler's own snapshot it keeps the nodes in
// order, so that answers repeat, and lets pods come and go in any order.
type board struct {
	fwk.SharedLister // an empty snapshot, for the pod groups that no filter here reads

	nodes []fwk.NodeInfo
	index map[string]int
	// users counts the pods that mount each claim, by namespace/name.
	users map[string]int
}

func newBoard(nodes []scheduling.Node) *board {
	b := &board{SharedLister: cache.NewEmptySnapshot(), index: make(map[string]int, len(nodes)), users: map[string]int{}}
	for i, node := range nodes {
		info := framework.NewNodeInfo()
		info.SetNode(node.Node)
		b.nodes = append(b.nodes, info)
		b.index[node.Name] = i
	}
	return b
}

// newPodInfo parses a pod once for all the nodes it is tried on. The scheduler tells pods apart by UID.
func newPodInfo(pod *corev1.Pod) (fwk.PodInfo, error) {
	if pod.UID == "" {
		named := *pod
		named.UID = types.UID(pod.Namespace + "/" + pod.Name)
		pod = &named
	}
	info, err := framework.NewPodInfo(pod)
	if err != nil {
		return nil, fmt.Errorf("reading pod %s: %w", pod.Name, err)
	}
	return info, nil
}

func (b *board) add(pod fwk.PodInfo, node int) {
	b.nodes[node].AddPodInfo(pod)
	b.countUser(pod.GetPod(), 1)
}

func (b *board) remove(pod fwk.PodInfo, node int) error {
	b.countUser(pod.GetPod(), -1)
	return b.nodes[node].RemovePod(quiet, pod.GetPod())
}

func (b *board) countUser(pod *corev1.Pod, delta int) {
	for _, volume := range pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			b.users[pod.Namespace+"/"+claim.ClaimName] += delta
		}
	}
}

func (b *board) NodeInfos() fwk.NodeInfoLister       { return b }
func (b *board) StorageInfos() fwk.StorageInfoLister { return b }
func (b *board) IsPVCUsedByPods(key string) bool     { return b.users[key] > 0 }
func (b *board) List() ([]fwk.NodeInfo, error)       { return b.nodes, nil }

func (b *board) Get(name string) (fwk.NodeInfo, error) {
	i, found := b.index[name]
	if !found {
		return nil, fmt.Errorf("no node is named %q", name)
	}
	return b.nodes[i], nil
}

func (b *board) HavePodsWithAffinityList() ([]fwk.NodeInfo, error) {
	return b.having(fwk.NodeInfo.GetPodsWithAffinity), nil
}

func (b *board) HavePodsWithRequiredAntiAffinityList() ([]fwk.NodeInfo, error) {
	return b.having(fwk.NodeInfo.GetPodsWithRequiredAntiAffinity), nil
}

func (b *board) HavePodsWithRequiredNonHostScopedAntiAffinityList() ([]fwk.NodeInfo, error) {
	return b.having(fwk.NodeInfo.GetPodsWithRequiredNonHostScopedAntiAffinity), nil
}

func (b *board) having(pods func(fwk.NodeInfo) []fwk.PodInfo) []fwk.NodeInfo {
	return slices.DeleteFunc(slices.Clone(b.nodes), func(node fwk.NodeInfo) bool { return len(pods(node)) == 0 })
}
