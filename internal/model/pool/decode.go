package pool

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/podfit/podfit/internal/util/phrase"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podfit/podfit/internal/model/strictyaml"
)

// MaxNodes bounds the nodes of all pools together. It is twice what Kubernetes supports.
const MaxNodes = 10_000

var poolKeys = []string{"count", "max", "zones", "zoneLabels", "labels", "taints", "capacity"}

// Decode reads a mapping from names to pools. Its problems go to the value's file.
func Decode(v strictyaml.Value) []Pool {
	var pools []Pool
	total := 0
	for _, entry := range v.Entries() {
		p := decodePool(entry)
		pools = append(pools, p)
		total += p.Count
	}
	switch {
	case len(pools) == 0 && (v.Empty() || v.IsMapping()):
		v.Errorf("%s holds no pool; write one, as in general: {count: 3}", v.Name)
	case total > MaxNodes:
		v.Errorf("the pools have %d nodes, more than the limit of %d", total, MaxNodes)
	}
	return pools
}

func decodePool(v strictyaml.Value) Pool {
	p := Pool{Name: v.Name, Count: 1}
	fields := v.Named("pool " + strconv.Quote(p.Name)).Fields(poolKeys...)
	p.Count, p.Max = decodeSize(fields["count"], fields["max"])
	if p.Name == "each" {
		v.Errorf(`a pool cannot be named "each", which means every node in a drain`)
	}
	if !validName(p.Name, max(p.Count, p.Max)) {
		v.Errorf("pool name %q cannot start a node's name: use lower-case letters, digits, - and ., up to 57 of them",
			p.Name)
	}
	p.Labels, p.Choices = decodeLabels(fields["labels"], fields["max"].Present())
	p.Bounds = decodeBounds(fields["labels"])
	p.Zones = decodeZones(fields["zones"])
	if p.hasLabel(corev1.LabelTopologyZone) && len(p.Zones) > 0 {
		v.Errorf("pool %q sets both zones and the label %s; keep one", p.Name, corev1.LabelTopologyZone)
	} else if zones := p.Choices[corev1.LabelTopologyZone]; len(zones) > 0 && zones[0] != Any {
		p.Zones = zones
		delete(p.Choices, corev1.LabelTopologyZone)
	}
	p.ZoneLabels = decodeZoneLabels(fields["zoneLabels"], p)
	p.Taints = decodeTaints(fields["taints"])
	p.Capacity = decodeCapacity(fields["capacity"])
	return p
}

func decodeSize(countValue, maxValue strictyaml.Value) (count, most int) {
	count, isStated := countValue.Int(0, MaxNodes)
	most, hasMax := maxValue.Int(1, MaxNodes)
	switch {
	case !isStated:
		count = 1
	case count == 0 && !maxValue.Present():
		countValue.Errorf("count is 0, so the pool would never have a node; add max, as in {count: 0, max: 5}")
	case hasMax && most < count:
		maxValue.Errorf("max is %d, below the pool's count of %d", most, count)
	}
	return count, most
}

func (p Pool) hasLabel(key string) bool {
	_, has := p.Labels[key]
	return has || len(p.Choices[key]) > 0
}

// validName reports whether the pool's last node has a valid name, which is also its hostname label.
func validName(name string, count int) bool {
	last := NodeName(name, count)
	return len(validation.IsDNS1123Subdomain(last)) == 0 && len(validation.IsValidLabelValue(last)) == 0
}

func decodeLabels(v strictyaml.Value, isAutoscaled bool) (labels map[string]string, choices map[string][]string) {
	if v.Empty() {
		return nil, nil
	}
	labels = map[string]string{}
	for _, entry := range v.Entries() {
		labelKey(entry, entry.Name)
		switch values := decodeLabelValues(entry); {
		case len(values) == 1 && values[0] != Any:
			labels[entry.Name] = values[0]
		case len(values) == 0:
			entry.Errorf("label %s has an empty list of values", entry.Name)
		case entry.Name == corev1.LabelHostname:
			entry.Errorf("label %s is each node's name; leave it out", entry.Name)
		case !isAutoscaled:
			entry.Errorf("label %s has several values, among which only an autoscaler chooses; "+
				"add max, or write a pool for each value", entry.Name)
		case choices == nil:
			choices = map[string][]string{entry.Name: values}
		default:
			choices[entry.Name] = values
		}
	}
	return labels, choices
}

func decodeLabelValues(entry strictyaml.Value) []string {
	if entry.Empty() {
		return []string{""}
	}
	if entry.IsMapping() {
		return []string{Any}
	}
	items := []strictyaml.Value{entry}
	if entry.IsList() {
		items = entry.Items()
	}
	var values []string
	for _, item := range items {
		value, _ := item.Named("label " + entry.Name).Text()
		if problems := validation.IsValidLabelValue(value); len(problems) > 0 && (value != Any || len(items) > 1) {
			item.Errorf("label %s has the invalid value %q: %s", entry.Name, value, problems[0])
		}
		values = append(values, value)
	}
	return phrase.Distinct(values)
}

func decodeZones(v strictyaml.Value) []string {
	var zones []string
	for _, item := range v.Items() {
		zone, ok := item.Text()
		switch {
		case !ok:
		case zone == "each":
			item.Errorf(`a zone cannot be named "each", which means every zone in loseZone`)
		case zone == "" || len(validation.IsValidLabelValue(zone)) > 0:
			item.Errorf("zone %q is no valid label value: use letters, digits, -, _ and ., up to 63 of them", zone)
		default:
			zones = append(zones, zone)
		}
	}
	return zones
}

func decodeZoneLabels(v strictyaml.Value, p Pool) []string {
	var keys []string
	for _, item := range v.Items() {
		key, ok := item.Text()
		switch problems := validation.IsQualifiedName(key); {
		case !ok:
		case len(problems) > 0:
			item.Errorf("label key %q is not valid: %s", key, problems[0])
		case len(p.Zones) == 0 && !p.HasOpenZone():
			v.Errorf("zoneLabels needs zones")
		case p.hasLabel(key):
			item.Errorf("%s is in both zoneLabels and labels; keep one", key)
		default:
			keys = append(keys, key)
		}
	}
	return keys
}

func decodeTaints(v strictyaml.Value) []corev1.Taint {
	var taints []corev1.Taint
	for _, item := range v.Items() {
		if !item.IsScalar() {
			item.Want(`text such as "dedicated=db:NoSchedule"`)
			continue
		}
		text, _ := item.Text()
		taint, err := ParseTaint(text)
		switch {
		case err != nil:
			item.Errorf("%v", err)
		case slices.ContainsFunc(taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }):
			item.Errorf("taint %q repeats the key and effect of another", text)
		default:
			taints = append(taints, taint)
		}
	}
	return taints
}

func decodeCapacity(v strictyaml.Value) corev1.ResourceList {
	if v.Empty() {
		return nil
	}
	capacity := corev1.ResourceList{}
	for _, entry := range v.Entries() {
		name, ok := decodeResourceName(entry)
		if !ok {
			continue
		}
		if _, twice := capacity[name]; twice {
			entry.Errorf("disk and ephemeral-storage are one resource; keep one")
		}
		if quantity, ok := decodeQuantity(entry.Named("capacity "+entry.Name), name); ok {
			capacity[name] = quantity
		}
	}
	return capacity
}

// deviceName matches what is one letter away from cpu, and no slip.
var deviceName = regexp.MustCompile(`(?i)gpu|^[tnid]pus?$`)

func decodeResourceName(entry strictyaml.Value) (corev1.ResourceName, bool) {
	native := []string{"cpu", "memory", "disk", "ephemeral-storage", "pods"}
	name := entry.Name
	switch {
	case name == "disk":
		return corev1.ResourceEphemeralStorage, true
	case slices.Contains(native, name):
	case !strings.Contains(name, "/") && deviceName.MatchString(name):
		entry.Errorf("unknown resource %q; name a device as its pods do, with a domain, as in nvidia.com/gpu", name)
		return "", false
	case !strings.Contains(name, "/") && !strings.HasPrefix(name, corev1.ResourceHugePagesPrefix):
		entry.Errorf("unknown resource %q (an extended one has a domain, as in example.com/gpu); %s",
			name, strictyaml.Suggest(name, native))
		return "", false
	case len(validation.IsQualifiedName(name)) > 0:
		entry.Errorf("resource name %q is not valid: %s", name, validation.IsQualifiedName(name)[0])
		return "", false
	}
	return corev1.ResourceName(name), true
}

// Parsing a quantity takes time in proportion to its exponent.
var longExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

func decodeQuantity(v strictyaml.Value, name corev1.ResourceName) (resource.Quantity, bool) {
	const want = "a quantity such as 8, 500m or 32Gi"
	var text string
	if v.IsScalar() {
		text, _ = v.Text()
	}
	if longExponent.MatchString(text) {
		v.Want(want)
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(text)
	counted := name == corev1.ResourcePods || strings.Contains(string(name), "/")
	switch {
	case err != nil || quantity.Sign() < 0:
		v.Want(want)
	case quantity.CmpInt64(1<<53) > 0:
		v.Want("at most 8Pi")
	case counted && quantity.MilliValue()%1000 != 0:
		v.Want("a whole number")
	default:
		return quantity, true
	}
	return resource.Quantity{}, false
}
