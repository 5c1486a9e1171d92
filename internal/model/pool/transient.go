package pool

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// transientTaint matches the keys of taints that a node has only while it starts, ails or is being removed.
var transientTaint = regexp.MustCompile(`^(` + strings.Join([]string{
	// Kubernetes: cordons and conditions.
	`node\.kubernetes\.io/(unschedulable|not-ready|unreachable|.*-pressure|network-unavailable|out-of-service)`,
	`readiness\.k8s\.io/.*`,
	// Cilium and the CSI drivers, as in ebs.csi.aws.com/agent-not-ready.
	`.*/agent-not-ready`,
	`cni\.istio\.io/not-ready`,
	// Cloud controller managers, Cluster API and Gardener.
	`node\.(cloudprovider\.)?kubernetes\.io/(uninitialized|shutdown)`,
	`node\.cluster\.x-k8s\.io/(uninitialized|outdated-revision)`,
	`node\.gardener\.cloud/critical-components-not-ready`,
	`tke\.cloud\.tencent\.com/(uninitialized|(direct-)?eni-ip-unavailable)`,
	// Cluster Autoscaler.
	`.*ClusterAutoscaler`, `(startup|status|ignore)-taint\.cluster-autoscaler\.kubernetes\.io/.*`,
	`karpenter\.sh/(disrupted|disruption|unregistered|not-ready)`,
	// Interruptions and maintenance.
	`cloud\.google\.com/impending-node-termination`, `aws-node-termination-handler/.*`, `NodeWithImpairedVolumes`,
}, "|") + `)$`)

// dropTransientTaints returns the keys of the taints that it took off the node.
func dropTransientTaints(node *corev1.Node) []string {
	var dropped []string
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		transient := transientTaint.MatchString(t.Key)
		if transient {
			dropped = append(dropped, t.Key)
		}
		return transient
	})
	return dropped
}
