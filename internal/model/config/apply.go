package config

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
	"github.com/podfit/podfit/internal/model/strictyaml"
)

// Validate refuses settings and waivers for rules that do not exist, which would otherwise do nothing in silence.
// rules must hold those that are off, too.
func (c *Config) Validate(rules []rule.Rule) error {
	if c == nil {
		return nil
	}
	known := map[string]rule.Rule{}
	for _, r := range rules {
		known[r.ID] = r
	}
	var problems []error
	check := func(id string, line int) bool {
		_, ok := known[id]
		if !ok {
			problems = append(problems,
				result.BadInput(c.File, line, "unknown rule %q; %s", id, hint(id, slices.Sorted(maps.Keys(known)))))
		}
		return ok
	}
	byLine := func(a, b string) int { return cmp.Or(cmp.Compare(c.ruleLines[a], c.ruleLines[b]), cmp.Compare(a, b)) }
	for _, id := range slices.SortedFunc(maps.Keys(c.Rules), byLine) {
		// The policy engine holds a Rego rule's parameters to its schema.
		if check(id, c.ruleLines[id]) && known[id].Origin != rule.Rego && len(c.Rules[id].Parameters) > 0 {
			problems = append(problems, result.BadInput(c.File, c.ruleLines[id], "rule %q takes no parameters", id))
		}
	}
	for _, w := range c.Waivers {
		check(w.Rule, w.Line)
	}
	return errors.Join(problems...)
}

func hint(id string, known []string) string {
	if meant, ok := strictyaml.Nearest(id, known); ok {
		return `did you mean "` + meant + `"?`
	}
	return "`podfit rules` lists them, and a rule of your own needs --policy"
}

// Apply drops the findings of rules that are off, sets levels, and marks each waived finding with its waiver's reason.
// Waived findings stay in the list: they fail nothing, and result.Report.Finish sets them aside and counts them.
//
// A finding that its rule has itself lowered, such as one about a test pod, is never raised.
func (c *Config) Apply(rules []rule.Rule, findings []result.Finding) []result.Finding {
	if c == nil || len(c.Rules)+len(c.Waivers) == 0 {
		return findings
	}
	usual := map[string]result.Severity{}
	for _, r := range rules {
		usual[r.ID] = r.Level
	}
	var kept []result.Finding
	for _, f := range findings {
		setting := c.Rules[f.Rule]
		if setting.Off {
			continue
		}
		lowered := !f.Severity.AtLeast(usual[f.Rule])
		if setting.Level != "" && (!lowered || f.Severity.AtLeast(setting.Level)) {
			f.Severity = setting.Level
		}
		if i := slices.IndexFunc(c.Waivers, func(w Waiver) bool { return !w.Expired && w.covers(f) }); i >= 0 {
			f.Waiver = c.Waivers[i].Reason
		}
		kept = append(kept, f)
	}
	return kept
}
