// Package kustomize builds a kustomization, with no network and no plugins.
package kustomize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"golang.org/x/sync/semaphore"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/render"
	"github.com/podfit/podfit/internal/source/worker/launch"
	"github.com/podfit/podfit/internal/util/fspath"
)

var child = render.NewChild[request, []yamldoc.Document](launch.Kustomize)

//nolint:gochecknoinits // Only init runs before the tests of a program that imports the harness.
func init() {
	child.Serve(func(q request, _ func(string)) ([]yamldoc.Document, error) { return build(q.Dir, q.File) })
}

// StartChild starts the child process ahead of the first build.
func StartChild() { child.Start() }

type request struct{ Dir, File string }

// building admits one build at a time, because kustomize keeps its OpenAPI schema in globals.
var building = semaphore.NewWeighted(1)

// Build builds a folder as `kustomize build` does with no flags: without plugins or Helm.
func Build(ctx context.Context, dir string) ([]yamldoc.Document, error) {
	if err := building.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer building.Release(1)
	file := File(dir)
	// An absolute path cannot be taken for the address of a repository.
	docs, err := child.Ask(ctx, render.NextID(), file, request{fspath.Canonical(dir), file})
	return docs, render.AsBadInput(file, err)
}

func build(dir, file string) ([]yamldoc.Document, error) {
	disk := &offlineDisk{FileSystem: filesys.MakeFsOnDisk()}
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(disk, dir)
	if err != nil && disk.refusal == nil && strings.Contains(err.Error(), "yaml: ") {
		if err := disk.syntaxError(dir, file); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(disk.refusal, err); err != nil {
		return nil, result.BadInput(file, 0, "%v", err)
	}
	var docs []yamldoc.Document
	for _, resource := range resources.Resources() {
		text, err := resource.AsYAML()
		if err != nil {
			return nil, fmt.Errorf("%s/%s: %w", resource.GetKind(), resource.GetName(), err)
		}
		docs = append(docs, yamldoc.Document{File: file, YAML: text})
	}
	return docs, render.CheckOutputSize(docs)
}

// offlineDisk withholds any file that would send kustomize to the network, which it has no switch for.
type offlineDisk struct {
	filesys.FileSystem
	// refusal is kept because kustomize reports a kustomization that it cannot read as missing.
	refusal error
	// last is the file that was read last.
	last yamldoc.Document
}

// syntaxError gives the file, line and cause that kustomize's own message lacks. It is nil if the last file parses.
func (d *offlineDisk) syntaxError(dir, file string) error {
	name, err := filepath.Rel(dir, d.last.File)
	if err != nil {
		name = filepath.Base(file)
	}
	for _, doc := range yamldoc.Split(filepath.Join(filepath.Dir(file), name), d.last.YAML) {
		if err := yamlv3.Unmarshal(doc.YAML, &yamlv3.Node{}); err != nil {
			return doc.SyntaxError(err)
		}
	}
	return nil
}

const buildItYourself = "run `kustomize build` yourself and pipe it to `podfit check -`"

func (d *offlineDisk) ReadFile(path string) ([]byte, error) {
	text, err := yamldoc.ReadText(path)
	if err != nil {
		return nil, err
	}
	d.last = yamldoc.Whole(path, text)
	if fspath.HasExtension(path, ".yaml", ".yml") {
		text = d.last.YAML
		for _, doc := range yamldoc.Split(path, text) {
			if err := doc.CheckAliases(); err != nil {
				d.refusal = err
				return nil, err
			}
		}
	}
	if err := checkOffline(path, text); err != nil {
		d.refusal = err
		return nil, err
	}
	return text, nil
}

var (
	remoteAddress = regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]*://|[\w.-]+@[\w.-]+[:/]|github\.com[:/])`)
	builtinConfig = regexp.MustCompile(`apiVersion"?\s*:\s*["']?builtin`)
)

func checkOffline(path string, text []byte) error {
	if !IsFileName(filepath.Base(path)) && !builtinConfig.Match(text) {
		return nil
	}
	for _, reference := range references(text) {
		if remoteAddress.MatchString(reference) {
			return fmt.Errorf("%s is remote, and podfit fetches nothing for a kustomization: %s",
				reference, buildItYourself)
		}
	}
	var k types.Kustomization
	if yaml.Unmarshal(text, &k) == nil && len(k.HelmCharts)+len(k.HelmChartInflationGenerator) > 0 {
		return errors.New("helmCharts runs the helm program, which podfit does not: " + buildItYourself)
	}
	return nil
}
