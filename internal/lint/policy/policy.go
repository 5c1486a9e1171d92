package policy

import (
	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
)

// Policy is an enabled rule with all that another engine, such as Gatekeeper, needs to run it.
type Policy struct {
	// Rule is the metadata, at the configured level.
	rule.Rule
	// Source is the rule's own module, and Libs those that it needs, directly or not, in the order of their packages.
	Source string
	Libs   []string
	// Values are the configured parameters.
	Values map[string]any
	// Kinds are the kinds that the rule reviews. None means all.
	Kinds []schema.GroupKind
	// Inventory lists the kinds that the rule reads from data.inventory.
	Inventory []schema.GroupVersionKind
	// InventoryOnlyExcuses is set if the inventory can remove findings, but never adds one.
	InventoryOnlyExcuses bool
	// NotAtAdmission says why the rule cannot work at admission. It is empty if it can.
	NotAtAdmission string
}

// Policies returns the enabled rules, by id.
func (e *Engine) Policies() []Policy {
	var policies []Policy
	for _, d := range e.enabled {
		p := Policy{
			Rule: d.Rule, Source: d.module.source, Values: d.values, NotAtAdmission: d.NotAtAdmission,
			Inventory: resolveKinds(d.Inventory, e.mappings), InventoryOnlyExcuses: d.InventoryOnlyExcuses,
		}
		p.Level = d.level
		for _, lib := range d.program.dependencies(d.module) {
			p.Libs = append(p.Libs, lib.source)
		}
		for _, kind := range resolveKinds(d.Kinds, e.mappings) {
			p.Kinds = append(p.Kinds, kind.GroupKind())
		}
		policies = append(policies, p)
	}
	return policies
}

// definition is a rule as loaded and configured.
type definition struct {
	rule.Rule
	scope
	module  *module
	program *program
	entry   ast.Ref // the set of results
	// conftest rules take the bare object as input.
	conftest bool

	level      result.Severity
	values     map[string]any
	parameters *ast.Term
}
