package probe

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
)

// operationsName matches the keys under which charts take a JSON patch.
var operationsName = regexp.MustCompile(`(?i)patch(es)?(json)?(6902)?$`)

// guessOperations looks for a JSON patch that steers the pods that are still stuck.
func (e *exploration) guessOperations(ctx context.Context) {
	stuck := e.stuck()
	lists := e.operationLists(templatesOf(stuck))
	found := each(patchDepths, func(depth []string) []*attempt {
		var scouts, attempts []*attempt
		for _, list := range lists {
			scouts = append(scouts, e.operation(list, depth, tolerations))
		}
		for _, hit := range e.screen(ctx, e.variant, scouts, templatesOf(stuck), func(o *outcome) bool {
			return len(o.reached) > 0
		}) {
			for _, f := range fields {
				a := e.operation(hit.key.path.Parent(), depth, f)
				a.readers = templatesOf(slices.Collect(maps.Keys(hit.reached)))
				attempts = append(attempts, a)
			}
		}
		return attempts
	})
	e.recordWorking(ctx, slices.Concat(found...))
}

// operationLists finds the lists, in the values of the templates' charts, that are named like a patch.
func (e *exploration) operationLists(templates []*template) []keypath.Path {
	lists := map[keypath.Path]bool{}
	consider := func(path keypath.Path, value any) {
		if _, isList := value.([]any); (isList || value == nil) && path.Concrete() &&
			operationsName.MatchString(path.Name()) {
			lists[e.chart.shared(path)] = true
		}
	}
	for _, t := range templates {
		e.chart.walkInputs(t, consider)
	}
	return slices.Sorted(maps.Keys(lists))
}

// operation adds to a patch the step that sets a field of the pod spec at depth.
func (e *exploration) operation(list keypath.Path, depth []string, f field) *attempt {
	pointer := "/" + strings.Join(append(slices.Clone(depth), f.String()), "/")
	whole := wholeShapes[f]
	return &attempt{key: e.guessedKey(list.Added(pointer), whole), form: form{build: func(p Pool) any {
		return map[string]any{"op": "add", "path": pointer, "value": whole.forms[0].build(p)}
	}}}
}
