package report

import (
	"cmp"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/result"
	"github.com/podfit/podfit/internal/rule"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

// object is a JSON object. Its keys are written in sorted order.
type object = map[string]any

var (
	sarifLevel = map[result.Severity]string{result.Error: "error", result.Warning: "warning", result.Info: "note"}
	// In a SARIF message, single braces are placeholders and [text](target) is a link.
	escapeBraces   = strings.NewReplacer("{", "{{", "}", "}}")
	escapeBrackets = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
)

// SARIF writes a SARIF 2.1.0 log. Waived and baselined findings are only counted, in the run's properties, because code
// scanning services would raise an alert for each.
func SARIF(w io.Writer, r *result.Report, opts Options) error {
	found := problems(r)
	rules := rulesOf(found, opts.Rules)
	descriptors, index := []object{}, map[string]int{}
	for i, described := range rules {
		descriptors, index[described.ID] = append(descriptors, sarifRule(described)), i
	}
	results := []object{}
	for _, f := range found {
		results = append(results, object{
			"ruleId": f.Rule, "ruleIndex": index[f.Rule], "level": sarifLevel[f.Severity], "message": sarifText(describe(f)),
			"locations": sarifLocations(f.File, f.Line, join("/", f.Namespace, f.Object), opts),
		})
	}
	driver := object{"name": "podfit", "rules": descriptors}
	if opts.Version != "" {
		driver["version"] = opts.Version
	}
	return JSON(w, object{"$schema": sarifSchema, "version": "2.1.0", "runs": []object{{
		"tool": object{"driver": driver}, "results": results, "invocations": []object{sarifInvocation(r, opts)},
		"properties": object{"summary": r.Summary},
	}}})
}

// rulesOf is the known rules, and a bare one for every other id among the findings, in order of id.
func rulesOf(findings []result.Finding, known []rule.Rule) []rule.Rule {
	rules := map[string]rule.Rule{}
	for _, r := range known {
		rules[r.ID] = r
	}
	for _, f := range findings {
		if _, ok := rules[f.Rule]; ok {
			continue
		}
		bare := rule.Rule{ID: f.Rule, Level: f.Severity}
		if check, ok := strings.CutPrefix(f.Rule, caseRulePrefix); ok {
			bare.Summary = "A case of a suite failed its check " + check + "."
		}
		rules[f.Rule] = bare
	}
	return slices.SortedFunc(maps.Values(rules), func(a, b rule.Rule) int { return cmp.Compare(a.ID, b.ID) })
}

func sarifRule(r rule.Rule) object {
	summary := cmp.Or(r.Summary, r.ID)
	return object{
		"id":                   r.ID,
		"shortDescription":     sarifText(summary),
		"fullDescription":      sarifText(cmp.Or(r.Reason, summary)),
		"help":                 sarifText(cmp.Or(r.Fix, summary)),
		"defaultConfiguration": object{"level": cmp.Or(sarifLevel[r.Level], "warning"), "enabled": !r.OptIn},
	}
}

func sarifInvocation(r *result.Report, opts Options) object {
	notifications := []object{}
	for _, g := range allGaps(r) {
		level := "warning"
		if g.broken {
			level = "error"
		}
		notifications = append(notifications, object{
			"level": level, "message": sarifText(g.String()), "locations": sarifLocations(g.file, g.line, "", opts),
		})
	}
	status := r.ExitStatus(opts.failOn())
	return object{"executionSuccessful": status <= result.ExitFailed, "exitCode": status, "toolExecutionNotifications": notifications}
}

func sarifLocations(file string, line int, name string, opts Options) []object {
	place := object{}
	if file != "" {
		physical := object{"artifactLocation": object{"uri": sarifURI(file, opts)}}
		if line > 0 {
			physical["region"] = object{"startLine": line}
		}
		place["physicalLocation"] = physical
	}
	if name != "" {
		place["logicalLocations"] = []object{{"fullyQualifiedName": name, "kind": "resource"}}
	}
	if len(place) == 0 {
		return []object{}
	}
	return []object{place}
}

func sarifURI(file string, opts Options) string {
	if result.IsLocalFile(file) {
		file = opts.rooted(file)
	} else if address, err := url.Parse(file); err == nil {
		return address.String()
	}
	uri := url.URL{Path: file}
	if filepath.IsAbs(filepath.FromSlash(file)) {
		uri = url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(file, "/")}
	}
	return uri.String()
}

func sarifText(text string) object {
	text = escapeBraces.Replace(Plain(text))
	if strings.Contains(text, "](") {
		text = escapeBrackets.Replace(text)
	}
	return object{"text": text}
}
