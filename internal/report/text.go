package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/podfit/podfit/internal/model/result"
)

// maxExcerptWidth keeps a manifest that is one long line of JSON from flooding the report.
const maxExcerptWidth = 160

// TextOptions shape the text report.
type TextOptions struct {
	Color bool
	// Width is the column that no line passes. At 0 each sentence stays on one line, as a log needs for searching.
	Width int
	// Verbose also shows the detail of passed cases, and the findings that are info, expected, waived or baselined.
	// It gives each finding an entry of its own.
	Verbose bool
	// ShowInfo lists the info findings, which are otherwise only counted.
	ShowInfo bool
}

// Text writes the report for a person: what is wrong, and then one line of totals.
func Text(w io.Writer, r *result.Report, opts TextOptions) error {
	p := &printer{color: opts.Color, width: opts.Width, brief: !opts.Verbose}
	rest := p.cases(r, opts.Verbose)
	if opts.Verbose {
		for _, probe := range r.Probes {
			p.probe(probe)
		}
		rest = append(rest, r.Suppressed...)
	}
	summary := summaryLine(r)
	shown := slices.DeleteFunc(distinct(rest), func(f result.Finding) bool { return f.Expected && !opts.Verbose })
	isInfo := func(f result.Finding) bool { return f.Severity == result.Info }
	if !opts.Verbose && !opts.ShowInfo && slices.ContainsFunc(shown, isInfo) {
		shown, summary = slices.DeleteFunc(shown, isInfo), summary+"; -v lists the info"
	}
	for _, e := range entries(shown, !opts.Verbose) {
		p.gap = true
		p.entry(e)
	}
	p.changes(r.Changes, opts.Verbose)
	p.gap = true
	p.skips(r.Skipped)
	p.gap = true
	p.paragraph(0, verdictStyle(r), "", summary)
	return p.flush(w)
}

func (p *printer) finding(indent int, f result.Finding) {
	p.line(indent, span{severityStyle[f.Severity], string(f.Severity)}, span{bold, objectName(f.Object, f.Namespace)},
		span{normal, location(f.File, f.Line)}, span{dim, "[" + f.Rule + "]"})
	indent += 2
	p.paragraph(indent, normal, "", f.Message)
	p.paragraph(indent, dim, "release: ", f.Release)
	p.paragraph(indent, dim, "at: ", f.Path)
	p.excerpt(indent+2, f.Excerpt)
	p.command(indent, "with: ", reproduction(f))
	p.paragraph(indent, normal, "fix: ", f.Fix)
	p.paragraph(indent, dim, "", acceptance(f))
}

// excerpt shows source lines without the indentation that they share.
func (p *printer) excerpt(indent int, lines []result.SourceLine) {
	width, margin := 0, math.MaxInt
	for _, line := range lines {
		width = max(width, len(lineNumber(line)))
		if content := strings.TrimLeft(line.Text, " "); strings.TrimSpace(content) != "" {
			margin = min(margin, len(line.Text)-len(content))
		}
	}
	for _, line := range lines {
		text := []rune(strings.TrimRight(line.Text[min(margin, len(line.Text)):], "\r\n"))
		room := maxExcerptWidth
		if p.width > 0 {
			room = max(1, min(room, p.width-indent-width-len(" |  .")))
		}
		if len(text) > room {
			text = append(text[:room], '…')
		}
		p.line(indent, span{dim, fmt.Sprintf("%*s |", width, lineNumber(line))}, span{normal, string(text)})
	}
}

func lineNumber(line result.SourceLine) string {
	if line.Number == 0 {
		return ""
	}
	return strconv.Itoa(line.Number)
}

func objectName(object, namespace string) string {
	if namespace == "" || namespace == "default" {
		return object
	}
	return object + " in " + namespace
}

// reproduction gives the Helm flags that bring a finding about, if the chart's defaults do not.
func reproduction(f result.Finding) string {
	if f.ValuesFile == "" {
		return valuesFlag(f.Values)
	}
	return join(" ", "-f "+shellescape.Quote(f.ValuesFile), valuesFlag(f.Values))
}

func valuesFlag(values map[string]any) string {
	if len(values) == 0 {
		return ""
	}
	return "--set-json " + shellescape.Quote(compactJSON(values))
}

// acceptance says why a finding fails nothing, if that is so.
func acceptance(f result.Finding) string {
	switch {
	case f.Waiver != "":
		return "waived: " + f.Waiver
	case f.Baselined:
		return "in the baseline"
	case f.Expected:
		return "expected by its case"
	}
	return ""
}

// distinct drops the findings that only repeat an earlier one in another case.
func distinct(findings []result.Finding) []result.Finding {
	type identity struct {
		result.FindingKey
		file, message, acceptance, reproduction string
		line                                    int
	}
	seen := map[identity]bool{}
	var kept []result.Finding
	for _, f := range findings {
		id := identity{f.Key(), f.File, f.Message, acceptance(f), reproduction(f), f.Line}
		if f.Case == "" || !seen[id] {
			kept = append(kept, f)
		}
		seen[id] = true
	}
	return kept
}

// summaryLine is the last line of a report, such as "3 workloads checked: 1 error, 2 warnings".
func summaryLine(r *result.Report) string {
	s := r.Summary
	findings := findingTotals(r.Findings)
	aside := join(", ", some(s.Waived, "waived"), some(s.Baselined, "in the baseline"))
	if aside != "" {
		aside = " (" + aside + ")"
	}
	gaps := ""
	if len(r.Skipped) > 0 {
		gaps = count(len(r.Skipped), "check") + " skipped"
	}
	if len(r.Errors) > 0 {
		gaps = join(", ", gaps, count(unreadInputs(r.Errors), "input")+" could not be read")
	}
	switch {
	case len(r.Cases) > 0:
		verdicts := join(", ", some(s.Passed, "passed"), some(s.Failed, "failed"), some(s.Skipped, "skipped"),
			some(s.Errored, "errored"))
		return join("; ", count(len(r.Cases), "case")+": "+join("; ", verdicts, findings)+aside, gaps)
	case s.Workloads == 0:
		return join("; ", "nothing was checked", findings, gaps)
	case r.IsDiff():
		return join("; ", count(s.Workloads, "workload")+" compared: "+changeTotals(r),
			cmp.Or(labelled("new: ", findings), "no new findings")+aside, gaps)
	case findings == "":
		findings = "no findings"
	}
	return join("; ", count(s.Workloads, "workload")+" checked: "+findings+aside, gaps)
}

// unreadInputs counts a file once, however many faults it has.
func unreadInputs(faults []result.InputError) int {
	inputs := map[string]bool{}
	for _, fault := range faults {
		inputs[cmp.Or(fault.File, fault.Message)] = true
	}
	return len(inputs)
}

func findingTotals(findings []result.Finding) string {
	n := severityCounts(findings)
	var totals []string
	for _, level := range []result.Severity{result.Error, result.Warning} {
		if n[level] > 0 {
			totals = append(totals, count(n[level], string(level)))
		}
	}
	return join(", ", append(totals, some(n[result.Info], "info"))...)
}

func severityCounts(findings []result.Finding) map[result.Severity]int {
	n := map[result.Severity]int{}
	for _, f := range distinct(findings) {
		if !f.Expected {
			n[f.Severity]++
		}
	}
	return n
}

func verdictStyle(r *result.Report) style {
	switch {
	case r.Summary.Failed > 0 || r.ExitStatus(result.Error) != result.ExitClean:
		return red
	case r.Summary.Skipped > 0 || len(r.Skipped) > 0 || severityCounts(r.Findings)[result.Warning] > 0:
		return yellow
	}
	return green
}

// some is "n word", or nothing for zero.
func some(n int, word string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("%d %s", n, word)
}
