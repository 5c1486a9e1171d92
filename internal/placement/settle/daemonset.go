package settle

import (
	"slices"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/controller/daemon"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// daemonNode is a node on which a DaemonSet should run, and its pods there.
type daemonNode struct {
	updated, outdated *corev1.Pod
}

// daemonNodesOf also reports whether the set has pods that its controller will delete.
func (s *State) daemonNodesOf(set *appsv1.DaemonSet) (nodes []daemonNode, hasMisscheduled bool) {
	onNode := map[string][]*corev1.Pod{}
	for _, pod := range childrenOf[*corev1.Pod](s, set) {
		name, _ := daemonutil.GetTargetNodeName(pod) // a pod with no target is misscheduled on the node ""
		onNode[name] = append(onNode[name], pod)
	}
	generation, _ := daemonutil.GetTemplateGeneration(set) // the API server writes it
	for _, node := range All[*corev1.Node](s) {
		shouldRun, mayStay := daemon.NodeShouldRunDaemonPod(logr.Discard(), node, set)
		pods := onNode[node.Name]
		hasMisscheduled = hasMisscheduled || !mayStay && len(pods) > 0 ||
			slices.ContainsFunc(pods, podutil.IsPodTerminal)
		if !shouldRun {
			continue
		}
		var here daemonNode
		for _, pod := range pods {
			if daemonutil.IsPodUpdated(pod, "", generation) ||
				set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
				here.updated = pod
			} else {
				here.outdated = pod
			}
		}
		nodes = append(nodes, here)
	}
	return nodes, hasMisscheduled
}

// nextForDaemonSet follows the controller's update.go.
func (s *State) nextForDaemonSet(set *appsv1.DaemonSet) nextAction {
	nodes, hasMisscheduled := s.daemonNodesOf(set)
	missing := count(nodes, func(p daemonNode) bool { return p.updated == nil && p.outdated == nil })
	switch {
	case hasMisscheduled:
		return nextAction{step: "has pods to delete"}
	case missing > 0:
		return nextForCount(set, &set.Spec.Template, missing, 0)
	case set.Status.ObservedGeneration < set.Generation:
		return nextAction{step: notObserved}
	}
	waiting := count(nodes, func(p daemonNode) bool { return p.updated == nil })
	brokenOld := count(nodes, func(p daemonNode) bool { return p.updated == nil && isUnready(p.outdated) })
	if !daemonutil.AllowsSurge(set) {
		budget, _ := daemonutil.UnavailableCount(set, len(nodes)) // validated by the API server
		starting := count(nodes, func(p daemonNode) bool { return p.updated != nil && isUnready(p.updated) })
		if brokenOld > 0 || waiting > 0 && starting < max(budget, 1) {
			return nextAction{step: "has pods to update"}
		}
		return nextAction{}
	}
	if slices.ContainsFunc(nodes, func(p daemonNode) bool {
		return p.updated != nil && p.outdated != nil && (!isUnready(p.updated) || isUnready(p.outdated))
	}) {
		return nextAction{step: "has a replaced pod to delete"}
	}
	budget, _ := daemonutil.SurgeCount(set, len(nodes))
	surging := count(nodes, func(p daemonNode) bool { return p.updated != nil && p.outdated != nil })
	if brokenOld > 0 || waiting > 0 && surging < budget {
		return nextAction{missing: 1, creates: []client.Object{podOf(set, &set.Spec.Template)}}
	}
	return nextAction{}
}
