package policies_test

import (
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/tester"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// gatekeeperOPA is the version of OPA inside Gatekeeper v3.23.1.
const gatekeeperOPA = "v1.17.1"

func gatekeeperCapabilities(t *testing.T) *ast.Capabilities {
	t.Helper()
	capabilities, err := ast.LoadCapabilitiesVersion(gatekeeperOPA)
	require.NoError(t, err)
	return capabilities
}

// modules parses every Rego file here, tests included.
func modules(t *testing.T) map[string]*ast.Module {
	t.Helper()
	parsed := map[string]*ast.Module{}
	options := ast.ParserOptions{ProcessAnnotation: true, Capabilities: gatekeeperCapabilities(t)}
	require.NoError(t, fs.WalkDir(os.DirFS("."), ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".rego" {
			return err
		}
		source, err := os.ReadFile(file)
		if err == nil {
			parsed[file], err = ast.ParseModuleWithOpts(file, string(source), options)
		}
		return err
	}))
	return parsed
}

func TestRego(t *testing.T) {
	results, err := tester.NewRunner().SetStore(inmem.New()).SetModules(modules(t)).SetTimeout(time.Minute).
		RaiseBuiltinErrors(true).CapturePrintOutput(true).RunTests(t.Context(), nil)
	require.NoError(t, err)
	ran := 0
	for outcome := range results {
		ran++
		t.Run(path.Base(path.Dir(outcome.Location.File))+"/"+outcome.Name, func(t *testing.T) {
			require.NoError(t, outcome.Error)
			assert.True(t, outcome.Pass(), "%s\n%s%s", outcome.Location, outcome.SubResults, outcome.Output)
		})
	}
	assert.NotZero(t, ran)
}

func TestStrictCompile(t *testing.T) {
	compiler := ast.NewCompiler().WithStrict(true).WithCapabilities(gatekeeperCapabilities(t))
	compiler.Compile(modules(t))
	assert.False(t, compiler.Failed(), "%v", compiler.Errors)
}

func TestShippedModulesHaveGatekeepersForm(t *testing.T) {
	lib, inventory := ast.MustParseRef("data.lib"), ast.MustParseRef("data.inventory")
	for file, module := range modules(t) {
		if strings.HasSuffix(file, "_test.rego") || strings.HasPrefix(file, "build/") {
			continue
		}
		isLib := strings.HasPrefix(file, "lib/")
		assert.Equal(t, isLib, module.Package.Path.HasPrefix(lib), "%s: only libs are in package lib", file)
		for _, imported := range module.Imports {
			name := imported.Path.String()
			assert.True(t, strings.HasPrefix(name, "data.lib."), "%s imports %s", file, name)
			// The runner shares lib's results between rules that see different inventories and parameters.
			assert.False(t, isLib && name == "data.lib.inventory", "%s depends on the inventory", file)
		}
		for _, rule := range module.Rules {
			ast.WalkRefs(rule, func(ref ast.Ref) bool {
				if ref.HasPrefix(ast.DefaultRootRef) {
					assert.True(t, ref.HasPrefix(inventory) && file == "lib/inventory/inventory.rego", "%s reads %s", file, ref)
				}
				assert.False(t, isLib && strings.HasPrefix(ref.String(), "input.parameters"), "%s reads parameters", file)
				return false
			})
		}
	}
}
