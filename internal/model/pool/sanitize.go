package pool

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// omissions are the keys that an import left out.
type omissions struct{ labels, taints sets.Set[string] }

var (
	// Labels that name a host, a cluster, an account or a machine image.
	identityLabel = regexp.MustCompile(`^(k8s\.io/cloud-provider-aws|topology\.k8s\.aws/.*` +
		`|alpha\.eksctl\.io/cluster-name|eks\.amazonaws\.com/(nodegroup-image|sourceLaunchTemplate.*)` +
		`|kubernetes\.azure\.com/(cluster|node-image-version|consolidated-additional-properties` +
		`|(pod|node)?network-(name|resourcegroup|subnet|subscription))` +
		`|(.*/)?(hostname|instance-id))$`)
	// A UUID, a long hash, an AWS resource id or an IPv4 address.
	identityValue = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32}` +
		`|\b(i|ami|lt|sg|vpc|subnet|cr)-[0-9a-f]{8,17}\b|^\d{1,3}(\.\d{1,3}){3}$`)
	// Keys that identify a node if no two nodes share a value.
	identityKey = regexp.MustCompile(`(?i)(^|[-_./])(id|uid|uuid|guid|serial|ip|mac|host|(node|host)[-_]?name)$`)
)

// With fewer nodes than this, a label that differs on each of them is as likely to be a rack as a serial number.
const leastToldApart = 5

// sanitize takes out of the nodes whatever identifies one, or will soon pass.
func sanitize(nodes []*corev1.Node) omissions {
	left := omissions{labels: sets.New[string](), taints: sets.New[string]()}
	unique := uniqueKeys(nodes)
	for _, node := range nodes {
		addStableZone(node)
		left.taints.Insert(dropTransientTaints(node)...)
		ids := identifiers(node)
		for key, value := range node.Labels {
			own := unique.Has(key) && (identityKey.MatchString(key) || mentions(value, ids))
			if own || identityLabel.MatchString(key) ||
				identityValue.MatchString(value) && !slices.Contains(poolLabels, key) {
				left.labels.Insert(key)
			}
		}
	}
	dropLabels(nodes, left.labels)
	serials := serialKeys(nodes, unique.Difference(left.labels))
	dropLabels(nodes, serials)
	left.labels = left.labels.Union(serials).Delete(corev1.LabelHostname) // Every node gets a new one.
	return left
}

// addStableZone gives a node that has only the beta label its zone.
func addStableZone(node *corev1.Node) {
	if zone, ok := node.Labels[corev1.LabelFailureDomainBetaZone]; ok && node.Labels[corev1.LabelTopologyZone] == "" {
		node.Labels[corev1.LabelTopologyZone] = zone
	}
}

func dropLabels(nodes []*corev1.Node, keys sets.Set[string]) {
	for _, node := range nodes {
		maps.DeleteFunc(node.Labels, func(key, _ string) bool { return keys.Has(key) })
	}
}

// uniqueKeys are the labels in which no two nodes agree, but for those known to describe a group.
func uniqueKeys(nodes []*corev1.Node) sets.Set[string] {
	keys, shared, seen := sets.New[string](), sets.New(poolLabels...), sets.New[[2]string]()
	for _, node := range nodes {
		for key, value := range node.Labels {
			if seen.Has([2]string{key, value}) || strings.HasSuffix(key, "zone") ||
				strings.HasSuffix(key, "instance-type") {
				shared.Insert(key)
			}
			keys.Insert(key)
			seen.Insert([2]string{key, value})
		}
	}
	return keys.Difference(shared)
}

// identifiers are the node's name, addresses and instance id. A plain word, such as the name "worker", identifies
// nothing.
func identifiers(node *corev1.Node) []string {
	host, _, _ := strings.Cut(node.Name, ".")
	ids := []string{host, path.Base(node.Spec.ProviderID)}
	for _, address := range node.Status.Addresses {
		ids = append(ids, address.Address, strings.ReplaceAll(address.Address, ".", "-"))
	}
	return slices.DeleteFunc(ids, func(id string) bool {
		return len(id) < 4 || !strings.ContainsAny(id, "0123456789-")
	})
}

func mentions(value string, ids []string) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return strings.Contains(value, id) })
}

// serialKeys are those of the unique keys that alone tell many like nodes apart, and so would make a pool of each.
func serialKeys(nodes []*corev1.Node, unique sets.Set[string]) sets.Set[string] {
	serials, carriers := sets.New[string](), map[[2]string]int{}
	for _, node := range nodes {
		p := shape(node)
		maps.DeleteFunc(p.Labels, func(key, _ string) bool { return unique.Has(key) })
		like := signature(p, true)
		for key := range node.Labels {
			if !unique.Has(key) {
				continue
			}
			if carriers[[2]string{like, key}]++; carriers[[2]string{like, key}] >= leastToldApart {
				serials.Insert(key)
			}
		}
	}
	return serials
}
