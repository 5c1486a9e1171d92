package policy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
)

// entryPattern matches the names of the rules that conftest runs.
var entryPattern = regexp.MustCompile(`^(deny|violation|warn)(?:_([a-zA-Z0-9]+(?:_[a-zA-Z0-9]+)*))?$`)

func entryNames(m *module) []string {
	var names []string
	for _, r := range m.parsed.Rules {
		if name := r.Head.Ref()[0].String(); entryPattern.MatchString(name) && len(r.Head.Args) == 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// defineConftest makes a rule, with an id such as main.deny, of one of a conftest package's sets.
func defineConftest(m *module, p *program, name string) *definition {
	entry := m.parsed.Package.Path.Append(ast.StringTerm(name))
	var id []string
	for _, step := range entry[1:] {
		id = append(id, strings.Trim(step.String(), `"`))
	}
	level := result.Error
	if strings.HasPrefix(name, "warn") {
		level = result.Warning
	}
	annotations := packageAnnotations(m)
	summary := cmp.Or(annotations.Title, fmt.Sprintf("A conftest policy, from %s.", filepath.Base(m.file)))
	return &definition{
		Rule: rule.Rule{
			ID: strings.Join(id, "."), Level: level, Origin: rule.Rego,
			Summary: summary, Reason: cmp.Or(annotations.Description, summary),
		},
		scope:  scope{NotAtAdmission: "it is a conftest policy, which reads the bare object and not input.review"},
		module: m, program: p, entry: entry, conftest: true,
	}
}

// exceptionQuery succeeds where the package's `exception` set excuses the object from a conftest rule.
// It is nil if the package has no exceptions.
func (d *definition) exceptionQuery() ast.Body {
	exception := d.module.parsed.Package.Path.Append(ast.StringTerm("exception"))
	if !d.conftest || len(d.program.compiler.GetRulesExact(exception)) == 0 {
		return nil
	}
	suffix := entryPattern.FindStringSubmatch(d.ID[strings.LastIndex(d.ID, ".")+1:])[2]
	member := exception.Append(ast.NewTerm(resultVar)).Append(ast.VarTerm("index"))
	return ast.NewBody(ast.Equality.Expr(ast.NewTerm(member), ast.StringTerm(suffix)))
}

// asWritten is conftest's input. Many policies ask whether an object names its namespace.
func asWritten(subject *item) map[string]any {
	if !subject.NamespaceFilled {
		return subject.Object.Object
	}
	written := subject.DeepCopy()
	written.SetNamespace("")
	return written.Object
}

// conftestData is the data.conftest document.
func conftestData(file string) map[string]any {
	return map[string]any{"conftest": map[string]any{
		"file": map[string]any{"name": filepath.Base(file), "dir": filepath.Dir(file)},
	}}
}
