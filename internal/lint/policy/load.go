package policy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/podfit/podfit/internal/model/mapping"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/policies"
)

var (
	libRoot       = ast.MustParseRef("data.lib")
	reviewLib     = ast.MustParseRef("data.lib.review")
	reviewInput   = ast.MustParseRef("input.review")
	inventoryRoot = ast.MustParseRef("data.inventory")
)

// loadShipped parses the embedded libs and rules.
func loadShipped(mappings []mapping.Mapping) (libs []*module, rules []*definition, err error) {
	if libs, err = parseShipped("lib/*/*.rego", mappings); err != nil {
		return nil, nil, err
	}
	modules, err := parseShipped("rules/*/rule.rego", nil)
	if err != nil {
		return nil, nil, err
	}
	p := &program{modules: libs, shipped: true}
	for _, m := range modules {
		d, err := define(m, p)
		if err == nil {
			err = readExamples(policies.FS, path.Dir(strings.TrimPrefix(m.file, shippedPrefix)), &d.Examples)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", m.file, err)
		}
		rules = append(rules, d)
	}
	return libs, rules, nil
}

// shippedPrefix tells an embedded file from a user's of the same name.
const shippedPrefix = "podfit:"

func parseShipped(pattern string, mappings []mapping.Mapping) ([]*module, error) {
	files, err := fs.Glob(policies.FS, pattern)
	if err != nil {
		return nil, err
	}
	var modules []*module
	for _, file := range slices.DeleteFunc(files, isTest) {
		content, err := fs.ReadFile(policies.FS, file)
		source := string(content)
		if err == nil && file == mappingsFile {
			source, err = withMappings(source, mappings)
		}
		if err != nil {
			return nil, err
		}
		m, err := parseModule(shippedPrefix+file, source, ast.RegoV1, strings.HasPrefix(file, "rules/"))
		if err != nil {
			return nil, err
		}
		modules = append(modules, m)
	}
	return modules, nil
}

func isTest(file string) bool { return strings.HasSuffix(file, "_test.rego") }

// loadUsers reads and compiles users' policies at once, so that a fault in one is reported before any work is done.
func loadUsers(ctx context.Context, dirs []string, libs []*module) ([]*definition, error) {
	if len(dirs) == 0 {
		return nil, nil
	}
	modules, err := readDirs(ctx, dirs)
	if err != nil {
		return nil, err
	}
	p := &program{modules: withLibs(modules, libs)}
	if p.compiler, err = compileModules(p.modules); err != nil {
		return nil, badPolicy("", err)
	}
	var rules []*definition
	for _, m := range modules {
		found, err := defineUsers(m, p, rules)
		if err != nil {
			return nil, result.BadInput(m.file, m.line(), "%v", err)
		}
		rules = append(rules, found...)
	}
	if len(rules) == 0 {
		return nil, result.BadInput(strings.Join(dirs, ", "), 0, "no policy has a deny, warn or violation rule")
	}
	return rules, nil
}

// withLibs adds the shipped libs that the modules use and do not define for themselves.
func withLibs(modules, libs []*module) []*module {
	all := &program{modules: slices.Clone(modules)}
	for _, lib := range libs {
		if !slices.ContainsFunc(modules, func(m *module) bool { return m.parsed.Package.Equal(lib.parsed.Package) }) {
			all.modules = append(all.modules, lib)
		}
	}
	used := slices.Clone(modules)
	for _, m := range modules {
		for _, needed := range all.dependencies(m) {
			if !slices.Contains(used, needed) {
				used = append(used, needed)
			}
		}
	}
	return used
}

// defineUsers returns the rules of one module that are not known yet: conftest's may span several files.
func defineUsers(m *module, p *program, known []*definition) ([]*definition, error) {
	if m.parsed.Package.Path.HasPrefix(libRoot) {
		return nil, nil
	}
	names := entryNames(m)
	_, hasLevel := packageAnnotations(m).Custom["level"]
	reviews := m.mentions(reviewInput) || (m.mentions(reviewLib) && usesShipped(m, p))
	switch {
	case slices.Equal(names, []string{"violation"}) && hasLevel:
		return defineOwnForm(m, p)
	case reviews && slices.Contains(names, "violation") && !hasLevel, reviews && len(names) > 0 && usesShipped(m, p):
		return nil, errors.New(
			"a rule that reads input.review needs METADATA with title, custom.level, custom.summary " +
				"and custom.fix, and its results in `violation` alone; as a conftest policy it would never fire")
	case len(names) == 0 && hasLevel && reviews:
		return nil, errors.New("the rule has no `violation` set")
	}
	var rules []*definition
	for _, name := range names {
		d := defineConftest(m, p, name)
		if !slices.ContainsFunc(known, func(other *definition) bool { return other.entry.Equal(d.entry) }) {
			rules = append(rules, d)
		}
	}
	return rules, nil
}

// usesShipped reports whether m depends on podfit's lib.review, rather than on a user's lib of that name.
func usesShipped(m *module, p *program) bool {
	return slices.ContainsFunc(p.dependencies(m), func(lib *module) bool {
		return strings.HasPrefix(lib.file, shippedPrefix) && lib.parsed.Package.Path.Equal(reviewLib)
	})
}

func defineOwnForm(m *module, p *program) ([]*definition, error) {
	d, err := define(m, p)
	// Examples belong to a rule that has its folder to itself.
	if err == nil && filepath.Base(m.file) == "rule.rego" {
		err = readExamples(os.DirFS(filepath.Dir(m.file)), ".", &d.Examples)
	}
	if err != nil {
		return nil, err
	}
	reads := slices.ContainsFunc(append(p.dependencies(m), m), func(m *module) bool {
		return m.mentions(inventoryRoot)
	})
	if reads && len(d.Inventory) == 0 {
		return nil, errors.New(
			"METADATA: the rule reads the inventory, so custom.inventory must list the kinds that it reads")
	}
	return []*definition{d}, nil
}

func readDirs(ctx context.Context, dirs []string) ([]*module, error) {
	var (
		modules []*module
		faults  []error
		seen    = map[string]bool{}
	)
	for _, dir := range dirs {
		files, err := regoFiles(dir)
		faults = append(faults, err)
		for _, file := range files {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if seen[file] {
				continue
			}
			seen[file] = true
			m, err := readModule(file)
			modules, faults = append(modules, m), append(faults, err)
		}
	}
	return modules, errors.Join(faults...)
}

// regoFiles lists the policies under a folder, or the one file named, without tests and hidden folders.
func regoFiles(root string) ([]string, error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, result.BadInput(root, 0, "cannot read policies: %v", errors.Unwrap(err))
	}
	if !info.IsDir() {
		return []string{filepath.Clean(root)}, nil
	}
	var files []string
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !entry.IsDir() && path.Ext(name) == ".rego" && !isTest(name):
			files = append(files, filepath.Join(root, name))
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, result.BadInput(root, 0, "cannot read policies: %v", err)
	case len(files) == 0:
		return nil, result.BadInput(root, 0, "the folder holds no .rego policy")
	}
	return files, nil
}

// readModule parses a file as Rego v1, or else as v0.
func readModule(file string) (*module, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, result.BadInput(file, 0, "cannot read the policy: %v", err)
	}
	content = yamldoc.UTF8(content)
	m, errV1 := parseModule(file, string(content), ast.RegoV1, true)
	if errV1 == nil {
		return m, nil
	}
	m, errV0 := parseModule(file, string(content), ast.RegoV0, true)
	if errV0 == nil {
		return m, nil
	}
	// The parser that read further is that of the version that the author meant.
	if firstLine(errV0) > firstLine(errV1) {
		return nil, badPolicy(file, errV0)
	}
	return nil, badPolicy(file, errV1)
}

func firstLine(err error) int {
	if list, ok := errors.AsType[ast.Errors](err); ok && len(list) > 0 && list[0].Location != nil {
		return list[0].Location.Row
	}
	return 0
}
