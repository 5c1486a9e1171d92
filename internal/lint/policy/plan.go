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
	return p.hasFields(subject) && p.meetsCondition(subject) && p.hasMetadataKeys(subject) && p.hasNeeds(subject) &&
		p.mayLackToleration(subject)
}

func (p *plan) hasFields(subject *item) bool {
	return subject.writtenSpec == nil || len(p.fields) == 0 ||
		slices.ContainsFunc(p.fields, func(path []string) bool { return has(subject.writtenSpec, path) })
}

// has reports whether there is a value at a path, in any element of the lists on the way.
func has(value any, path []string) bool {
	if len(path) == 0 || value == nil {
		return value != nil
	}
	if list, isList := value.([]any); isList {
		return slices.ContainsFunc(list, func(element any) bool { return has(element, path) })
	}
	return has(at(value, path[0]), path[1:])
}

func (p *plan) hasMetadataKeys(subject *item) bool {
	if len(p.MetadataKeys) == 0 {
		return true
	}
	object := subject.Object.Object
	job := at(object, "spec", "jobTemplate")
	for _, holder := range []any{object, at(object, "spec", "template"), job, at(job, "spec", "template")} {
		for _, field := range []string{"annotations", "labels"} {
			entries, _ := at(holder, "metadata", field).(map[string]any)
			for key := range entries {
				begins := func(start string) bool { return strings.HasPrefix(key, start) }
				if slices.ContainsFunc(p.MetadataKeys, begins) {
					return true
				}
			}
		}
	}
	return false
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
	var found []*item
	switch p.Narrow {
	case alike:
		return p.inventory.placements().alike(subject, kinds)
	case byPorts:
		found = append(p.inventory.ports().rivals(subject), p.inventory.selection().related(subject, kinds)...)
	case byStorage:
		found = append(p.inventory.storage().usedBy(subject),
			p.inventory.selection().scalers[target{subject.namespace, subject.name}]...)
	default:
		return p.inventory.selection().related(subject, kinds)
	}
	return slices.DeleteFunc(found, func(it *item) bool { return !kinds[it.kind] })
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
