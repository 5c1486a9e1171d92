// Package policies holds every rule that podfit ships, each in a folder rules/<id> with its examples, and the shared
// Rego under lib/. Every Rego module is in the form that Gatekeeper accepts.
//
// A Rego rule is rule.rego, with its metadata as annotations. A rule written in Go has its metadata in rule.yaml.
// The examples are fail.yaml and pass.yaml, or the folders fail and pass where a rule needs a chart or a config.
package policies

import "embed"

// FS holds lib/ and rules/, without the rules' Rego tests.
//
//go:embed lib rules/*/rule.rego rules/*/*.yaml rules/*/fail rules/*/pass
var FS embed.FS
