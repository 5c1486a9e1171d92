package policy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/model/rule"
	"github.com/podfit/podfit/policies"
)

// Rules lists every rule by id, with its default level: those in Go and in Rego, users' own, and those that are off.
func (e *Engine) Rules() []rule.Rule {
	rules := slices.Clone(e.goRules)
	for _, d := range e.all {
		rules = append(rules, d.Rule)
	}
	slices.SortStableFunc(rules, func(a, b rule.Rule) int { return cmp.Compare(a.ID, b.ID) })
	return rules
}

// loadGoRules reads the metadata and examples of the rules that other packages evaluate.
func loadGoRules() ([]rule.Rule, error) {
	files, err := fs.Glob(policies.FS, "rules/*/rule.yaml")
	if err != nil {
		return nil, err
	}
	var rules []rule.Rule
	for _, file := range files {
		content, err := fs.ReadFile(policies.FS, file)
		if err != nil {
			return nil, err
		}
		dir := path.Dir(file)
		r := rule.Rule{ID: path.Base(dir)}
		if err := errors.Join(yaml.UnmarshalStrict(content, &r),
			readExamples(policies.FS, dir, &r.Examples)); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		r.NeedsNodes = r.Origin == rule.Scheduler
		rules = append(rules, r)
	}
	return rules, nil
}

// readExamples reads the examples in a rule's folder. A user's rule need not have any.
func readExamples(files fs.FS, dir string, into *rule.Examples) error {
	for name, text := range map[string]*string{"fail": &into.Fail, "pass": &into.Pass} {
		content, err := fs.ReadFile(files, path.Join(dir, name+".yaml"))
		*text = string(content)
		// Gatekeeper's tests are made from a Rego rule's examples, so only a Go rule's may be folders.
		if errors.Is(err, fs.ErrNotExist) && files == fs.FS(policies.FS) {
			*text, err = joinFiles(files, path.Join(dir, name))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// joinFiles prints the files of a folder one after another, each under its name.
func joinFiles(files fs.FS, dir string) (string, error) {
	var parts []string
	err := fs.WalkDir(files, dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, file)
		parts = append(parts, fmt.Sprintf("# File: %s\n%s", strings.TrimPrefix(file, dir+"/"), content))
		return err
	})
	return strings.Join(parts, "---\n"), err
}
