package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/podfit/podfit/internal/scheduling/filter"
	"github.com/podfit/podfit/internal/util/phrase"
)

const (
	daemonSetSkipsNodes = "daemonset-skips-nodes"
	mayLandOnUnfitNode  = "may-land-on-unfit-node"
)

// virtualLabels mark the nodes that are no machine, and run no DaemonSet.
var virtualLabels = []label{{"eks.amazonaws.com/compute-type", "fargate"}, {"type", "virtual-kubelet"}}

// systemTaints are tolerated by many pods that are not meant for those nodes.
var systemTaints = sets.New("node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master",
	"CriticalAddonsOnly")

type label struct{ key, value string }

func (l label) isOn(node *corev1.Node) bool {
	value, has := node.Labels[l.key]
	return has && value == l.value
}

func (r *reach) has(node int) bool {
	_, found := slices.BinarySearch(r.usable, node)
	return found
}

func (k *knownNodes) having(nodes []int, test func(*corev1.Node) bool) []int {
	return slices.DeleteFunc(slices.Clone(nodes), func(i int) bool { return !test(k.filters.Nodes[i].Node) })
}

// skippedPools reports the DaemonSets that only a taint keeps off nodes where they are wanted.
func (k *knownNodes) skippedPools() {
	var residents []*workload // one for each reach
	seen := map[*reach]bool{}
	for _, w := range k.workloads {
		if w.replicas > 0 && !w.transient && !seen[w.reach] {
			seen[w.reach], residents = true, append(residents, w)
		}
	}
	for _, agent := range k.workloads {
		if !agent.isDaemon || len(agent.reach.usable) == 0 { // that is fits-no-node
			continue
		}
		// An agent that names no operating system is taken to be for Linux.
		skipped := slices.DeleteFunc(k.having(agent.reach.selected, func(node *corev1.Node) bool {
			isVirtual := slices.ContainsFunc(virtualLabels, func(l label) bool { return l.isOn(node) })
			return !isVirtual &&
				(node.Labels[corev1.LabelOSStable] != "windows" || namesKey(agent, corev1.LabelOSStable))
		}), agent.reach.has)
		if nodes, why := k.wantedOn(agent, skipped, residents); len(nodes) > 0 {
			var taints []string
			for _, node := range nodes {
				for _, taint := range untolerated(agent, k.filters.Nodes[node].Node) {
					taints = append(taints, taint.ToString())
				}
			}
			message := fmt.Sprintf("does not tolerate %s, so it skips %s, %s",
				phrase.Some(phrase.Distinct(taints), 3), k.nameNodes(nodes), why)
			k.report(daemonSetSkipsNodes, agent, agent.FieldPath("tolerations"), message, "")
		}
	}
}

func untolerated(w *workload, node *corev1.Node) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(taint corev1.Taint) bool {
		return taint.Effect == corev1.TaintEffectPreferNoSchedule ||
			corev1helpers.TolerationsTolerateTaint(klog.Logger{}, w.pod.Spec.Tolerations, &taint, true)
	})
}

// wantedOn picks, of the nodes that an agent skips, those that a workload is sent to or that the agent asks for.
func (k *knownNodes) wantedOn(agent *workload, skipped []int, residents []*workload) ([]int, string) {
	if len(skipped) == 0 {
		return nil, ""
	}
	for _, w := range residents {
		nodes := slices.DeleteFunc(slices.Clone(skipped), func(node int) bool { return !w.reach.has(node) })
		if len(nodes) < len(w.reach.usable) { // it may also run elsewhere, so it must name the taint
			nodes = k.having(nodes, func(node *corev1.Node) bool {
				return !slices.ContainsFunc(untolerated(agent, node), func(taint corev1.Taint) bool {
					return systemTaints.Has(taint.Key) || !slices.ContainsFunc(w.pod.Spec.Tolerations,
						func(toleration corev1.Toleration) bool { return toleration.Key == taint.Key })
				})
			})
		}
		if len(nodes) > 0 {
			return nodes, "where " + w.Ref() + " can run"
		}
	}
	for _, asked := range askedLabels(agent) {
		nodes := k.having(skipped, asked.isOn)
		if len(nodes) > 0 && len(k.having(agent.reach.usable, asked.isOn)) == 0 {
			return nodes, fmt.Sprintf("although it selects %s=%s", asked.key, asked.value)
		}
	}
	return nil, ""
}

// requirements lists, for each way in which a node can suit the pod, what it asks of the node's labels.
func requirements(w *workload) [][]corev1.NodeSelectorRequirement {
	var always []corev1.NodeSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(w.pod.Spec.NodeSelector)) {
		always = append(always, corev1.NodeSelectorRequirement{
			Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{w.pod.Spec.NodeSelector[key]},
		})
	}
	terms := filter.NodeTerms(w.pod)
	ways := make([][]corev1.NodeSelectorRequirement, max(1, len(terms)))
	ways[0] = always
	for i, term := range terms {
		ways[i] = slices.Concat(always, term.MatchExpressions)
	}
	return ways
}

// askedLabels lists the labels of pools that the pod names.
func askedLabels(w *workload) []label {
	var asked []label
	for _, r := range slices.Concat(requirements(w)...) {
		isPlatform := isKey(r, corev1.LabelOSStable) || isKey(r, corev1.LabelArchStable)
		if r.Operator == corev1.NodeSelectorOpIn && !isPlatform {
			for _, value := range r.Values {
				asked = append(asked, label{r.Key, value})
			}
		}
	}
	return asked
}

func isKey(r corev1.NodeSelectorRequirement, key string) bool {
	return strings.TrimPrefix(r.Key, "beta.") == key
}

// namesKey reports whether the pod asks anything of a label.
func namesKey(w *workload, key string) bool {
	return slices.ContainsFunc(slices.Concat(requirements(w)...), func(r corev1.NodeSelectorRequirement) bool {
		return isKey(r, key)
	})
}

// avoids reports whether the pod's own words about a label rule out one value.
func avoids(w *workload, l label) bool {
	return !slices.ContainsFunc(requirements(w), func(way []corev1.NodeSelectorRequirement) bool {
		return !slices.ContainsFunc(way, func(r corev1.NodeSelectorRequirement) bool {
			listed := slices.Contains(r.Values, l.value)
			return isKey(r, l.key) &&
				(r.Operator == corev1.NodeSelectorOpIn && !listed || r.Operator == corev1.NodeSelectorOpNotIn && listed)
		})
	})
}

// unfitNodes reports the pods that may be put on a node where they cannot run.
func (k *knownNodes) unfitNodes() {
	byNamespace := map[string][]*workload{}
	for _, w := range k.workloads {
		byNamespace[w.GetNamespace()] = append(byNamespace[w.GetNamespace()], w)
		if w.isDaemon {
			k.virtualNodes(w)
		}
	}
	for _, key := range []string{corev1.LabelOSStable, corev1.LabelArchStable} {
		values := sets.New[string]()
		for _, node := range k.filters.Nodes {
			values.Insert(node.Labels[key])
		}
		if values.Delete(""); values.Len() < 2 {
			continue
		}
		for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
			for _, value := range sets.List(values) {
				k.avoidedPlatform(byNamespace[namespace], label{key, value})
			}
		}
	}
}

func (k *knownNodes) virtualNodes(agent *workload) {
	for _, virtual := range virtualLabels {
		nodes := k.having(agent.reach.usable, virtual.isOn)
		if len(nodes) > 0 && !slices.Contains(askedLabels(agent), virtual) {
			k.report(mayLandOnUnfitNode, agent, agent.FieldPath("affinity.nodeAffinity"),
				fmt.Sprintf("gets a pod for the virtual nodes %s, where no DaemonSet can run", k.nameNodes(nodes)),
				fmt.Sprintf("Add required node affinity with %s NotIn [%s].", virtual.key, virtual.value))
			return
		}
	}
}

// avoidedPlatform reports the siblings that are silent on an operating system or architecture which others avoid.
// Many images run on several architectures, so one sibling's choice says little about another image.
func (k *knownNodes) avoidedPlatform(siblings []*workload, platform label) {
	var avoiding, silent []*workload
	byImage, allowing, longRunning := map[string]*workload{}, 0, 0
	for _, w := range siblings {
		switch {
		case !namesKey(w, platform.key):
			silent = append(silent, w)
			if !w.transient {
				longRunning++
			}
		case avoids(w, platform):
			avoiding = append(avoiding, w)
			for _, image := range images(w) {
				byImage[image] = w
			}
		default:
			allowing++
		}
	}
	isWindows := platform == label{corev1.LabelOSStable, "windows"}
	if len(avoiding) == 0 || allowing > 0 && !isWindows {
		return
	}
	for _, w := range silent {
		var example *workload
		if isWindows || len(avoiding) >= longRunning {
			example = avoiding[0]
		}
		for _, image := range images(w) {
			example = cmp.Or(byImage[image], example)
		}
		nodes := k.having(w.reach.usable, platform.isOn)
		// A pod that its selector sends to such nodes alone is meant for them.
		if example == nil || len(nodes) == 0 ||
			len(k.having(w.reach.selected, platform.isOn)) == len(w.reach.selected) {
			continue
		}
		k.report(mayLandOnUnfitNode, w, w.FieldPath("nodeSelector"),
			fmt.Sprintf("may land on %s (%s=%s), which %s avoids", k.nameNodes(nodes), platform.key, platform.value,
				example.Ref()),
			fmt.Sprintf("Select the %s that its image is built for.", platform.key))
	}
}

func images(w *workload) []string {
	var found []string
	for i := range w.pod.Spec.Containers {
		found = append(found, w.pod.Spec.Containers[i].Image)
	}
	return found
}
