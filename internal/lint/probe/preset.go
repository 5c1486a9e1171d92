package probe

import (
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
)

// presetShapes are node affinities written as `{type, key, values}`, by the type that makes one required.
var presetShapes = map[any]*shape{"hard": presetShape("hard"), "required": presetShape("required")}

var presetMembers = []string{"type", "key", "values"}

func presetShape(binding string) *shape {
	build := func(p Pool) any {
		preset := map[string]any{"type": binding}
		if names := p.labelNames(); len(names) > 0 {
			preset["key"], preset["values"] = names[0], []any{p.Labels[names[0]]}
		}
		return preset
	}
	return &shape{field: affinity, forms: []form{{build: build, single: true}}}
}

// presetAt gives the shape of a node affinity preset, or nil if the path holds none.
func (c *chart) presetAt(path keypath.Path) *shape {
	current, _ := path.Get(c.values)
	members, _ := current.(map[string]any)
	lacks := func(name string) bool {
		_, has := members[name]
		return !has
	}
	if !strings.Contains(strings.ToLower(path.Name()), "nodeaffinity") || len(members) != len(presetMembers) ||
		slices.ContainsFunc(presetMembers, lacks) {
		return nil
	}
	for _, choice := range c.choices[path.Child("type")] {
		if s := presetShapes[choice]; s != nil {
			return s
		}
	}
	return nil
}
