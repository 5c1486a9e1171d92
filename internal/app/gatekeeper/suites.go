package gatekeeper

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/yamldoc"
)

// addSuite writes a gator suite from the rule's examples, if it has any.
func (f Files) addSuite(r Rule, decoding manifest.Options) error {
	dir := path.Join(testsDir, r.ID)
	failing, failErr := f.addCases(r, "fail", r.Fail, decoding)
	passing, passErr := f.addCases(r, "pass", r.Pass, decoding)
	cases := slices.Concat(failing, passing)
	if err := errors.Join(failErr, passErr); err != nil || len(cases) == 0 {
		return err
	}
	// The exported constraint is the one under test wherever the config leaves it as the examples need it.
	constraint := path.Join("../..", constraintsDir, r.fileName())
	if !reflect.DeepEqual(r.constraint, r.exampleConstraint) {
		constraint = "constraint.yaml"
		example := r.exampleConstraint.DeepCopy()
		example.SetName("example")
		if err := f.add(path.Join(dir, constraint), "", example.Object); err != nil {
			return err
		}
	}
	return f.add(path.Join(dir, "suite.yaml"), "", tree{
		"apiVersion": "test.gatekeeper.sh/v1alpha1", "kind": "Suite", "metadata": tree{"name": r.ID},
		"tests": []tree{{
			"name": r.ID, "template": path.Join("../..", templatesDir, r.fileName()), "constraint": constraint,
			"cases": cases,
		}},
	})
}

// addCases writes each object of an example as a webhook would get it, and reviews it with the others as inventory.
// Of a failing example, only the first object is known to have a finding.
func (f Files) addCases(r Rule, example, text string, decoding manifest.Options) ([]tree, error) {
	file := fmt.Sprintf("%s.yaml of rule %s", example, r.ID)
	objects, _, err := manifest.Decode(yamldoc.Split(file, []byte(text)), decoding)
	if err != nil {
		return nil, err
	}
	var names []string
	for i, object := range objects {
		names = append(names, fmt.Sprintf("%s-%d.yaml", example, i+1))
		if err := f.add(path.Join(testsDir, r.ID, names[i]), "", object.Defaulted()); err != nil {
			return nil, err
		}
	}
	var cases []tree
	for i, object := range objects {
		violations := "no"
		if example == "fail" {
			violations = "yes"
		}
		reviewed := len(r.Kinds) == 0 || slices.Contains(r.Kinds, object.GroupVersionKind().GroupKind())
		if (example == "fail" && i == 0) || (example == "pass" && reviewed) {
			cases = append(cases, tree{
				"name": strings.TrimSuffix(names[i], ".yaml"), "object": names[i],
				"inventory": slices.Concat(names[:i], names[i+1:]), "assertions": []tree{{"violations": violations}},
			})
		}
	}
	return cases, nil
}
