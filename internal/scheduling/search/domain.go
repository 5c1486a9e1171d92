package search

import (
	"context"
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/scheduling/filter"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
)

// findDomains asks the filters where each pod could go if only the lasting given pods were there. It leaves out pod
// affinity and spread, the two that more pods can turn from a refusal into a pass, so no later choice lies outside.
func (r *Replay) findDomains(ctx context.Context) error {
	filters := slices.DeleteFunc(slices.Clone(r.Plugins), func(f filter.Plugin) bool {
		return f.Name() == names.PodTopologySpread
	})
	early := slices.DeleteFunc(slices.Clone(r.pods), func(p *pod) bool { return !p.class.fixedFromStart })
	for _, p := range early {
		r.Snapshot.Add(p.info, p.node)
	}
	known := map[string]*pod{}
	for i, p := range r.pods {
		recorded := r.record.Pods[p.index].Pod
		key := fmt.Sprint(p.class.id, p.node, r.Objects.ClaimsKey(p.info.GetPod()), filter.NodeTerms(recorded))
		if like := known[key]; like != nil {
			p.domain, p.domainID = like.domain, like.domainID
		} else {
			known[key], p.domain, p.domainID = p, make([]bool, len(r.Nodes)), i
			if err := r.fillDomain(ctx, filters, p); err != nil {
				return err
			}
		}
		for node, allowed := range p.domain {
			if allowed {
				p.class.reach[node]++
			}
		}
	}
	for _, p := range early {
		if err := r.Snapshot.Remove(p.info, p.node); err != nil {
			return err
		}
	}
	return nil
}

func (r *Replay) fillDomain(ctx context.Context, filters []filter.Plugin, p *pod) error {
	if p.node != nowhere {
		p.domain[p.node] = true
		return nil
	}
	spec := *p.info.GetPod()
	if a := r.record.Pods[p.index].Spec.Affinity; a != nil {
		spec.Spec.Affinity = &corev1.Affinity{NodeAffinity: a.NodeAffinity, PodAntiAffinity: a.PodAntiAffinity}
	}
	c, err := filter.PreFilter(ctx, filters, &spec, r.Snapshot.Nodes)
	if err != nil || len(filter.HeldBack(&spec)) > 0 {
		return err
	}
	sole := filter.SoleNode(&spec)
	for i, node := range r.Snapshot.Nodes {
		lacksKey := slices.ContainsFunc(p.class.spreads, func(s filter.Spread) bool {
			return !r.hasLabel(i, s.TopologyKey)
		})
		p.domain[i] = (sole == "" || sole == r.Nodes[i].Name) && !lacksKey && c.Passes(ctx, node)
	}
	return nil
}

// narrowByAffinity takes away the nodes near which no pod that a class must join can ever be.
func (r *Replay) narrowByAffinity() {
	for changed := true; changed; {
		changed = false
		for _, k := range r.classes {
			terms := k.info.GetRequiredAffinityTerms()
			if k.unscheduled || r.attracts(k, k) { // the first of a group that attracts itself may go anywhere
				continue
			}
			for _, term := range terms {
				near := r.domainsOfAffinity(k, term.TopologyKey)
				for node, count := range k.reach {
					if d, _ := filter.DomainOf(r.Nodes[node].Node, term.TopologyKey); count > 0 &&
						(!near[d] || !r.hasLabel(node, d.Key)) {
						k.reach[node], changed = 0, true
					}
				}
			}
		}
	}
}

func (r *Replay) domainsOfAffinity(k *podClass, key string) map[filter.Domain]bool {
	near := map[filter.Domain]bool{}
	for _, other := range r.classes {
		if !r.attracts(other, k) {
			continue
		}
		for node, count := range other.reach {
			if d, has := filter.DomainOf(r.Nodes[node].Node, key); has && count > 0 {
				near[d] = true
			}
		}
	}
	return near
}

// fixForcedPods places the pods that have one node to go to, where nothing can be in their way. Most of a DaemonSet's
// are such, and as choices they would make every node unlike the others.
func (r *Replay) fixForcedPods() {
	for _, k := range r.classes {
		if k.unscheduled || len(k.spreads) > 0 || len(k.claims) > 0 || len(k.info.GetRequiredAffinityTerms()) > 0 {
			continue
		}
		rivals := slices.DeleteFunc(slices.Clone(r.classes), func(other *podClass) bool {
			return other.fixedFromStart || !r.influences(other, k)
		})
		if slices.ContainsFunc(rivals, func(other *podClass) bool {
			return r.repelsWidely(k, other) || r.repelsWidely(other, k)
		}) {
			continue
		}
		for _, p := range k.pods {
			node := slices.Index(p.domain, true)
			if node < 0 || slices.Contains(p.domain[node+1:], true) || len(k.scarce[node]) > 0 {
				continue
			}
			contested := slices.ContainsFunc(rivals, func(other *podClass) bool {
				return other.reach[node] > 1 || other != k && other.reach[node] > 0
			})
			if !contested {
				p.node = node
			}
		}
	}
}
