package scenario

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/cluster/nodes"
	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/placement/settle"
)

func (p *run) drain(ctx context.Context) error {
	if err := p.begin(ctx); err != nil {
		return err
	}
	isPool := slices.ContainsFunc(p.env.Pools, func(known pool.Pool) bool { return known.Name == p.Target })
	for _, node := range p.installation.Nodes() {
		if p.Target != suite.Each && p.Target != node.Pool && (isPool || p.Target != node.Name) {
			continue
		}
		// A cluster upgrade stops at the first node that will not drain, and so does this.
		if err := p.drainNode(ctx, node.Name); err != nil || len(p.blockers) > 0 {
			return err
		}
	}
	return nil
}

func (p *run) drainNode(ctx context.Context, alias string) error {
	if err := p.cordon(ctx, alias, true); err != nil {
		return err
	}
	for len(p.blockers) == 0 {
		pods := p.pods(alias)
		if len(pods) == 0 {
			break
		}
		if err := p.evictAll(ctx, alias, pods); err != nil {
			return err
		}
	}
	if err := p.judge(ctx, "with node "+alias+" cordoned"); err != nil {
		return err
	}
	return p.cordon(ctx, alias, false)
}

func (p *run) cordon(ctx context.Context, alias string, cordoned bool) error {
	err := nodes.Update(ctx, p.installation.API.Clientset, p.installation.RealName(alias), func(node *corev1.Node) error {
		node.Spec.Unschedulable = cordoned
		return nil
	})
	if err != nil {
		return err
	}
	return p.installation.Settle(ctx, p.forgetEvictions, settle.BudgetsAreCurrent)
}

// forgetEvictions clears the evicted pods from each budget's status, once they are gone. A stand-in can end so fast that
// its namesake is there before the disruption controller looks, which then holds it against the budget for two minutes.
func (p *run) forgetEvictions(ctx context.Context, state *settle.State) (string, error) {
	forget := client.RawPatch(types.MergePatchType, []byte(`{"status":{"disruptedPods":null}}`))
	for _, budget := range settle.All[*policyv1.PodDisruptionBudget](state) {
		if len(budget.Status.DisruptedPods) > 0 {
			return "PodDisruptionBudget " + budget.Name + " still lists an evicted pod", p.installation.API.Client.Status().Patch(ctx, budget.DeepCopy(), forget)
		}
	}
	return "", nil
}

// pods are the pods that a drain has to evict.
func (p *run) pods(alias string) []*corev1.Pod {
	return slices.DeleteFunc(p.podsOn(alias), func(pod *corev1.Pod) bool {
		owner := metav1.GetControllerOfNoCopy(pod)
		return owner != nil && owner.Kind == "DaemonSet"
	})
}

func (p *run) podsOn(alias string) []*corev1.Pod {
	return slices.DeleteFunc(p.installation.State.Running(), func(pod *corev1.Pod) bool {
		return pod.Spec.NodeName != p.installation.RealName(alias) || p.installation.State.Root(pod) == ""
	})
}

// evictAll asks once for each pod. If every one is refused by a settled cluster, asking again would change nothing.
func (p *run) evictAll(ctx context.Context, alias string, pods []*corev1.Pod) error {
	evicted := 0
	for _, pod := range pods {
		if p.returnsToCordonedNode(pod) {
			workload := p.installation.WorkloadOf(pod).String()
			p.block(workload, "Tolerate only the taints that the pod needs, and do not set nodeName.",
				"the drain of node %s is blocked: %s ignores a cordon, so an evicted pod of it can come straight back", alias, workload)
			return nil
		}
	}
	for _, pod := range pods {
		// With retries, client-go would sleep for as long as a refusal asks.
		err := p.installation.API.Clientset.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
			SetHeader("Content-Type", "application/json").Body(evictionOf(pod)).MaxRetries(0).Do(ctx).Error()
		switch {
		case err == nil, apierrors.IsNotFound(err):
			evicted++
		case len(p.budgetsOf(pod)) == 0 || !apierrors.IsTooManyRequests(err) && !apierrors.IsInternalError(err) && !apierrors.IsForbidden(err):
			return fmt.Errorf("evicting pod %s: %w", pod.Name, err)
		}
	}
	if evicted > 0 {
		return p.installation.Settle(ctx, p.forgetEvictions, settle.BudgetsAreCurrent)
	}
	return p.reportBudgets(ctx, alias, pods)
}

func evictionOf(pod *corev1.Pod) []byte {
	return fmt.Appendf(nil, `{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"namespace":%q,"name":%q}}`, pod.Namespace, pod.Name)
}

// returnsToCordonedNode does not wait to see whether the replacement does come back, which is a matter of luck.
func (p *run) returnsToCordonedNode(pod *corev1.Pod) bool {
	cordon := &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	return metav1.GetControllerOfNoCopy(pod) != nil && (p.isPinned(pod) || corehelpers.TolerationsTolerateTaint(logr.Discard(), pod.Spec.Tolerations, cordon, false))
}

func (p *run) isPinned(pod *corev1.Pod) bool {
	return slices.ContainsFunc(p.installation.State.History, func(seen settle.ObservedPod) bool { return seen.UID == pod.UID && seen.Pinned })
}

func (p *run) budgetsOf(pod *corev1.Pod) []*policyv1.PodDisruptionBudget {
	return slices.DeleteFunc(settle.All[*policyv1.PodDisruptionBudget](p.installation.State), func(budget *policyv1.PodDisruptionBudget) bool {
		return !settle.Covers(budget, pod)
	})
}

func (p *run) reportBudgets(ctx context.Context, alias string, pods []*corev1.Pod) error {
	record, err := p.installation.Since(ctx, p.start)
	if err != nil {
		return err
	}
	reported := map[string]bool{}
	for _, pod := range pods {
		workload := p.installation.WorkloadOf(pod)
		if reported[workload.String()] {
			continue
		}
		reported[workload.String()] = true
		cause, fix := describeBudgets(p.budgetsOf(pod))
		for _, w := range unmetIn(record) {
			if w.workload == workload {
				cause, fix = cause+"; "+w.String(), roomFix
			}
		}
		p.block(workload.String(), fix, "the drain of node %s is blocked: a pod of %s cannot be evicted, as %s", alias, workload, cause)
	}
	return nil
}

func describeBudgets(budgets []*policyv1.PodDisruptionBudget) (cause, fix string) {
	var names []string
	for _, budget := range budgets {
		names = append(names, "PodDisruptionBudget/"+budget.Name)
	}
	if len(budgets) > 1 {
		return strings.Join(names, " and ") + " each cover it", "Let one PodDisruptionBudget cover each pod."
	}
	status := budgets[0].Status
	if allowed := meta.FindStatusCondition(status.Conditions, policyv1.DisruptionAllowedCondition); allowed != nil && allowed.Reason == policyv1.SyncFailedReason {
		return names[0] + " cannot count its pods: " + allowed.Message, "Narrow the PodDisruptionBudget's selector, or give minAvailable as a number."
	}
	return fmt.Sprintf("%s needs %d healthy and has %d", names[0], status.DesiredHealthy, status.CurrentHealthy),
		"Let the PodDisruptionBudget allow one eviction (maxUnavailable: 1), or run more replicas."
}
