// Package result holds what a run found. One Report feeds every output format and the exit status.
package result

import (
	"cmp"
	"fmt"
	"regexp"
)

// Severity says how sure podfit is that a finding is a fault.
type Severity string

// The severities, from the gravest.
const (
	Error   Severity = "error"   // Kubernetes will reject, ignore or never satisfy it
	Warning Severity = "warning" // very likely a mistake
	Info    Severity = "info"    // worth knowing
)

var severityRank = map[Severity]int{Info: 1, Warning: 2, Error: 3}

// ParseSeverity reads a level as users write it.
func ParseSeverity(text string) (Severity, error) {
	if severityRank[Severity(text)] == 0 {
		return "", fmt.Errorf("unknown level %q: use error, warning or info", text)
	}
	return Severity(text), nil
}

// AtLeast reports whether s is as grave as floor.
func (s Severity) AtLeast(floor Severity) bool { return severityRank[s] >= severityRank[floor] }

// Finding is one rule firing on one field.
type Finding struct {
	Rule      string   `json:"rule"`
	Severity  Severity `json:"severity"`
	Object    string   `json:"object"` // Kind/name
	Namespace string   `json:"namespace,omitempty"`
	Path      string   `json:"path,omitempty"`
	File      string   `json:"file,omitempty"`
	// Line is a line of File, or 0. It is never a line of rendered output.
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
	// Release names the Flux or Argo CD object that deploys the object.
	Release string `json:"release,omitempty"`
	// MadeBy is the template or kustomization that made the object, if File is another file.
	MadeBy string `json:"madeBy,omitempty"`
	// ValuesFile and Values reproduce a finding that a chart's defaults do not show.
	ValuesFile string         `json:"valuesFile,omitempty"`
	Values     map[string]any `json:"values,omitempty"`
	Suite      string         `json:"suite,omitempty"`
	Case       string         `json:"case,omitempty"`
	// Expected marks a finding that its case lists under `findings`. It fails nothing.
	Expected bool `json:"expected,omitempty"`
	// Waiver is the reason of the waiver that accepts the finding. It then fails nothing.
	Waiver string `json:"waiver,omitempty"`
	// Baselined marks a finding that the baseline lists. It fails nothing.
	Baselined bool `json:"baselined,omitempty"`
	// OnUpgrade marks a finding that shows only when its chart is rendered as an upgrade. The message says so.
	OnUpgrade bool `json:"-"`
	// Excerpt is the offending YAML, for reports that show it.
	Excerpt []SourceLine `json:"-"`
}

// ObjectFile is the file that holds or made the object. Unlike File, it stays when the fault moves into a helper.
func (f Finding) ObjectFile() string { return cmp.Or(f.MadeBy, f.File) }

// FindingKey is a rule on a field of an object. It leaves out the file, the line, the level and the wording.
type FindingKey struct {
	Namespace, Object, Rule, Path string
}

// Key is equal for two reports of the same finding.
func (f Finding) Key() FindingKey { return FindingKey{f.Namespace, f.Object, f.Rule, f.Path} }

var listIndex = regexp.MustCompile(`\[\d+\]`)

// WithoutIndexes is the key with no position in a list, which an unrelated edit would change.
func (k FindingKey) WithoutIndexes() FindingKey {
	k.Path = listIndex.ReplaceAllString(k.Path, "[]")
	return k
}

// Suppressed reports whether a waiver or the baseline accepts the finding.
func (f Finding) Suppressed() bool { return f.Waiver != "" || f.Baselined }

// Fails reports whether the finding fails a run whose threshold is failOn.
func (f Finding) Fails(failOn Severity) bool {
	return !f.Expected && !f.Suppressed() && f.Severity.AtLeast(failOn)
}

// SourceLine is one line of an excerpt. Number is 0 where the text is rendered output.
type SourceLine struct {
	Number int
	Text   string
}

// CompareFindings is the order of every report.
func CompareFindings(a, b Finding) int {
	return cmp.Or(
		cmp.Compare(a.Suite, b.Suite), cmp.Compare(a.Case, b.Case),
		cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
		cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Object, b.Object),
		cmp.Compare(a.Path, b.Path), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message),
		cmp.Compare(a.ValuesFile, b.ValuesFile), cmp.Compare(a.Release, b.Release),
	)
}

// Skip is something that was not checked, and so did not pass.
type Skip struct {
	What   string `json:"what"`
	Reason string `json:"reason"`
	// Unproven marks a guarantee that was neither proved nor broken. Its case lists it.
	Unproven bool `json:"-"`
}
