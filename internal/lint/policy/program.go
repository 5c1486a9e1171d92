package policy

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/podfit/podfit/internal/model/result"
)

// module is one Rego file.
type module struct {
	file   string
	source string
	parsed *ast.Module
}

func parseModule(file, source string, version ast.RegoVersion, annotated bool) (*module, error) {
	options := ast.ParserOptions{RegoVersion: version, ProcessAnnotation: annotated, Capabilities: capabilities()}
	parsed, err := ast.ParseModuleWithOpts(file, source, options)
	if err != nil {
		return nil, err
	}
	return &module{file: file, source: source, parsed: parsed}, nil
}

func (m *module) line() int { return m.parsed.Package.Location.Row }

// references lists the constant part of every reference to data or input.
func (m *module) references() []ast.Ref {
	var refs []ast.Ref
	collect := func(ref ast.Ref) bool {
		refs = append(refs, ref.GroundPrefix())
		return false
	}
	for _, imported := range m.parsed.Imports {
		ast.WalkRefs(imported, collect)
	}
	for _, r := range m.parsed.Rules {
		ast.WalkRefs(r, collect)
	}
	return refs
}

func (m *module) mentions(prefix ast.Ref) bool {
	return slices.ContainsFunc(m.references(), func(ref ast.Ref) bool { return ref.HasPrefix(prefix) })
}

// capabilities leave out every builtin that reaches outside the process or makes findings vary, but for the clock.
var capabilities = sync.OnceValue(func() *ast.Capabilities {
	c := ast.CapabilitiesForThisVersion()
	c.AllowNet = []string{}
	c.Builtins = slices.DeleteFunc(c.Builtins, func(b *ast.Builtin) bool {
		return b.Nondeterministic && b.Name != ast.NowNanos.Name
	})
	return c
})

// program is a set of modules that are compiled together. Users' modules are a program of their own,
// so that they cannot change what a shipped rule finds.
type program struct {
	modules []*module
	shipped bool
	// enabled are the modules of the rules that are on. A shipped rule that is off is not compiled.
	enabled []*module

	once     sync.Once
	compiler *ast.Compiler
	err      error
}

// resultVar is bound to a rule's results.
const resultVar = ast.Var("results")

// dependencies returns the other modules that m needs, directly or not.
func (p *program) dependencies(m *module) []*module {
	found := map[*module]bool{m: true}
	for queue := []*module{m}; len(queue) > 0; queue = queue[1:] {
		refs := append(queue[0].references(), queue[0].parsed.Package.Path)
		for _, other := range p.modules {
			path := other.parsed.Package.Path
			needed := slices.ContainsFunc(refs, func(ref ast.Ref) bool {
				return ref.HasPrefix(path) || path.HasPrefix(ref)
			})
			if needed && !found[other] {
				found[other] = true
				queue = append(queue, other)
			}
		}
	}
	delete(found, m)
	return slices.SortedFunc(maps.Keys(found), func(a, b *module) int {
		return cmp.Or(a.parsed.Package.Path.Compare(b.parsed.Package.Path), cmp.Compare(a.file, b.file))
	})
}

// prepare compiles the shipped rules on first use, so that listing them is quick. Users' are compiled when loaded.
func (p *program) prepare() error {
	p.once.Do(func() {
		if p.shipped {
			// The tests of policies/ have made these checks, which would take a quarter of the time.
			skip := []ast.StageID{ast.StageCheckTypes, ast.StageCheckDeprecatedBuiltins}
			p.compiler, p.err = compileModules(slices.Concat(p.modules, p.enabled), skip...)
		}
	})
	return p.err
}

func compileModules(modules []*module, skip ...ast.StageID) (*ast.Compiler, error) {
	parsed := map[string]*ast.Module{}
	for _, m := range modules {
		parsed[m.file] = m.parsed
	}
	compiler := ast.NewCompiler().WithCapabilities(capabilities()).WithSkipStages(skip...)
	if compiler.Compile(parsed); compiler.Failed() {
		return nil, compiler.Errors
	}
	return compiler, nil
}

// badPolicy turns OPA's parse and compile errors into bad input, each with its file and line.
func badPolicy(file string, err error) error {
	list, ok := errors.AsType[ast.Errors](err)
	if !ok {
		return result.BadInput(file, 0, "%v", err)
	}
	var faults []error
	for _, fault := range list {
		at := cmp.Or(fault.Location, &ast.Location{})
		faults = append(faults, result.BadInput(cmp.Or(at.File, file), at.Row, "%s", explain(fault.Message)))
	}
	return errors.Join(faults...)
}

// explain says why a builtin that OPA has is undefined here.
func explain(message string) string {
	name, undefined := strings.CutPrefix(message, "undefined function ")
	if builtin := ast.BuiltinMap[name]; undefined && builtin != nil && builtin.Nondeterministic {
		return name + " is not available: a policy cannot reach the network or the host, or draw random values"
	}
	return message
}
