// Package rule describes rules, whether they are written in Rego or in Go.
package rule

import "github.com/podfit/podfit/internal/model/result"

// Rule is a rule's metadata. It feeds `podfit rules`, the reference, SARIF and the Gatekeeper templates.
type Rule struct {
	ID      string          `json:"id"`
	Level   result.Severity `json:"level"`
	Summary string          `json:"summary"`
	Reason  string          `json:"reason"`
	Fix     string          `json:"fix"`
	Origin  Origin          `json:"origin"`
	// OptIn rules are off until the config names them.
	OptIn bool `json:"optIn,omitempty"`
	// Parameters is the OpenAPI v3 schema of the rule's parameters, or nil.
	Parameters map[string]any `json:"parameters,omitempty"`
}

// Origin is the part of podfit that evaluates a rule.
type Origin string

// The origins.
const (
	Decoding Origin = "decoding"
	Rego     Origin = "rego"
	Probe    Origin = "probe"
	Config   Origin = "config"
)

// Setting is what the config says of one rule.
type Setting struct {
	Level      result.Severity // empty keeps the rule's own
	Off        bool
	Parameters map[string]any
}
