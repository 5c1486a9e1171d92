package gatekeeper

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/format"

	"github.com/podfit/podfit/internal/lint/policy"
)

// opaVersion is the OPA inside the Gatekeeper that tools/gatekeeper pins.
const opaVersion = "v1.17.1"

//go:embed entry.rego
var entrySource string

var (
	// rulePackage is where entry.rego looks for the rule.
	rulePackage   = ast.MustParseRef("data.lib.podfit.rule")
	libRoot       = ast.MustParseRef("data.lib")
	inventoryRoot = ast.MustParseRef("data.inventory")

	capabilities = sync.OnceValues(func() (*ast.Capabilities, error) { return ast.LoadCapabilitiesVersion(opaVersion) })
)

// templateCode returns a template's entry module and its libs, the rule first, if Gatekeeper would take them.
func templateCode(p policy.Policy) (entry string, libs []string, err error) {
	entry = strings.Replace(entrySource, `_usual_fix := ""`, "_usual_fix := "+ast.String(p.Fix).String(), 1)
	entry = strings.Replace(entry, "_opt_in := false", fmt.Sprint("_opt_in := ", p.OptIn), 1)
	var own *ast.Package
	for _, source := range slices.Concat([]string{p.Source}, p.Libs) {
		source, module, err := asV1(source)
		if err != nil {
			return "", nil, notExportable("it cannot be written as Rego v1: " + firstFault(err))
		}
		if own == nil {
			own = module.Package
		}
		if module.Package.Equal(own) {
			source = moveToRulePackage(source, module.Package)
		}
		libs = append(libs, source)
	}
	return entry, libs, checkCode(entry, libs)
}

// asV1 leaves Rego v1 as it was written. Gatekeeper takes one version for a whole template, and refuses `import
// rego.v1`.
func asV1(source string) (string, *ast.Module, error) {
	source = strings.ReplaceAll(source, "\r\n", "\n")
	v1 := ast.ParserOptions{RegoVersion: ast.RegoV1}
	module, err := ast.ParseModuleWithOpts("", source, v1)
	if err == nil && !slices.ContainsFunc(module.Imports, func(i *ast.Import) bool {
		return i.Path.String() == "rego.v1"
	}) {
		return source, module, nil
	}
	written := v1
	if err != nil {
		written.RegoVersion = ast.RegoV0
	}
	options := format.Opts{RegoVersion: ast.RegoV1, ParserOptions: &written, DropRedundantDirectiveImports: true}
	formatted, err := format.SourceWithOpts("", []byte(source), options)
	if err != nil {
		return "", nil, err
	}
	module, err = ast.ParseModuleWithOpts("", string(formatted), v1)
	return string(formatted), module, err
}

func moveToRulePackage(source string, from *ast.Package) string {
	lines := strings.Split(source, "\n")
	lines[from.Location.Row-1] = (&ast.Package{Path: rulePackage}).String()
	return strings.Join(lines, "\n")
}

// checkCode holds the modules to Gatekeeper's limits, and compiles them for its OPA.
func checkCode(entry string, libs []string) error {
	known, err := capabilities()
	if err != nil {
		return err
	}
	refused := func(err error) error {
		return notExportable(fmt.Sprintf("Gatekeeper's OPA, %s, cannot compile it: %s", opaVersion, firstFault(err)))
	}
	modules := map[string]*ast.Module{}
	for i, source := range slices.Concat(libs, []string{entry}) {
		name := fmt.Sprint(i)
		if modules[name], err = ast.ParseModuleWithOpts(name, source,
			ast.ParserOptions{RegoVersion: ast.RegoV1, Capabilities: known}); err != nil {
			return refused(err)
		}
		if err := checkReferences(modules[name]); err != nil {
			return err
		}
	}
	compiler := ast.NewCompiler().WithCapabilities(known)
	if compiler.Compile(modules); compiler.Failed() {
		return refused(compiler.Errors)
	}
	return nil
}

func checkReferences(module *ast.Module) (err error) {
	inLib := func(ref ast.Ref) bool { return ref.HasPrefix(libRoot) && len(ref) > len(libRoot) }
	if module.Package.Path.Equal(libRoot) {
		return notExportable("it uses package lib, and Gatekeeper takes only lib.<name>")
	}
	for _, imported := range module.Imports {
		path, _ := imported.Path.Value.(ast.Ref)
		if !inLib(path) && !strings.HasPrefix(imported.Path.String(), "future.") {
			return notExportable(fmt.Sprintf("it imports %s, and Gatekeeper allows only data.lib.<name>",
				imported.Path))
		}
	}
	for _, r := range module.Rules {
		ast.WalkRefs(r, func(ref ast.Ref) bool {
			inInventory := ref.HasPrefix(inventoryRoot) && len(ref) > len(inventoryRoot)
			if err == nil && ref.HasPrefix(ast.DefaultRootRef) && !inLib(ref) && !inInventory {
				err = notExportable(
					fmt.Sprintf("it reads %s, and Gatekeeper allows only what is under data.lib and data.inventory",
						ref.GroundPrefix()))
			}
			return false
		})
	}
	return err
}

func firstFault(err error) string {
	if list, ok := errors.AsType[ast.Errors](err); ok && len(list) > 0 {
		return list[0].Message
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
