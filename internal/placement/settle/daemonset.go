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

// post is a node on which a DaemonSet should run, and its pods there.
type post struct {
	updated, outdated *corev1.Pod
}

// postsOf also reports whether the set has pods that its controller will delete.
func (s *State) postsOf(set *appsv1.DaemonSet) (posts []post, hasStrays bool) {
	onNode := map[string][]*corev1.Pod{}
	for _, pod := range childrenOf[*corev1.Pod](s, set) {
		name, _ := daemonutil.GetTargetNodeName(pod) // a pod with no target is a stray of the node ""
		onNode[name] = append(onNode[name], pod)
	}
	generation, _ := daemonutil.GetTemplateGeneration(set) // the API server writes it
	for _, node := range All[*corev1.Node](s) {
		shouldRun, mayStay := daemon.NodeShouldRunDaemonPod(logr.Discard(), node, set)
		pods := onNode[node.Name]
		hasStrays = hasStrays || !mayStay && len(pods) > 0 || slices.ContainsFunc(pods, podutil.IsPodTerminal)
		if !shouldRun {
			continue
		}
		var here post
		for _, pod := range pods {
			if daemonutil.IsPodUpdated(pod, "", generation) || set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
				here.updated = pod
			} else {
				here.outdated = pod
			}
		}
		posts = append(posts, here)
	}
	return posts, hasStrays
}

// daemonSetOutlook follows the controller's update.go.
func (s *State) daemonSetOutlook(set *appsv1.DaemonSet) outlook {
	posts, hasStrays := s.postsOf(set)
	missing := count(posts, func(p post) bool { return p.updated == nil && p.outdated == nil })
	switch {
	case hasStrays:
		return outlook{step: "has pods to delete"}
	case missing > 0:
		return countOutlook(set, &set.Spec.Template, missing, 0)
	case set.Status.ObservedGeneration < set.Generation:
		return outlook{step: notObserved}
	}
	waiting := count(posts, func(p post) bool { return p.updated == nil })
	brokenOld := count(posts, func(p post) bool { return p.updated == nil && isUnready(p.outdated) })
	if !daemonutil.AllowsSurge(set) {
		budget, _ := daemonutil.UnavailableCount(set, len(posts)) // validated by the API server
		starting := count(posts, func(p post) bool { return p.updated != nil && isUnready(p.updated) })
		if brokenOld > 0 || waiting > 0 && starting < max(budget, 1) {
			return outlook{step: "has pods to update"}
		}
		return outlook{}
	}
	if slices.ContainsFunc(posts, func(p post) bool {
		return p.updated != nil && p.outdated != nil && (!isUnready(p.updated) || isUnready(p.outdated))
	}) {
		return outlook{step: "has a replaced pod to delete"}
	}
	budget, _ := daemonutil.SurgeCount(set, len(posts))
	surging := count(posts, func(p post) bool { return p.updated != nil && p.outdated != nil })
	if brokenOld > 0 || waiting > 0 && surging < budget {
		return outlook{missing: 1, creates: []client.Object{podOf(set, &set.Spec.Template)}}
	}
	return outlook{}
}
