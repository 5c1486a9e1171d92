package kustomize

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/repo"
	"github.com/podfit/podfit/internal/util/fspath"
)

// offlineDisk is the files of a Job. It withholds any that would send kustomize to the network, which it has no
// switch for.
type offlineDisk struct {
	filesys.FileSystem
	Job
	// refusal is kept because kustomize reports a kustomization that it cannot read as missing.
	refusal error
	// texts are the files that were read, in order, and read their real paths.
	texts []yamldoc.Document
	read  []string
	// added holds the files that exist only in this build.
	added map[string]yamldoc.Document
	// namespaces holds what each folder inherits from the kustomization that named it last.
	namespaces map[string]string
	wanted     []ChartUser
	// documents counts those of the files that were read, but for the generators' data.
	documents int
	data      map[string]bool
}

// top is the kustomization file that the build starts from.
func (d *offlineDisk) top() string {
	return cmp.Or(FileIn(d.Tree, d.Dir), filepath.Join(d.Dir, konfig.DefaultKustomizationFileName()))
}

// syntaxError gives the file, line and cause that kustomize's own message lacks. It is nil if the last file parses.
func (d *offlineDisk) syntaxError() error {
	if len(d.texts) == 0 {
		return nil
	}
	last := d.texts[len(d.texts)-1]
	for _, doc := range yamldoc.Split(d.nameOf(last.File), last.YAML) {
		if err := yamlv3.Unmarshal(doc.YAML, &yamlv3.Node{}); err != nil {
			return doc.SyntaxError(err)
		}
	}
	return nil
}

func (d *offlineDisk) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	_, isAdded := d.added[path]
	switch {
	case isAdded, d.Edited != nil && path == d.top(), d.Tree.Layout != nil && d.Tree.IsFile(path):
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	case d.Tree.Layout != nil && d.Tree.IsDir(path):
		return filesys.ConfirmedDir(filepath.Clean(path)), "", nil
	case d.Tree.Layout != nil:
		return "", "", fmt.Errorf("%s: %w", d.Tree.Name(path), fs.ErrNotExist)
	}
	if _, err := d.Tree.Real(path); err != nil {
		return "", "", d.refuse(err)
	}
	return d.FileSystem.CleanedAbs(path)
}

func (d *offlineDisk) refuse(err error) error {
	d.refusal = err
	return err
}

func (d *offlineDisk) ReadFile(path string) ([]byte, error) {
	if doc, isAdded := d.added[path]; isAdded {
		return doc.YAML, d.count(1)
	}
	text, err := d.text(path)
	if err != nil {
		return nil, err
	}
	whole := yamldoc.Whole(path, text)
	d.texts = append(d.texts, whole)
	if fspath.HasExtension(path, ".yaml", ".yml") {
		text = whole.YAML
		for _, doc := range yamldoc.Split(path, text) {
			if err := doc.CheckAliases(); err != nil {
				return nil, d.refuse(err)
			}
		}
	}
	if err := checkOffline(path, text); err != nil {
		return nil, d.refuse(err)
	}
	if IsFileName(filepath.Base(path)) {
		return d.complete(path, text)
	}
	if d.data[path] {
		return text, nil
	}
	return text, d.count(len(yamldoc.Split(path, text)))
}

// noteData records the files that a generator takes as text.
func (d *offlineDisk) noteData(dir string, sources types.KvPairSources) {
	for _, source := range slices.Concat(sources.FileSources, sources.EnvSources) {
		file := source[strings.LastIndex(source, "=")+1:]
		d.data[filepath.Join(dir, file)] = true
	}
}

func (d *offlineDisk) count(documents int) error {
	if d.documents += documents; d.documents > maxDocuments {
		return d.refuse(fmt.Errorf("its resources and patches are past the limit of %d documents: "+
			"run `kustomize build` yourself and pipe it to `podfit check -`", maxDocuments))
	}
	return nil
}

func (d *offlineDisk) text(path string) ([]byte, error) {
	file, err := d.Tree.Real(path)
	if err == nil && d.Tree.IsFile(path) {
		d.read = append(d.read, file)
	} else if d.Tree.IsFile(path) {
		return nil, d.refuse(err)
	}
	if d.Edited != nil && path == d.top() {
		return d.Edited, nil
	}
	text, err := d.Tree.Read(path)
	return yamldoc.UTF8(text), err
}

// complete puts what has been rendered for a kustomization among its resources, in the place of its helmCharts.
// It has the top one record where each object comes from.
func (d *offlineDisk) complete(path string, text []byte) ([]byte, error) {
	var k types.Kustomization
	if k.Unmarshal(text) != nil {
		return text, nil // kustomize reports it
	}
	k.FixKustomization()
	dir, isTop := filepath.Dir(path), path == d.top()
	user := ChartUser{path, cmp.Or(k.Namespace, d.namespaces[dir])}
	for _, name := range slices.Concat(k.Resources, k.Components) {
		d.namespaces[filepath.Join(dir, name)] = user.Namespace
	}
	for _, generator := range k.ConfigMapGenerator {
		d.noteData(dir, generator.KvPairSources)
	}
	for _, generator := range k.SecretGenerator {
		d.noteData(dir, generator.KvPairSources)
	}
	if len(k.HelmCharts) == 0 && !isTop {
		return text, nil
	}
	add := func(docs []yamldoc.Document) {
		for _, doc := range docs {
			name := fmt.Sprintf(".rendered-%d.yaml", len(d.added))
			d.added[filepath.Join(dir, name)], k.Resources = doc, append(k.Resources, name)
		}
	}
	if isTop {
		add(d.Rendered)
		k.BuildMetadata = append(k.BuildMetadata, types.OriginAnnotations)
	}
	if len(k.HelmCharts) > 0 {
		docs, inflated := d.Inflated[user]
		if !inflated {
			d.wanted = append(d.wanted, user)
		}
		docs, err := markInflated(docs)
		if err != nil {
			return nil, d.refuse(err)
		}
		add(docs)
		// The entry keeps a kustomization that holds nothing else from being refused as empty.
		k.HelmCharts, k.HelmGlobals, k.BuildMetadata = nil, nil, append(k.BuildMetadata, types.OriginAnnotations)
	}
	return yaml.Marshal(k)
}

// markInflated annotates objects as kustomize's own generator does, so that they keep the namespace that Helm gave.
func markInflated(docs []yamldoc.Document) (marked []yamldoc.Document, err error) {
	for _, doc := range docs {
		var text bytes.Buffer
		err := kio.Pipeline{
			Inputs:  []kio.Reader{&kio.ByteReader{Reader: bytes.NewReader(doc.YAML), OmitReaderAnnotations: true}},
			Filters: []kio.Filter{kio.FilterAll(kyaml.SetAnnotation(konfig.HelmGeneratedAnnotation, "true"))},
			Outputs: []kio.Writer{kio.ByteWriter{Writer: &text}},
		}.Execute()
		if err != nil {
			return nil, doc.BadInput(0, "kustomize cannot read what it renders: %v", err)
		}
		marked = append(marked, yamldoc.Document{File: doc.File, YAML: text.Bytes()})
	}
	return marked, nil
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
			return errors.New(repo.WithoutLogin(reference) + " is remote, and podfit fetches nothing for a " +
				"kustomization: run `kustomize build` yourself and pipe it to `podfit check -`")
		}
	}
	return nil
}
