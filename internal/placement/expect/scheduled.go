package expect

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/podfit/podfit/internal/scheduling/filter"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/util/phrase"
)

// reasonsShown is how many different reasons one workload's failure spells out.
const reasonsShown = 2

// missingPods is the pods that a workload asks for and that do not run.
type missingPods struct {
	workload   scheduling.Workload
	pending    []*scheduling.Pod
	notRunning []*scheduling.Pod // though bound
	uncreated  []scheduling.MissingReplicas
}

func (l missingPods) count() int {
	n := len(l.pending) + len(l.notRunning)
	for _, s := range l.uncreated {
		n += s.Count
	}
	return n
}

func (l missingPods) String() string {
	var reasons, parts []string
	alike := map[string][]*scheduling.Pod{}
	for _, pod := range l.pending {
		reasons, alike[pod.Reason] = append(reasons, pod.Reason), append(alike[pod.Reason], pod)
	}
	rest := len(l.pending)
	for i, reason := range phrase.Distinct(reasons) {
		if i == reasonsShown {
			parts = append(parts, fmt.Sprintf("%d more Pending", rest))
			break
		}
		pods := alike[reason]
		rest -= len(pods)
		parts = append(parts,
			because(fmt.Sprintf("%s Pending (%s)", phrase.Count(len(pods), "pod"), podNames(pods)), reason))
	}
	if pods := l.notRunning; len(pods) > 0 {
		parts = append(parts,
			because(fmt.Sprintf("%s bound but not running (%s)", phrase.Count(len(pods), "pod"), podNames(pods)),
				"on "+pods[0].Spec.NodeName+", "+pods[0].Reason))
	}
	for _, s := range l.uncreated {
		parts = append(parts, because(phrase.Count(s.Count, "pod")+" never created", s.Reason))
	}
	return fmt.Sprintf("%s has %s", l.workload, strings.Join(parts, "; and "))
}

func because(fact, reason string) string {
	if reason == "" {
		return fact
	}
	return fact + ": " + reason
}

func (j *judge) missingPodsOf(g group) []missingPods {
	byWorkload := map[scheduling.Workload]missingPods{}
	for _, i := range g.pods {
		pod := &j.record.Pods[i]
		l := byWorkload[pod.Workload]
		if !isPlaced(pod) {
			l.pending = append(l.pending, pod)
		} else if pod.Reason != "" {
			l.notRunning = append(l.notRunning, pod)
		}
		byWorkload[pod.Workload] = l
	}
	for _, s := range j.record.MissingReplicas {
		l := byWorkload[s.Workload]
		l.uncreated = append(l.uncreated, s)
		byWorkload[s.Workload] = l
	}
	var missing []missingPods
	for _, w := range g.workloads {
		if l := byWorkload[w]; l.count() > 0 {
			l.workload = w
			for _, pods := range [][]*scheduling.Pod{l.pending, l.notRunning} {
				slices.SortStableFunc(pods, func(a, b *scheduling.Pod) int { return scheduling.ByName(*a, *b) })
			}
			missing = append(missing, l)
		}
	}
	return missing
}

// scheduled fails each workload that lacks pods, unless a `pending` line covers it.
func (j *judge) scheduled() []result.Failure {
	var failures []result.Failure
	for _, l := range j.missingPodsOf(j.match("*", false)) {
		if j.excused(l.workload) {
			continue
		}
		remedy := "Change the pod template or the values so that one pool has nothing against the pod."
		switch {
		case len(l.pending) > 0 && strings.HasPrefix(l.pending[0].Reason, "PersistentVolumeClaim "):
			remedy = claimFix
		case len(l.pending) > 0 && j.holders(l) != "" && l.pending[0].Controller.Kind == "DaemonSet":
			remedy = "Give the DaemonSet a priorityClassName above that of the other pods, so that it preempts them."
		case len(l.pending) > 0 && j.holders(l) != "":
			remedy = "Keep the other pods off the nodes that these need, or add a node."
		case len(l.pending) > 0:
		case len(l.notRunning) > 0 && l.notRunning[0].Status.Phase == corev1.PodPending:
			remedy = shareDiskFix
		case len(l.notRunning) > 0:
			remedy = keepOffFix
		default:
			remedy = "Remove what stops the pods from being created; " +
				"`given` lists objects that the cluster already holds."
		}
		failures = append(failures, result.Failure{
			Check: result.CheckScheduled, Workload: l.workload.String(), Message: l.String() + j.holders(l),
			Fix: fmt.Sprintf("%s If this is intended, expect {pods: %s, pending: %d}.", remedy, l.workload, l.count()),
		})
	}
	return failures
}

// holders names the other workloads' pods that have what a Pending pod needs, on nodes that would otherwise take it.
func (j *judge) holders(l missingPods) string {
	if len(l.pending) == 0 {
		return ""
	}
	pod := l.pending[0]
	var holders []string
	for _, other := range j.record.Pods {
		node, isBound := j.nodes[other.Spec.NodeName]
		if !isBound || other.Workload == l.workload || !other.Overlaps(*pod) || len(taintsAgainst(pod, node)) > 0 {
			continue
		}
		isAdmitted, _ := nodeaffinity.GetRequiredNodeAffinity(pod.Pod).Match(node.Node)
		if isAdmitted && (strings.Contains(pod.Reason, other.Name) || takesScarceResource(other, pod.Reason)) {
			holders = append(holders, fmt.Sprintf("%s of %s on %s", other.Name, other.Workload, node.Name))
		}
	}
	if len(holders) == 0 {
		return ""
	}
	slices.Sort(holders)
	return "; in its way: " + phrase.Some(holders, namesShown)
}

func takesScarceResource(holder scheduling.Pod, reason string) bool {
	for name := range resource.PodRequests(holder.Pod, resource.PodResourcesOptions{}) {
		if strings.Contains(reason, filter.Lacks(name)) {
			return true
		}
	}
	return false
}

func (j *judge) pending(c check) []result.Failure {
	missing, count := j.missingPodsOf(c.subject), 0
	for _, l := range missing {
		count += l.count()
	}
	if count == c.number {
		return nil
	}
	message := fmt.Sprintf("%s has %s unbound, uncreated or not running, not %d",
		c.subject, phrase.Count(count, "pod"), c.number)
	return c.fail(withMissingPods(message, missing),
		fmt.Sprintf("Change the replicas, the pod template or the nodes, or expect pending: %d.", count))
}

func (j *judge) minReady(c check) []result.Failure {
	ready := 0
	for _, pod := range j.placed(c.subject) {
		if pod.Ready {
			ready++
		}
	}
	if ready >= c.number {
		return nil
	}
	message := fmt.Sprintf("%s has %s Ready, fewer than %d", c.subject, phrase.Count(ready, "pod"), c.number)
	return c.fail(withMissingPods(message, j.missingPodsOf(c.subject)),
		"Run more replicas, or spread them so that enough keep a node. A pod that has finished is not Ready.")
}

// withMissingPods adds what is known about missing pods, which is usually why a count is off.
func withMissingPods(message string, missing []missingPods) string {
	for _, l := range missing[:min(len(missing), reasonsShown)] {
		message += "; " + l.String()
	}
	return message
}
