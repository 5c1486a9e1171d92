package scenario

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/cluster/nodes"
	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/scheduling"
)

// unreachable are the taints that Kubernetes gives a node that has stopped reporting.
var unreachable = []corev1.Taint{
	{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule},
	{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute},
}

// loseZones takes the zones from one deployment. With a new one for each, a pod could dodge every loss by luck.
func (p *run) loseZones(ctx context.Context) error {
	if p.env.Traits.HasKubelets {
		return cluster.Unsupported("a real worker keeps reporting, so Kubernetes would take the unreachable taint off again")
	}
	zones := []string{p.Target}
	if p.Target == suite.Each {
		zones = pool.Zones(p.env.Pools)
	}
	if err := p.begin(ctx); err != nil {
		return err
	}
	for _, zone := range zones {
		if err := p.loseZone(ctx, zone); err != nil {
			return fmt.Errorf("losing zone %s: %w", zone, err)
		}
	}
	return nil
}

func (p *run) loseZone(ctx context.Context, zone string) error {
	var lost []string
	var evicted []*corev1.Pod
	for _, node := range p.installation.Nodes() {
		if node.Labels[corev1.LabelTopologyZone] == zone {
			lost, evicted = append(lost, node.Name), append(evicted, p.podsOn(node.Name)...)
		}
	}
	staying := slices.DeleteFunc(slices.Clone(evicted), isEvicted)
	evicted = slices.DeleteFunc(evicted, func(pod *corev1.Pod) bool { return !isEvicted(pod) })
	if err := p.setReachable(ctx, lost, false); err != nil {
		return err
	}
	if err := p.setReady(ctx, staying, corev1.ConditionFalse); err != nil {
		return err
	}
	for first := true; first || len(evicted) > 0; first = false {
		for _, pod := range evicted {
			if err := p.installation.API.Client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID}); cluster.IgnoreGone(err) != nil {
				return err
			}
		}
		if err := p.installation.Settle(ctx); err != nil {
			return err
		}
		// A replacement may have got in before the scheduler saw the taints.
		evicted = nil
		for _, name := range lost {
			evicted = append(evicted, slices.DeleteFunc(p.podsOn(name), func(pod *corev1.Pod) bool {
				return p.mayLandOnLostNode(pod) || slices.ContainsFunc(staying, func(old *corev1.Pod) bool { return old.UID == pod.UID })
			})...)
		}
	}
	if err := p.judge(ctx, "with zone "+zone+" lost"); err != nil {
		return err
	}
	if err := p.setReachable(ctx, lost, true); err != nil {
		return err
	}
	if err := p.setReady(ctx, staying, corev1.ConditionTrue); err != nil {
		return err
	}
	return p.installation.Settle(ctx)
}

// isEvicted is false for a pod that tolerates an unreachable node for ever. It stays there, and is not replaced.
func isEvicted(pod *corev1.Pod) bool {
	_, evicted := scheduling.EvictedAfter(pod, unreachable[1])
	return evicted
}

// setReady does for running pods what the node lifecycle controller does when a node is lost, and its kubelet when
// it is back.
func (p *run) setReady(ctx context.Context, pods []*corev1.Pod, ready corev1.ConditionStatus) error {
	patch := client.RawPatch(types.StrategicMergePatchType,
		fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","status":%q}]}}`, ready))
	for _, pod := range pods {
		if pod.Status.Phase != corev1.PodRunning {
			continue
		}
		if err := p.installation.API.Client.Status().Patch(ctx, pod.DeepCopy(), patch); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func (p *run) mayLandOnLostNode(pod *corev1.Pod) bool {
	return p.isPinned(pod) || corehelpers.TolerationsTolerateTaint(logr.Discard(), pod.Spec.Tolerations, &unreachable[0], false)
}

func (p *run) setReachable(ctx context.Context, names []string, reachable bool) error {
	ready, taints := corev1.ConditionUnknown, unreachable
	if reachable {
		ready, taints = corev1.ConditionTrue, nil
	}
	status := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","status":%q}]}}`, ready)
	for _, name := range names {
		if _, err := p.installation.API.Clientset.CoreV1().Nodes().PatchStatus(ctx, name, status); err != nil {
			return err
		}
		err := nodes.Update(ctx, p.installation.API.Clientset, name, func(node *corev1.Node) error {
			others := slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeUnreachable })
			node.Spec.Taints = slices.Concat(others, taints)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
