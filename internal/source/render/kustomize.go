package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
)

// kustomizeTurn admits one build at a time, because kustomize keeps its OpenAPI schema in globals.
var kustomizeTurn = semaphore.NewWeighted(1)

// kustomize builds a folder as `kustomize build` does with no flags: without plugins or Helm.
func kustomize(ctx context.Context, dir string) ([]yamldoc.Document, error) {
	if err := kustomizeTurn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer kustomizeTurn.Release(1)
	file := kustomizationFile(dir)
	// An absolute path cannot be taken for the address of a repository.
	built, err := ask(ctx, request{Step: buildStep, Source: origin{ID: nextID(), Path: file, Dir: canonical(dir)}})
	return built.Documents, asBadInput(file, err)
}

func build(dir, file string) ([]yamldoc.Document, error) {
	disk := &offlineDisk{FileSystem: filesys.MakeFsOnDisk()}
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(disk, dir)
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
	return docs, nil
}

// offlineDisk withholds any file that would send kustomize to the network, which it has no switch for.
type offlineDisk struct {
	filesys.FileSystem
	// refusal is kept because kustomize reports a kustomization that it cannot read as missing.
	refusal error
}

const buildItYourself = "run `kustomize build` yourself and pipe it to `podfit check -`"

func (d *offlineDisk) ReadFile(path string) ([]byte, error) {
	text, err := yamldoc.ReadText(path)
	if err != nil {
		return nil, err
	}
	for _, doc := range yamldoc.Split(path, text) {
		if err := doc.CheckAliases(); err != nil && hasExtension(path, ".yaml", ".yml") {
			d.refusal = err
			return nil, err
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
	if !isKustomizationName(filepath.Base(path)) && !builtinConfig.Match(text) {
		return nil
	}
	for _, reference := range references(text) {
		if remoteAddress.MatchString(reference) {
			return fmt.Errorf("%s is remote, and podfit fetches nothing for a kustomization: %s", reference, buildItYourself)
		}
	}
	var k types.Kustomization
	if yaml.Unmarshal(text, &k) == nil && len(k.HelmCharts)+len(k.HelmChartInflationGenerator) > 0 {
		return errors.New("helmCharts runs the helm program, which podfit does not: " + buildItYourself)
	}
	return nil
}

// referenceKeys are the fields, of a kustomization or of a built-in plugin's config, that name something to load.
var referenceKeys = []string{
	"resources", "bases", "components", "crds", "configurations", "generators", "transformers", "validators",
	"patchesStrategicMerge", "patches", "path", "paths", "files", "envs", "env", "targetFilePath",
}

// references lists what the documents of text load. Kustomize reports the documents that do not parse.
func references(text []byte) []string {
	var found []string
	for _, doc := range yamldoc.Split("", text) {
		var tree any
		if yaml.Unmarshal(doc.YAML, &tree) == nil {
			found = appendReferences(found, "", tree)
		}
	}
	return found
}

func appendReferences(found []string, key string, value any) []string {
	switch value := value.(type) {
	case map[string]any:
		for childKey, child := range value {
			if !slices.Contains([]string{"commonAnnotations", "annotations", "commonLabels", "pairs"}, childKey) {
				found = appendReferences(found, childKey, child)
			}
		}
	case []any:
		for _, child := range value {
			found = appendReferences(found, key, child)
		}
	case string:
		// Kustomize matches field names without regard to case.
		if !slices.ContainsFunc(referenceKeys, func(k string) bool { return strings.EqualFold(k, key) }) {
			break
		}
		if builtinConfig.MatchString(value) { // a plugin's config, written inline
			return append(found, references([]byte(value))...)
		}
		if _, file, named := strings.Cut(value, "="); named && strings.EqualFold(key, "files") {
			found = append(found, file)
		}
		found = append(found, value)
	}
	return found
}

// markUsed records the files and folders that a kustomization names, at any remove.
func markUsed(dir string, used map[string]bool) {
	text, err := yamldoc.ReadText(kustomizationFile(dir))
	if err != nil {
		return // building it reports the error
	}
	for _, reference := range references(text) {
		path := canonical(filepath.Join(dir, reference))
		if _, err := os.Stat(path); err == nil && !used[path] {
			used[path] = true
			markUsed(path, used)
		}
	}
}

func isComponent(dir string) bool {
	var meta types.TypeMeta
	text, err := yamldoc.ReadText(kustomizationFile(dir))
	return err == nil && yaml.Unmarshal(text, &meta) == nil && meta.Kind == types.ComponentKind
}

func isKustomizationName(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), name)
}

// kustomizationFile returns a folder's kustomization file, or "".
func kustomizationFile(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if path := filepath.Join(dir, name); isFile(path) {
			return path
		}
	}
	return ""
}
