package course

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/scheduling/filter"
)

// outage is what the cluster lacks: nothing, any one node, or a zone.
type outage struct {
	node bool
	zone string
}

// alwaysFits reports whether a pod of the class has a node, and can start, in every settled cluster. It counts the
// nodes that the other pods of its part could take from it, wherever those are.
func (m *Model) alwaysFits(k *class, part []*controller, out outage) bool {
	if slices.Contains(k.unfit, true) {
		return false
	}
	if k.pods[0].Pinned {
		return !m.sharesDisk(k)
	}
	if len(k.info.GetRequiredAffinityTerms()) > 0 || len(filter.InlineDisks(k.spec)) > 0 || m.takesVolume(k) ||
		m.sharesDisk(k) {
		return false
	}
	rivals := only(part, func(c *controller) bool { return m.outlasts(c, k.controller) })
	fitsEach := func(groups [][]int, key string, chosen *filter.Spread) bool {
		return len(groups) > 0 && all(groups, func(nodes []int) bool {
			nodes = only(nodes, func(node int) bool {
				return k.domain[node] && (out.zone == "" || m.zone(node) != out.zone)
			})
			taken := m.nodesTaken(k, rivals, nodes, key, chosen, len(groups))
			return taken+boolNumber(out.node) < len(nodes)
		})
	}
	if k.pods[0].node != noNode {
		var own [][]int
		for _, p := range k.pods {
			own = append(own, []int{p.node})
		}
		out = outage{}
		return len(m.ties(k)) == 0 && fitsEach(own, corev1.LabelHostname, nil)
	}
	if ties := m.ties(k); len(ties) > 0 { // it must go wherever its volume is
		return len(ties) == 1 && fitsEach(m.groupBy(ties[0], m.mayHoldVolume(k)), ties[0], nil)
	}
	// A spread constraint always admits a pod to the domain that has the fewest.
	return fitsEach([][]int{m.nodesWhere(func(int) bool { return true })}, "", nil) ||
		slices.ContainsFunc(k.spreads, func(s filter.Spread) bool {
			leavesOutLost := m.scenario.NodesDeleted ||
				ptr.Deref(s.NodeTaintsPolicy, "") == corev1.NodeInclusionPolicyHonor
			groups := m.groupBy(s.TopologyKey, func(node int) bool {
				return m.SpreadsOver(s, m.Nodes[node].Node) &&
					(!leavesOutLost || out.zone == "" || m.zone(node) != out.zone)
			})
			return len(groups) >= s.MinDomainCount() && fitsEach(groups, s.TopologyKey, &s)
		})
}

// outlasts reports whether pods of c can still be there when a pod of waiting has waited as long as it can.
func (m *Model) outlasts(c, waiting *controller) bool {
	if c.finishes || !waiting.finishes || len(waiting.added) > 0 {
		return !c.finishes
	}
	isUninstalled := m.uninstallAt > 0 && waiting.stage >= m.uninstallAt && len(c.old) > 0 && c.old[0].Uninstalled
	return len(c.old) > 0 && c.stage <= waiting.stage && !isUninstalled
}

// sharesDisk reports whether a pod may need a volume that only one pod or one node can have, while another has it.
func (m *Model) sharesDisk(k *class) bool {
	return slices.ContainsFunc(k.pods, func(p *pod) bool {
		return slices.ContainsFunc(p.claims, func(key string) bool {
			claim := m.Objects.ClaimByKey(key)
			exclusive := claim == nil || slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) ||
				len(p.SingleNodeClaims) > 0
			return exclusive && slices.ContainsFunc(m.users[key], func(other *pod) bool {
				takesTurns := other.controller == p.controller && other.added != p.added &&
					(p.controller.Kind == "StatefulSet" || p.controller.Recreate)
				return other != p && !takesTurns && m.outlasts(other.controller, p.controller)
			})
		})
	})
}

// ties returns the node labels by which a volume may bind a pod of the class before it is scheduled.
func (m *Model) ties(k *class) []string {
	var labels []string
	for _, p := range k.pods {
		for _, key := range p.claims {
			claim := m.Objects.ClaimByKey(key)
			if claim == nil || !m.Objects.WaitsForConsumer(claim) {
				continue
			}
			if len(m.users[key]) > 1 || m.scenario.movesPods() || m.bindsImmediately(key) != "" {
				labels = append(labels, m.Objects.TopologyKey(claim))
			}
		}
	}
	labels = only(labels, func(label string) bool { return label != "" })
	if len(k.pods[0].claims) > 1 && slices.ContainsFunc(k.pods[0].claims, func(key string) bool {
		return len(m.users[key]) > 1 && m.users[key][0].controller.Kind != "StatefulSet" ||
			m.bindsImmediately(key) != ""
	}) {
		return labels // its volumes may be made in different places
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// mayHoldVolume picks the nodes by which a volume of the class may be placed.
func (m *Model) mayHoldVolume(k *class) func(node int) bool {
	anywhere, first := false, map[*class]bool{}
	for _, p := range k.pods {
		for _, key := range p.claims {
			anywhere = anywhere || m.bindsImmediately(key) != ""
			for _, user := range m.users[key] {
				first[user.class] = true
			}
		}
	}
	return func(node int) bool {
		for user := range first {
			if user.domain[node] {
				return true
			}
		}
		return anywhere && m.Objects.AllowsTopology(m.Objects.ClaimByKey(k.pods[0].claims[0]), m.Nodes[node].Node)
	}
}

func (m *Model) nodesWhere(keep func(node int) bool) []int {
	var nodes []int
	for node := range m.Nodes {
		if keep(node) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// groupBy sorts some nodes by the value of a label.
func (m *Model) groupBy(key string, keep func(node int) bool) [][]int {
	var groups [][]int
	index := map[string]int{}
	for _, node := range m.nodesWhere(keep) {
		value := m.Nodes[node].Labels[key]
		if _, known := index[value]; !known {
			index[value], groups = len(groups), append(groups, nil)
		}
		groups[index[value]] = append(groups[index[value]], node)
	}
	return groups
}

// nodesTaken is at least the number of these nodes that rivals can close to a pod of k at one time. The nodes share a
// value of key. If chosen is set, they are that constraint's emptiest domain, of so many.
func (m *Model) nodesTaken(
	k *class, rivals []*controller, nodes []int, key string, chosen *filter.Spread, domains int,
) int {
	taken, selected := 0, 0
	selects := func(c *controller) bool {
		return chosen != nil && all(c.classes, func(other *class) bool { return chosen.Selects(other.spec) })
	}
	for _, c := range rivals {
		if chosen != nil && slices.ContainsFunc(c.classes, func(other *class) bool {
			return chosen.Selects(other.spec)
		}) {
			selected += m.podsBeside(k, c)
		}
	}
	free, mobile := m.freeRoom(nodes), map[corev1.ResourceName]int64{}
	for _, c := range rivals {
		pods := m.podsBeside(k, c)
		for _, repelling := range m.closingKeys(k, c, chosen) {
			if !m.IsPerNode(repelling) { // a pod elsewhere may be in the same domain
				taken += pods * m.largestDomain(nodes, repelling)
			}
		}
		reached := count(nodes, func(node int) bool { return c.mayUse(node) })
		if reached == 0 {
			continue
		}
		if key != "" {
			pods = min(pods, m.mostInDomain(c, c.classes, key))
		}
		if selects(c) {
			pods = min(pods, selected/domains)
		}
		if c == k.controller && c.Kind == "DaemonSet" {
			pods = boolNumber(k.pods[0].revised && c.MaxSurge > 0)
		}
		if slices.ContainsFunc(m.closingKeys(k, c, chosen), m.IsPerNode) {
			taken += min(pods, reached)
		}
		m.addRequests(c, pods, nodes, free, mobile)
	}
	for name, request := range k.requests {
		if request > 0 {
			taken += fillable(free, name, request, mobile[name])
		}
	}
	return taken
}

// podsBeside is how many pods c may have on nodes while a pod of k waits in a settled cluster.
func (m *Model) podsBeside(k *class, c *controller) int {
	keepsOld := k.pods[0].revised && c.Kind == "Deployment" && !c.Recreate && c.MaxUnavailable == 0
	return c.most() - boolNumber(c == k.controller && !keepsOld)
}

// closingKeys returns the topology keys over which one pod of c can keep a pod of k away.
func (m *Model) closingKeys(k *class, c *controller, chosen *filter.Spread) []string {
	var keys []string
	for _, other := range c.classes {
		keys = append(keys, m.repellingKeys(k, other)...)
		for _, s := range k.spreads {
			if s.Selects(other.spec) && (chosen == nil || s.TopologyKey != chosen.TopologyKey) {
				keys = append(keys, s.TopologyKey)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (c *controller) mayUse(node int) bool {
	return slices.ContainsFunc(c.classes, func(k *class) bool { return k.domain[node] })
}

func (m *Model) largestDomain(nodes []int, key string) int {
	sizes, largest := map[string]int{}, 0
	for _, node := range nodes {
		if value, has := m.Nodes[node].Labels[key]; has {
			sizes[value]++
			largest = max(largest, sizes[value])
		}
	}
	return largest
}

type room map[int]map[corev1.ResourceName]int64

func (m *Model) freeRoom(nodes []int) room {
	free := room{}
	for _, node := range nodes {
		free[node] = filter.Allocatable(m.Snapshot.Nodes[node])
	}
	return free
}

// addRequests takes the requests of pods that cannot move from their nodes' room, and adds up the others as mobile.
func (m *Model) addRequests(c *controller, pods int, nodes []int, free room, mobile map[corev1.ResourceName]int64) {
	largest := map[corev1.ResourceName]int64{}
	for _, k := range c.classes {
		for name, request := range k.requests {
			largest[name] = max(largest[name], request)
		}
	}
	var fixed []int
	switch {
	case pods == 0:
	case c.Kind == "DaemonSet":
		fixed = only(nodes, c.mayUse)
	case c.given && !m.scenario.movesPods():
		for _, p := range c.old {
			fixed = append(fixed, m.Snapshot.Index[p.Spec.NodeName])
		}
	default:
		for name, request := range largest {
			mobile[name] += request * int64(pods)
		}
	}
	for _, node := range fixed {
		for name, request := range largest {
			if free[node] != nil {
				free[node][name] -= request
			}
		}
	}
}

// fillable is at least the number of nodes that can be too full for a request at one time. Filling a node takes more
// than it has to spare, and the pods that move request only so much.
func fillable(free room, name corev1.ResourceName, request, mobile int64) int {
	var spare []int64
	for _, resources := range free {
		spare = append(spare, max(resources[name]-request+1, 0))
	}
	slices.Sort(spare)
	return count(spare, func(amount int64) bool {
		mobile -= amount
		return mobile >= 0
	})
}

// mostInDomain is the most pods of some classes of c that ever share a value of a node label.
func (m *Model) mostInDomain(c *controller, classes []*class, key string) int {
	most := c.peak()
	if slices.ContainsFunc(classes, func(k *class) bool { return k.pods[0].Pinned }) {
		return most
	}
	size := m.largestDomain(m.nodesWhere(c.mayUse), key)
	if c.Kind == "DaemonSet" {
		return size
	}
	pairs := func(holds func(a, b *class) bool) bool {
		return !anyPair(classes, classes, func(a, b *class) bool { return !holds(a, b) })
	}
	if pairs(func(a, b *class) bool { return slices.Contains(m.repellingKeys(a, b), key) }) {
		return 1
	}
	if pairs(m.excludes) {
		most = min(most, size)
	}
	together, apart := 0, 0
	for _, k := range classes {
		together = max(together, m.admittedBySpread(k, classes, key))
		apart += min(m.admittedBySpread(k, []*class{k}, key), len(k.pods))
	}
	return min(most, together, apart)
}

// admittedBySpread is the most pods of the counted classes that a domain holds once k's constraints have admitted a
// pod to it. With n there, each of the other D-1 domains has at least n-maxSkew, and only so many pods are counted.
func (m *Model) admittedBySpread(k *class, counted []*class, key string) int {
	most := math.MaxInt
	for _, s := range k.spreads {
		if s.TopologyKey != key && !m.IsPerNode(key) || !all(counted, func(other *class) bool {
			return s.Selects(other.spec)
		}) {
			continue
		}
		total, skew := 0, int(s.MaxSkew)
		for _, c := range m.controllers {
			selected := 0
			for _, other := range c.classes {
				selected += len(other.pods) * boolNumber(s.Selects(other.spec))
			}
			total += min(selected, c.peak())
		}
		if domains := m.fewestDomains(s); domains > 0 {
			most = min(most, (total+(domains-1)*skew)/domains)
		}
	}
	return most
}

// fewestDomains is the least number of domains that a constraint counts at any moment of the scenario.
func (m *Model) fewestDomains(s filter.Spread) int {
	without := func(zone string) int {
		return len(m.groupBy(s.TopologyKey, func(node int) bool {
			return m.SpreadsOver(s, m.Nodes[node].Node) && (zone == "" || m.zone(node) != zone)
		}))
	}
	fewest := without("")
	if honors := ptr.Deref(s.NodeTaintsPolicy, "") == corev1.NodeInclusionPolicyHonor; honors ||
		m.scenario.NodesDeleted {
		for _, zone := range m.scenario.LostZones {
			fewest = min(fewest, without(zone))
		}
		fewest -= boolNumber(len(m.scenario.Drained) > 0)
	}
	return fewest
}

func toleratesLostNode(p *pod) bool {
	return scheduling.Tolerates(p.Pod.Pod, scheduling.UnreachableTaints[0])
}

func boolNumber(b bool) int {
	if b {
		return 1
	}
	return 0
}
