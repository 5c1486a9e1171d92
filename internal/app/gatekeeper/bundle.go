// Package gatekeeper turns podfit's rules and config into Gatekeeper's objects, and writes them to a folder or
// applies them to a cluster.
package gatekeeper

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/lint/policy"
	"github.com/podfit/podfit/internal/model/config"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
	"github.com/podfit/podfit/internal/source/helm"
)

// Action is what Gatekeeper does about a violation.
type Action string

// The actions.
const (
	DryRun Action = "dryrun"
	Warn   Action = "warn"
	Deny   Action = "deny"
)

var mildestFirst = []Action{DryRun, Warn, Deny}

var systemNamespaces = []string{"gatekeeper-system", "kube-node-lease", "kube-public", "kube-system"}

// namespacePattern is what Gatekeeper takes in excludedNamespaces.
var namespacePattern = regexp.MustCompile(`^\*?[-a-z0-9]+\*?$`)

// Options say how strictly the rules are enforced, and in which namespaces.
type Options struct {
	// Enforcement is the strictest action that any constraint gets.
	Enforcement Action
	// ExcludedNamespaces are left out, besides the system's. Each may begin or end with *.
	ExcludedNamespaces      []string
	IncludeSystemNamespaces bool
}

func (o Options) validate() error {
	if !slices.Contains(mildestFirst, o.Enforcement) {
		return result.BadInput("", 0, "unknown enforcement %q: use dryrun, warn or deny", o.Enforcement)
	}
	for _, namespace := range o.ExcludedNamespaces {
		if !namespacePattern.MatchString(namespace) {
			return result.BadInput("", 0, "cannot exclude %q: give a namespace's name, with * only at its start or end",
				namespace)
		}
	}
	return nil
}

func (o Options) excluded() []string {
	namespaces := slices.Clone(o.ExcludedNamespaces)
	if !o.IncludeSystemNamespaces {
		namespaces = append(namespaces, systemNamespaces...)
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// action follows the rule's level. A finding that rests on the inventory never denies: siblings arrive in any order,
// and pools scale from zero.
func (o Options) action(p policy.Policy) Action {
	rank := slices.Index([]result.Severity{result.Info, result.Warning, result.Error}, p.Level)
	if len(p.Inventory) > 0 && !p.InventoryOnlyExcuses {
		rank = min(rank, slices.Index(mildestFirst, Warn))
	}
	return mildestFirst[min(rank, slices.Index(mildestFirst, o.Enforcement))]
}

// Bundle is a set of rules in Gatekeeper's form.
type Bundle struct {
	// Rules are in the order of their ids.
	Rules []Rule
	// Skipped lists the rules that are on, but cannot work at admission.
	Skipped []result.Skip

	decoding manifest.Options
}

// Rule is one exported rule.
type Rule struct {
	policy.Policy
	Action Action

	template, constraint *unstructured.Unstructured
	// exampleConstraint has the examples' parameters, and excuses nothing that they hold.
	exampleConstraint *unstructured.Unstructured
}

// Build exports the checker's enabled rules, with the levels, parameters, waivers and mappings of its config.
func Build(checker *check.Checker, opts Options) (*Bundle, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	cfg := checker.Config()
	b := &Bundle{Skipped: goRules(checker.Rules(), cfg), decoding: checker.DecodeOptions(helm.Options{})}
	for _, p := range checker.Engine().Policies() {
		r, err := b.newRule(p, cfg.Waivers, opts)
		if reason, ok := errors.AsType[notExportable](err); ok {
			b.Skipped = append(b.Skipped, result.Skip{What: p.ID, Reason: string(reason)})
			continue
		} else if err != nil {
			return nil, fmt.Errorf("export rule %s: %w", p.ID, err)
		}
		b.Rules = append(b.Rules, r)
	}
	if len(b.Rules) == 0 {
		return nil, result.BadInput(cfg.File, 0, "no rule that works at admission is on")
	}
	return b, nil
}

// notExportable says why a rule cannot work in Gatekeeper.
type notExportable string

func (u notExportable) Error() string { return string(u) }

func (b *Bundle) newRule(p policy.Policy, waivers []config.Waiver, opts Options) (r Rule, err error) {
	if p.NotAtAdmission != "" {
		return r, notExportable(p.NotAtAdmission)
	}
	r = Rule{Policy: p, Action: opts.action(p)}
	if r.template, err = newTemplate(p); err != nil {
		return r, err
	}
	for _, other := range b.Rules {
		if other.template.GetName() == r.template.GetName() {
			return r, notExportable(fmt.Sprintf("its template would have the same name as that of %s", other.ID))
		}
	}
	if r.constraint, err = newConstraint(p, r.Action, withWaivers(p, waivers), opts.excluded()); err != nil {
		return r, err
	}
	r.exampleConstraint, err = newConstraint(p, r.Action, p.Examples.Values, systemNamespaces)
	return r, err
}

// goRules lists the rules that are on and have no Rego.
func goRules(rules []rule.Rule, cfg *config.Config) []result.Skip {
	reasons := map[rule.Origin]string{
		rule.Decoding:  "the API server has refused or dropped such a field before Gatekeeper sees the object",
		rule.Probe:     "it needs the chart, and Gatekeeper sees only what was rendered",
		rule.Install:   "it needs the objects that are installed later, which Gatekeeper has not seen yet",
		rule.Scheduler: "it needs the scheduler's filters and the whole release",
	}
	var skipped []result.Skip
	for _, r := range rules {
		if reason := reasons[r.Origin]; reason != "" && !cfg.Rules[r.ID].Off {
			skipped = append(skipped, result.Skip{What: r.ID, Reason: reason})
		}
	}
	return skipped
}

// inventory lists the kinds that any rule reads.
func (b *Bundle) inventory() []schema.GroupVersionKind {
	var kinds []schema.GroupVersionKind
	for _, r := range b.Rules {
		kinds = append(kinds, r.Inventory...)
	}
	slices.SortFunc(kinds, compareKinds)
	return slices.Compact(kinds)
}
