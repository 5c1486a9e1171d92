package expect

import (
	"context"
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/scheduling/search"
)

const (
	keepOffFix   = "Keep the pod off such nodes with nodeSelector, or remove the field that is named."
	shareDiskFix = "Keep the pods of a ReadWriteOnce PersistentVolumeClaim on one node with podAffinity, " +
		"or give each its own, or use ReadWriteMany."
)

// alwaysRun fails each workload whose pods ran here only by luck: the scheduler may bind one to a node that rejects or
// evicts it, or away from its disk. Workloads that `scheduled` has failed or `pending` covers are left out.
func (g *prover) alwaysRun(ctx context.Context) ([]result.Failure, error) {
	var failures []result.Failure
	for _, w := range g.record.Workloads {
		own := g.groupOf(w)
		if len(own.pods) == 0 || len(g.missingPodsOf(own)) > 0 || g.excused(w) {
			continue
		}
		for _, search := range []func(context.Context, group) ([]result.Failure, error){g.onUnfitNode, g.awayFromDisk} {
			found, err := search(ctx, own)
			if err != nil {
				return nil, err
			}
			failures = append(failures, found...)
		}
	}
	return failures, nil
}

func (g *prover) groupOf(w scheduling.Workload) group {
	own := group{workloads: []scheduling.Workload{w}}
	for i, pod := range g.record.Pods {
		if pod.Workload == w && !pod.Given {
			own.pods = append(own.pods, i)
		}
	}
	return own
}

func (g *prover) onUnfitNode(ctx context.Context, own group) ([]result.Failure, error) {
	sample := g.record.Pods[own.pods[0]].Pod
	isUnfit := func(node scheduling.Node) bool { return scheduling.WhyNotRunning(sample, node.Node) != "" }
	if !slices.ContainsFunc(g.record.Nodes, isUnfit) {
		return nil, nil
	}
	c := check{name: result.CheckScheduled, subject: own}
	found, err := g.search(ctx, c, search.KeepOff(own.pods, isUnfit))
	if found == nil {
		return nil, err
	}
	node := found.Pods[found.Order[len(found.Order)-1]].Spec.NodeName
	return g.byLuck(found, c.fail(fmt.Sprintf("%s could have a pod on %s, where %s",
		own, g.where(node), scheduling.WhyNotRunning(sample, g.nodes[node].Node)), keepOffFix)), nil
}

// awayFromDisk asks, for each disk, whether a pod could be on another node than the first lasting pod that uses it.
func (g *prover) awayFromDisk(ctx context.Context, own group) ([]result.Failure, error) {
	for _, claim := range g.record.Pods[own.pods[0]].SingleNodeClaims {
		uses := func(pod scheduling.Pod) bool { return slices.Contains(pod.SingleNodeClaims, claim) && isPlaced(&pod) }
		first := slices.IndexFunc(g.record.Pods, func(pod scheduling.Pod) bool { return uses(pod) && pod.Lasts() })
		if first < 0 {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(own.pods), func(i int) bool {
			pod := g.record.Pods[i]
			return i == first || !uses(pod) || !pod.Overlaps(g.record.Pods[first])
		})
		if len(others) == 0 {
			continue
		}
		c := check{name: result.CheckScheduled, subject: own}
		if found, err := g.search(ctx, c, search.Alongside(others, []int{first})); err != nil {
			return nil, err
		} else if found != nil {
			return g.byLuck(found, c.fail(fmt.Sprintf("%s could have a pod on another node than %s, and would then wait for "+
				"PersistentVolumeClaim %s, which is ReadWriteOnce", own, g.record.Pods[first].Name, claim.Name), shareDiskFix)), nil
		}
	}
	return nil, nil
}
