package scenario

import (
	"context"
	"slices"

	"k8s.io/kubernetes/pkg/util/taints"

	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/scheduling/course"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/cluster/nodes"
	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/placement/settle"
)

// drain goes on past a node that is blocked, so that one run names every workload that blocks one.
func (p *run) drain(ctx context.Context) error {
	if err := p.begin(ctx, settle.BudgetsAreCurrent); err != nil {
		return err
	}
	isPool := slices.ContainsFunc(p.env.Pools, func(known pool.Pool) bool { return known.Name == p.Target })
	for _, node := range p.installation.Nodes() {
		if p.Target == suite.Each || p.Target == node.Pool || !isPool && p.Target == node.Name {
			p.moves.Drained = append(p.moves.Drained, node.Name)
		}
	}
	if len(p.moves.Drained) == 0 && p.course == nil {
		return cluster.Unsupported("no pod needed a node there, so there is none to drain")
	}
	for _, grown := range p.installed.Growth.Pools {
		if p.Target == suite.Each || p.Target == grown.Name {
			p.moves.DrainedPools = append(p.moves.DrainedPools, grown.Name)
		}
	}
	order := p.unreadyLast(p.moves.Drained)
	if p.course != nil {
		order = p.installation.DrainOrder()
	}
	for _, node := range order {
		if err := p.drainNode(ctx, node); err != nil {
			return err
		}
	}
	return nil
}

// unreadyLast is the order in which a pod that is not Ready counts against its budget for longest.
func (p *run) unreadyLast(drained []string) []string {
	rank := map[string]int{}
	for _, pod := range p.installation.State.Running() {
		if scheduling.StaysUnready(pod) && len(p.installation.BudgetsOf(pod)) > 0 {
			rank[pod.Spec.NodeName] = 1
		}
	}
	return slices.SortedStableFunc(slices.Values(drained), func(a, b string) int { return rank[a] - rank[b] })
}

func (p *run) drainNode(ctx context.Context, alias string) error {
	if err := p.cordon(ctx, alias, true); err != nil {
		return err
	}
	for evicted := true; evicted; {
		var err error
		if evicted, err = p.evictAll(ctx, alias); err != nil {
			return err
		}
	}
	if err := p.judge(ctx, "with node "+alias+" cordoned"); err != nil {
		return err
	}
	return p.cordon(ctx, alias, false)
}

func (p *run) cordon(ctx context.Context, alias string, cordoned bool) error {
	closed := cordoned || slices.ContainsFunc(p.installation.Nodes(), func(node scheduling.Node) bool {
		return node.Name == alias && node.Spec.Unschedulable // it was cordoned before
	})
	err := nodes.Update(ctx, p.installation.API.Clientset,
		p.installation.RealName(alias), func(node *corev1.Node) error {
			// as the node lifecycle controller would
			if node.Spec.Unschedulable = closed; !p.installation.API.HasKubelets {
				if node.Spec.Taints, _ = taints.DeleteTaint(node.Spec.Taints, &scheduling.CordonTaint); closed {
					node.Spec.Taints = append(node.Spec.Taints, scheduling.CordonTaint)
				}
			}
			return nil
		})
	if err != nil {
		return err
	}
	p.installation.Reach(map[bool]course.Action{true: course.Cordon, false: course.Uncordon}[cordoned], alias)
	return p.installation.Settle(ctx, p.forgetEvictions, settle.BudgetsAreCurrent)
}

// forgetEvictions clears the evicted pods from each budget's status, once they are gone. A stand-in can end so fast
// that its namesake is there before the disruption controller looks, which then holds it against the budget for two
// minutes.
func (p *run) forgetEvictions(ctx context.Context, state *settle.State) (string, error) {
	forget := client.RawPatch(types.MergePatchType, []byte(`{"status":{"disruptedPods":null}}`))
	for _, budget := range settle.All[*policyv1.PodDisruptionBudget](state) {
		if len(budget.Status.DisruptedPods) > 0 {
			return "PodDisruptionBudget " + budget.Name +
				" still lists an evicted pod", p.installation.API.Client.Status().Patch(ctx, budget.DeepCopy(), forget)
		}
	}
	return "", nil
}

// podsToEvict are those that a drain has to evict.
func (p *run) podsToEvict(alias string) []*corev1.Pod {
	return slices.DeleteFunc(p.podsOn(alias), scheduling.IsDaemon)
}

func (p *run) podsOn(alias string) []*corev1.Pod {
	state := p.installation.State
	return slices.DeleteFunc(state.RunningOn(p.installation.RealName(alias)), func(pod *corev1.Pod) bool {
		return state.Root(pod) == ""
	})
}

// evictAll asks once for each pod. If every one is refused by a settled cluster, asking again would change nothing.
func (p *run) evictAll(ctx context.Context, alias string) (anyEvicted bool, _ error) {
	var refused []*corev1.Pod
	for _, pod := range p.podsToEvict(alias) {
		if p.returnsToCordonedNode(pod) {
			workload := p.installation.WorkloadOf(pod).String()
			p.block(workload, "Tolerate only the taints that the pod needs, and do not set nodeName.",
				"the drain of node %s is blocked: %s ignores a cordon, so an evicted pod of it can come straight back",
				alias, workload)
			continue
		}
		evicted, err := p.installation.Evict(ctx, pod)
		if err != nil {
			return false, err
		}
		if anyEvicted = anyEvicted || evicted; !evicted {
			refused = append(refused, pod)
		}
	}
	if anyEvicted {
		return true, p.installation.Settle(ctx, p.forgetEvictions, settle.BudgetsAreCurrent)
	}
	return false, p.reportBudgets(ctx, alias, refused)
}

// returnsToCordonedNode does not wait to see whether the replacement does come back, which is a matter of luck.
func (p *run) returnsToCordonedNode(pod *corev1.Pod) bool {
	return metav1.GetControllerOfNoCopy(pod) != nil &&
		(p.isPinned(pod) || scheduling.Tolerates(pod, scheduling.CordonTaint))
}

func (p *run) isPinned(pod *corev1.Pod) bool {
	return slices.ContainsFunc(p.installation.State.History, func(seen settle.ObservedPod) bool {
		return seen.UID == pod.UID && seen.Pinned
	})
}

func (p *run) reportBudgets(ctx context.Context, alias string, pods []*corev1.Pod) error {
	if len(pods) == 0 {
		return nil
	}
	record, err := p.installation.Since(ctx, p.start)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		workload := p.installation.WorkloadOf(pod)
		cause, fix := describeBudgets(p.installation.BudgetsOf(pod), podutil.IsPodReady(pod))
		for _, w := range unmetIn(record) {
			if w.workload == workload {
				cause, fix = cause+"; "+w.String(), w.fix(p.Action)
			}
		}
		p.block(workload.String(), fix, "the drain of node %s is blocked: a pod of %s cannot be evicted, as %s",
			alias, workload, cause)
	}
	return nil
}
