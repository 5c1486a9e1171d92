// Package policy evaluates Rego: podfit's own rules, and users' rules in podfit's form or in conftest's.
// Rules in podfit's form get the input and the inventory that Gatekeeper would give them.
package policy

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/podfit/podfit/internal/model/mapping"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
)

// defaultTimeout is thousands of times what a rule needs for one object.
const defaultTimeout = 5 * time.Second

// Options configure an Engine.
type Options struct {
	// Dirs hold users' own policies.
	Dirs []string
	// Settings are by rule id. Ids that are not the engine's are left for the caller to judge.
	Settings map[string]rule.Setting
	// SettingsFile is named in errors about Settings.
	SettingsFile string
	// Mappings are the user's own, as the objects were decoded with. The shipped ones are added.
	Mappings []mapping.Mapping
	// Timeout bounds one user's rule on one object. The default is 5 seconds.
	Timeout time.Duration
}

// Engine holds the rules, ready to evaluate. It is safe for concurrent use.
type Engine struct {
	goRules  []rule.Rule
	all      []*definition
	enabled  []*definition
	mappings []mapping.Mapping
	timeout  time.Duration
	// exhaustive turns off all skipping and narrowing, for the tests that show that they change nothing.
	exhaustive bool
}

// New loads and configures the rules. A faulty policy or setting is bad input.
func New(ctx context.Context, opts Options) (*Engine, error) {
	e := &Engine{mappings: mapping.WithBuiltin(opts.Mappings), timeout: cmp.Or(opts.Timeout, defaultTimeout)}
	libs, shipped, err := loadShipped(e.mappings)
	if err != nil {
		return nil, err
	}
	if e.goRules, err = loadGoRules(); err != nil {
		return nil, err
	}
	users, err := loadUsers(ctx, opts.Dirs, libs)
	if err != nil {
		return nil, err
	}
	e.all = slices.Concat(shipped, users)
	slices.SortStableFunc(e.all, func(a, b *definition) int { return cmp.Compare(a.ID, b.ID) })

	var faults []error
	for i, d := range e.all {
		if i > 0 && e.all[i-1].ID == d.ID {
			faults = append(faults,
				result.BadInput(d.module.file, d.module.line(), "there is already a rule called %s", d.ID))
		}
		on, err := d.configure(opts.Settings)
		if err != nil {
			faults = append(faults, result.BadInput(opts.SettingsFile, 0, "rule %s: %v", d.ID, err))
		}
		if on {
			e.enabled = append(e.enabled, d)
			d.program.enabled = append(d.program.enabled, d.module)
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return e, nil
}
