// Package policies holds podfit's Rego: shared code under lib/, and under rules/ one folder for each rule,
// with its tests and examples. Every module is in the form that Gatekeeper accepts.
package policies

import "embed"

// FS holds lib/<name>/<name>.rego and rules/<id>/{rule.rego,pass.yaml,fail.yaml}.
//
//go:embed lib rules/*/rule.rego rules/*/*.yaml
var FS embed.FS
