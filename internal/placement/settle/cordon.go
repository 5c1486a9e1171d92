package settle

import (
	"context"

	"github.com/podfit/podfit/internal/scheduling"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/util/taints"
)

// TaintsFollowCordons waits for the node lifecycle controller, in a cluster that has one. Until it acts, a node that
// was uncordoned still repels pods by its taint, and a pod that waits for that node seems to have none to go to.
func TaintsFollowCordons(_ context.Context, s *State) (string, error) {
	for _, node := range All[*corev1.Node](s) {
		if node.Spec.Unschedulable != taints.TaintExists(node.Spec.Taints, &scheduling.CordonTaint) {
			return "the taints of node " + node.Name + " lag behind its cordon", nil
		}
	}
	return "", nil
}
