package mapping

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

var (
	pathPattern = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
	kindPattern = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)
)

// Validate reports everything that is wrong with a mapping, joined. Each message starts with the key at fault.
func (m Mapping) Validate() error {
	var p problems
	if group := m.Group(); !strings.Contains(group, ".") || len(validation.IsDNS1123Subdomain(group)) > 0 {
		p.add("apiVersion", "%q is not a custom resource's, such as example.com/v1", m.APIVersion)
	}
	if !kindPattern.MatchString(m.Kind) {
		p.add("kind", "%q is not a kind, such as EtcdCluster", m.Kind)
	}
	if m.PodSpec == "" && len(m.Fields) == 0 {
		p.add("podSpec", "give podSpec or fields, to say where the scheduling fields are")
	}
	m.validatePaths(&p)
	m.validateLabels(&p)
	p.runner("runsAs", m.RunsAs)
	if m.Shards != nil {
		p.path("shards.count", m.Shards.Count)
		p.labelKey("shards.label", m.Shards.Label)
		p.optionalPaths("shards.zones", m.Shards.Zones)
		p.optionalCondition("shards.zonesIf", m.Shards.ZonesIf)
	}
	if m.WorkloadRef != "" && (m.NoPodsIf != "" || !strings.HasSuffix(m.PodSpec, ".spec")) {
		p.add("workloadRef", "it needs a podSpec that is a pod template's spec, and takes the place of noPodsIf")
	}
	m.validateOperator(&p)
	if m.Mode != nil {
		p.path("mode.path", m.Mode.Path)
		for _, value := range slices.Sorted(maps.Keys(m.Mode.RunsAs)) {
			p.runner("mode.runsAs."+value, m.Mode.RunsAs[value])
		}
	}
	return errors.Join(p...)
}

func (m Mapping) validatePaths(p *problems) {
	optional := map[string]string{
		"podSpec": m.PodSpec, "replicas": m.Replicas, "minReplicas": m.MinReplicas, "resources": m.Resources,
		"noPodsIf": m.NoPodsIf,
		"ports":    m.Ports, "sidecars": m.Sidecars, "volumes": m.Volumes, "claimTemplates": m.ClaimTemplates,
		"workloadRef": m.WorkloadRef,
	}
	if a := m.AntiAffinity; a != nil {
		optional["antiAffinity.enabled"], optional["antiAffinity.type"] = a.Enabled, a.Type
		optional["antiAffinity.topologyKey"] = a.TopologyKey
	}
	for _, key := range slices.Sorted(maps.Keys(optional)) {
		p.optionalPaths(key, optional[key])
	}
	for _, field := range slices.Sorted(maps.Keys(m.Fields)) {
		if !slices.Contains(FieldNames(), field) {
			p.add("fields", "unknown field %q; choose from %s", field, strings.Join(FieldNames(), ", "))
		}
		p.path("fields."+field, m.Fields[field])
	}
	for _, path := range m.LabelsFrom {
		p.path("labelsFrom", path)
	}
	for _, path := range m.UpdateLabelsFrom {
		p.path("updateLabelsFrom", path)
	}
}

func (m Mapping) validateOperator(p *problems) {
	p.conditions("skipIf", m.SkipIf...)
	if u := m.Update; u != nil {
		p.optionalPaths("update.paths", u.Paths...)
		p.optionalPaths("update.except", u.Except...)
		p.optionalPaths("update.rollingUpdate", u.RollingUpdate)
		p.conditions("update.skipIf", u.SkipIf...)
		for _, runner := range slices.Sorted(maps.Keys(u.Strategy)) {
			p.runner("update.strategy", Runner(runner))
			p.path("update.strategy."+runner, u.Strategy[runner])
		}
		if u.RevisionLabel != "" {
			p.labelKey("update.revisionLabel", u.RevisionLabel)
		}
	}
	for _, budget := range m.Budgets {
		p.name("budgets.name", ExpandLabel(budget.Name, "x", "x"))
		p.optionalPaths("budgets.from", budget.From)
		p.conditions("budgets.unless", budget.Unless...)
		p.labels("budgets.labels", budget.Labels)
		if budget.MinAvailable != "" && budget.MaxUnavailable != "" {
			p.add("budgets", "give minAvailable or maxUnavailable, not both")
		} else if budget.From+budget.MinAvailable+budget.MaxUnavailable == "" {
			p.add("budgets", "give from, minAvailable or maxUnavailable")
		}
	}
	for _, claim := range m.Claims {
		p.name("claims.name", claim.Name)
		p.optionalCondition("claims.if", claim.If)
		p.optionalPaths("claims", claim.Spec, claim.StorageClass, claim.Size)
		if claim.Spec+claim.Size == "" {
			p.add("claims", "give spec or size")
		}
	}
	if r := m.Roles; r != nil {
		p.labels("roles.primary", r.Primary)
		p.labels("roles.replica", r.Replica)
		sameKeys := maps.EqualFunc(r.Primary, r.Replica, func(_, _ string) bool { return true })
		if !sameKeys || maps.Equal(r.Primary, r.Replica) {
			p.add("roles", "give primary and replica the same labels, with different values")
		}
	}
}

func (m Mapping) validateLabels(p *problems) {
	p.labels("labels", m.Labels)
	p.labels("defaultLabels", m.DefaultLabels)
	for _, label := range m.VariableLabels {
		p.labelKey("variableLabels", label)
	}
}

// ExpandLabel fills in a label value's placeholders.
func ExpandLabel(value, name, namespace string) string {
	return strings.ReplaceAll(strings.ReplaceAll(value, "{name}", name), "{namespace}", namespace)
}

type problems []error

func (p *problems) add(key, format string, args ...any) {
	*p = append(*p, fmt.Errorf("%s: %s", key, fmt.Sprintf(format, args...)))
}

func (p *problems) path(key, path string) {
	if !pathPattern.MatchString(path) {
		p.add(key, "%q is not a path of keys joined by dots, such as spec.podTemplate.spec", path)
	}
}

func (p *problems) optionalPaths(key string, paths ...string) {
	for _, path := range paths {
		if path != "" {
			p.path(key, path)
		}
	}
}

func (p *problems) conditions(key string, conditions ...Condition) {
	for _, c := range conditions {
		if _, err := labels.Parse(string(c)); err != nil || c == "" {
			p.add(key, "%q is not a condition, such as spec.size>2,spec.mode!=off", c)
		}
	}
}

func (p *problems) optionalCondition(key string, c Condition) {
	if c != "" {
		p.conditions(key, c)
	}
}

func (p *problems) name(key, name string) {
	if len(validation.IsDNS1123Label(name)) > 0 {
		p.add(key, "%q is not a name of lower-case letters, digits and dashes", name)
	}
}

func (p *problems) runner(key string, runner Runner) {
	if !slices.Contains([]Runner{"", StatefulSet, Deployment, DaemonSet, None}, runner) {
		p.add(key, "unknown kind %q; choose from StatefulSet, Deployment, DaemonSet, None", runner)
	}
}

func (p *problems) labelKey(key, label string) {
	if len(validation.IsQualifiedName(label)) > 0 {
		p.add(key, "%q is not a label's key", label)
	}
}

func (p *problems) labels(key string, set map[string]string) {
	for _, label := range slices.Sorted(maps.Keys(set)) {
		p.labelKey(key, label)
		if len(validation.IsValidLabelValue(ExpandLabel(set[label], "x", "x"))) > 0 {
			p.add(key, "%q is not a label's value; the only placeholders are {name} and {namespace}", set[label])
		}
	}
}
