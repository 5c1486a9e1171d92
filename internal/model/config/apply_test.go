package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
)

var knownRules = []rule.Rule{
	{ID: "strict", Level: result.Error, Origin: rule.Probe},
	{ID: "mild", Level: result.Warning, Origin: rule.Rego},
	{ID: "noisy", Level: result.Warning, Origin: rule.Rego},
	{ID: RuleWaiverExpired, Level: result.Warning, Origin: rule.Config, Fix: "Renew it."},
	{ID: RuleWaiverUnused, Level: result.Warning, Origin: rule.Config},
}

func TestApplySetsLevels(t *testing.T) {
	c := mustParse(t, "version: 1\nrules: {strict: warning, mild: error, noisy: off}")
	got := c.Apply(knownRules, []result.Finding{
		{Rule: "strict", Severity: result.Error}, {Rule: "strict", Severity: result.Info},
		{Rule: "mild", Severity: result.Warning}, {Rule: "noisy", Severity: result.Warning},
	})
	assert.Equal(t, []result.Finding{
		{Rule: "strict", Severity: result.Warning}, {Rule: "strict", Severity: result.Info}, {Rule: "mild", Severity: result.Error},
	}, got)
}

func TestWaivers(t *testing.T) {
	finding := result.Finding{Rule: "mild", Severity: result.Warning, Object: "Job/db-migrate", Namespace: "storage"}
	for name, tc := range map[string]struct {
		waiver string
		waived bool
		stale  string
	}{
		"a star crosses the slash":        {"rule: mild, object: '*'", true, ""},
		"stars stand anywhere":            {"rule: mild, object: '*/db-*e', namespace: stor*", true, ""},
		"a prefix is not a match":         {"rule: mild, object: Job/db", false, RuleWaiverUnused},
		"two parts cannot share a letter": {"rule: mild, object: 'Job/db-migrate*e'", false, RuleWaiverUnused},
		"another namespace is no match":   {"rule: mild, object: '*', namespace: web", false, RuleWaiverUnused},
		"another rule is no match":        {"rule: noisy, object: '*'", false, RuleWaiverUnused},
		"a rule that did not run is moot": {"rule: absent, object: '*'", false, ""},
		"it holds on its last day":        {"rule: mild, object: '*', until: 2027-03-10", true, ""},
		"it has expired on the next":      {"rule: mild, object: '*', until: 2027-03-09", false, RuleWaiverExpired},
	} {
		t.Run(name, func(t *testing.T) {
			c := mustParse(t, "version: 1\nwaivers:\n- {reason: known, "+tc.waiver+"}")
			got := c.Apply(knownRules, []result.Finding{finding})
			require.Len(t, got, 1)
			assert.Equal(t, tc.waived, got[0].Waiver == "known")
			stale := c.StaleWaivers(knownRules, knownRules, got)
			if tc.stale == "" {
				assert.Empty(t, stale)
				return
			}
			require.Len(t, stale, 1)
			assert.Equal(t, []any{tc.stale, "podfit.yaml", 3}, []any{stale[0].Rule, stale[0].File, stale[0].Line})
		})
	}
}

func TestRulesAboutWaiversTakeLevels(t *testing.T) {
	c := mustParse(t, `{version: 1, rules: {waiver-expired: error, waiver-unused: off},
  waivers: [{rule: mild, object: Job/a, reason: known, until: 2020-01-01}, {rule: mild, object: Job/b, reason: known}]}`)
	require.NoError(t, c.Validate(knownRules))
	assert.Equal(t, []result.Finding{{
		Rule: RuleWaiverExpired, Severity: result.Error, Object: "Waiver/mild", File: "podfit.yaml", Line: 2, Fix: "Renew it.",
		Message: "the waiver of mild for Job/a ended on 2020-01-01; its reason was: known",
	}}, c.StaleWaivers(knownRules, knownRules, nil))
}

func TestValidateRefusesWhatWouldDoNothing(t *testing.T) {
	c := mustParse(t, "version: 1\nrules:\n  nosy: off\n  strict: {parameters: {a: 1}}\nwaivers:\n- {rule: unheard-of, object: '*', reason: x}")
	assert.EqualError(t, c.Validate(knownRules), `podfit.yaml:3: unknown rule "nosy"; did you mean "noisy"?
podfit.yaml:4: rule "strict" takes no parameters
podfit.yaml:6: unknown rule "unheard-of"; `+"`podfit rules` lists them, and a rule of your own needs --policy")
}
