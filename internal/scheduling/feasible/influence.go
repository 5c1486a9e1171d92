package feasible

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"
	fwk "k8s.io/kube-scheduler/framework"
)

// attracts reports whether a's pods are what b's required affinity asks for.
func (r *Replay) attracts(a, b *kind) bool {
	return r.around.selectsAll(b.info.GetRequiredAffinityTerms(), a.spec)
}

// repels reports whether a has a required anti-affinity to b over a key that counts.
func (r *Replay) repels(a, b *kind, counts func(key string) bool) bool {
	return slices.ContainsFunc(a.info.GetRequiredAntiAffinityTerms(), func(term fwk.AffinityTerm) bool {
		return counts(term.TopologyKey) && r.around.selects(&term, b.spec)
	})
}

func (r *Replay) repelsWidely(a, b *kind) bool {
	return r.repels(a, b, func(key string) bool { return !r.isPerNode(key) })
}

// excludes reports whether the filters keep a pod of a and one of b from being on the node together.
func (r *Replay) excludes(a, b *kind, node int) bool {
	if a.bypasses && !a.early || b.bypasses && !b.early || a.bypasses && b.bypasses {
		return false // the later of the two may never meet a filter
	}
	onNode := func(key string) bool { return r.hasLabel(node, key) }
	return r.repels(a, b, onNode) || r.repels(b, a, onNode) || len(clashingPorts(a.spec, b.spec)) > 0
}

// influences reports whether a's pods can change what the filters say of b's, by other means than using up resources.
func (r *Replay) influences(a, b *kind) bool {
	anyKey := func(string) bool { return true }
	return r.attracts(a, b) || r.repels(a, b, anyKey) || r.repels(b, a, anyKey) ||
		slices.ContainsFunc(b.spreads, func(s spread) bool { return s.selects(a.spec) }) ||
		len(clashingPorts(a.spec, b.spec)) > 0 ||
		len(inlineDisks(a.spec)) > 0 && len(inlineDisks(b.spec)) > 0 ||
		r.vieForVolumes(a, b)
}

func (r *Replay) vieForVolumes(a, b *kind) bool {
	for _, mine := range a.claims {
		for _, theirs := range b.claims {
			class := volume.GetPersistentVolumeClaimClass(r.claimByKey(mine))
			if mine == theirs || r.offers(class) && class == volume.GetPersistentVolumeClaimClass(r.claimByKey(theirs)) {
				return true
			}
		}
	}
	return false
}

// starves reports whether a's pods can use up a resource that b's need.
func starves(a, b *kind) bool {
	for node, resources := range b.scarce {
		if a.reach[node] > 0 && slices.ContainsFunc(resources, func(name corev1.ResourceName) bool { return a.requests[name] > 0 }) {
			return true
		}
	}
	return false
}

// bearingOn lists the kinds of the pods, and all that bear on those at any remove. The rest cannot change where they go.
func (r *Replay) bearingOn(pods []*pod, bears func(a, b *kind) bool) []*kind {
	kinds := kindsOf(pods)
	taken := make([]bool, len(r.kinds))
	for _, k := range kinds {
		taken[k.id] = true
	}
	for i := 0; i < len(kinds); i++ {
		if !slices.ContainsFunc(kinds[i].pods, func(p *pod) bool { return p.node == nowhere }) {
			continue
		}
		for _, other := range r.kinds {
			if !taken[other.id] && bears(other, kinds[i]) {
				taken[other.id], kinds = true, append(kinds, other)
			}
		}
	}
	return kinds
}

func kindsOf(pods []*pod) []*kind {
	var kinds []*kind
	for _, p := range pods {
		if !slices.Contains(kinds, p.kind) {
			kinds = append(kinds, p.kind)
		}
	}
	return kinds
}

func (r *Replay) claimByKey(key string) *corev1.PersistentVolumeClaim {
	namespace, name, _ := strings.Cut(key, "/")
	return r.around.claim(namespace, name)
}
