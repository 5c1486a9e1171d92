package policy

import (
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// plan is one rule, set up for one input: which objects it need not see, and what it sees of the inventory.
type plan struct {
	*definition
	query, exception    ast.Body
	kinds, reads, needs kindSet
	fields              [][]string
	inventory           *inventory
	everything          *lazyStore
	exhaustive          bool
	failures            failures
}

func (e *Engine) newPlan(d *definition, inv *inventory) *plan {
	p := &plan{
		definition: d, exception: d.exceptionQuery(), inventory: inv, exhaustive: e.exhaustive,
		query: ast.NewBody(ast.Equality.Expr(ast.NewTerm(d.entry), ast.NewTerm(resultVar))),
		kinds: newKindSet(d.Kinds, e.mappings), reads: newKindSet(d.Inventory, e.mappings),
		needs: newKindSet(d.Needs, e.mappings),
	}
	for _, field := range d.Fields {
		p.fields = append(p.fields, strings.Split(field, "."))
	}
	p.everything = newLazyStore(func() (*ast.Term, error) {
		return inventoryData(slices.DeleteFunc(slices.Clone(inv.items), func(it *item) bool {
			return !p.exhaustive && !p.reads[it.kind]
		}))
	})
	return p
}

// applies reports whether the rule could have a finding on the subject.
func (p *plan) applies(subject *item) bool {
	switch {
	case p.conftest:
		return true
	case subject.Invalid && subject.Typed == nil && subject.pod == nil && p.program.shipped:
		return false // it does not decode, and a decoding rule says so
	case p.exhaustive:
		return true
	case len(p.Kinds) > 0 && !p.kinds[subject.kind]:
		return false
	}
	return p.hasFields(subject) && p.hasNeeds(subject) && p.mayLackToleration(subject)
}

func (p *plan) hasFields(subject *item) bool {
	return subject.writtenSpec == nil || len(p.fields) == 0 ||
		slices.ContainsFunc(p.fields, func(path []string) bool { return at(subject.writtenSpec, path...) != nil })
}

func (p *plan) hasNeeds(subject *item) bool {
	present := len(p.Needs) == 0
	for kind := range p.needs {
		present = present || len(p.inventory.byKind[kind]) > 0
	}
	if !present || len(p.Needs) == 0 || p.Narrow == whole {
		return present
	}
	return len(p.narrow(subject, p.needs)) > 0
}

func (p *plan) mayLackToleration(subject *item) bool {
	if !p.LacksToleration || p.Narrow == whole {
		return true
	}
	return slices.ContainsFunc(p.narrow(subject, p.reads), func(other *item) bool {
		return !subject.hasTolerationsOf(other)
	})
}

func (p *plan) narrow(subject *item, kinds kindSet) []*item {
	if p.Narrow == alike {
		return p.inventory.placements().alike(subject, kinds)
	}
	return p.inventory.selection().related(subject, kinds)
}

func (p *plan) store(subject *item) *lazyStore {
	switch {
	case p.conftest:
		return newLazyStore(func() (*ast.Term, error) { return term(conftestData(subject.File)) })
	case p.Narrow == whole || p.exhaustive:
		return p.everything
	}
	return newLazyStore(func() (*ast.Term, error) { return inventoryData(p.narrow(subject, p.reads)) })
}
