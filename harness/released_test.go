package harness

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// released is what a program could use of the aliased internal types, which apidiff does not look into. A field is
// given with its JSON tag. Lines may be added, and none may change.
const released = `
Case.Suite string suite
Case.Name string name
Case.Matrix map[string]interface {} matrix
Case.File string file,omitempty
Case.Line int line,omitempty
Case.Status Status status
Case.Reason string reason,omitempty
Case.Failures []Failure failures
Case.Pods []Pod pods
Case.Nodes []Node nodes,omitempty
Case.Scenarios []Scenario scenarios,omitempty
Case.NotApplied []string notApplied,omitempty
Case.Notes []string notes,omitempty
Case.OperatorLog string operatorLog,omitempty
Case.Owns func(Finding) bool
Case.Title func() string
Status is a string
Failure.Check string check
Failure.Workload string workload
Failure.Scenario string scenario
Failure.Message string message
Failure.Fix string fix,omitempty
Failure.Counterexample []Pod counterexample,omitempty
Pod is comparable
Pod.Name string name
Pod.Namespace string namespace,omitempty
Pod.Workload string workload
Pod.Node string node
Pod.Pool string pool
Pod.Finished bool finished,omitempty
Pod.Reason string reason,omitempty
Node.Name string name
Node.Pool string pool
Node.Zone string zone,omitempty
Node.Taints []string taints,omitempty
Scenario is comparable
Scenario.Name string name
Scenario.Status Status status
Scenario.Blocked bool blocked,omitempty
Scenario.Message string message,omitempty
Finding.Rule string rule
Finding.Severity Severity severity
Finding.Object string object
Finding.Namespace string namespace,omitempty
Finding.Path string path,omitempty
Finding.File string file,omitempty
Finding.Line int line,omitempty
Finding.Message string message
Finding.Fix string fix,omitempty
Finding.ValuesFile string valuesFile,omitempty
Finding.Values map[string]interface {} values,omitempty
Finding.Suite string suite,omitempty
Finding.Case string case,omitempty
Finding.Expected bool expected,omitempty
Finding.Waiver string waiver,omitempty
Finding.Baselined bool baselined,omitempty
Finding.Excerpt []SourceLine -
Finding.Fails func(Severity) bool
Finding.Failure func() Failure
Finding.Suppressed func() bool
Severity is a string
Severity.AtLeast func(Severity) bool
SourceLine is comparable
SourceLine.Number int
SourceLine.Text string
`

func TestTheAliasedTypesKeepWhatWasReleased(t *testing.T) {
	today := map[string]bool{}
	for _, alias := range []any{Outcome{}, Status(""), Failure{}, Pod{}, Finding{}} {
		describeType(reflect.TypeOf(alias), today)
	}
	for line := range strings.SplitSeq(strings.TrimSpace(released), "\n") {
		assert.True(t, today[line], "this no longer holds: %s", line)
	}
	assert.Equal(t, []Status{"passed", "failed", "skipped", "errored"}, []Status{Passed, Failed, Skipped, Errored})
}

var packageName = regexp.MustCompile(`\w+\.`)

// describeType adds a line for each trait, field and method of a type, and of the types that it contains.
func describeType(typ reflect.Type, lines map[string]bool) {
	if typ.Kind() == reflect.Slice {
		typ = typ.Elem()
	}
	kind := fmt.Sprintf("%s is a %s", typ.Name(), typ.Kind())
	if typ.PkgPath() == "" || lines[kind] {
		return
	}
	lines[kind], lines[typ.Name()+" is comparable"] = true, typ.Comparable()
	add := func(member string, of reflect.Type, tag string) {
		lines[strings.TrimSpace(fmt.Sprintf("%s.%s %s %s", typ.Name(), member, packageName.ReplaceAllString(of.String(), ""), tag))] = true
	}
	for method := range typ.Methods() {
		add(method.Name, reflect.Zero(typ).Method(method.Index).Type(), "")
	}
	if typ.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(typ) {
			add(field.Name, field.Type, field.Tag.Get("json"))
			describeType(field.Type, lines)
		}
	}
}
