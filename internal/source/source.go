// Package source finds the charts, kustomizations and manifests under a user's paths, and loads them as releases.
package source

import (
	"context"
	"errors"
	"strings"

	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/helm"
	"github.com/podfit/podfit/internal/source/kustomize"
)

// Kind says how a Source is rendered.
type Kind string

// The kinds of source.
const (
	HelmChart     Kind = "chart"
	Kustomization Kind = "kustomization"
	Files         Kind = "files"
)

// Source is a chart, a kustomization, or all the plain files together.
type Source struct {
	Kind Kind
	// Path is the chart or the kustomization's folder. For Files it is the first file.
	Path string
	// Files are the plain files, with "-" for standard input.
	Files []string
	// Unused are files in the folders of this kustomization, or of bases found with it, that no kustomization names.
	Unused []string
	// Options hold this source's own release name, namespace and values.
	Options helm.Options
	// Chart is set by Open. Copies of the source share it, so each can be loaded with other Options.
	Chart *helm.Chart
}

// IsChart reports whether the source is a Helm chart.
func (s Source) IsChart() bool { return s.Kind == HelmChart }

// Open returns the source with its chart read or pulled, if it is one.
func (s Source) Open(ctx context.Context) (_ Source, err error) {
	if s.IsChart() && s.Chart == nil {
		s.Chart, err = helm.OpenChart(ctx, s.Path, s.Options)
	}
	return s, err
}

// render takes an open source. Where only some files are bad, it returns the others' documents with the error.
func (s Source) render(ctx context.Context) (docs []yamldoc.Document, err error) {
	switch s.Kind {
	case HelmChart:
		return s.Chart.Render(ctx, s.Options)
	case Kustomization:
		return kustomize.Build(ctx, s.Path)
	}
	var errs []error
	for _, path := range s.Files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		name, data, err := yamldoc.ReadPath(path, s.Options.Stdin)
		docs, errs = append(docs, yamldoc.Split(name, data)...), append(errs, err)
	}
	return docs, errors.Join(errs...)
}

// StartChildren starts the child processes that the paths may need, so that they get ready during other work.
func StartChildren(paths []string) {
	for _, p := range paths {
		if helm.IsChartDir(p) || helm.IsArchiveName(p) || strings.Contains(p, "://") {
			helm.StartChild()
		} else if kustomize.File(p) != "" {
			kustomize.StartChild()
		}
	}
}
