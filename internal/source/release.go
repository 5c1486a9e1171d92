package source

import (
	"context"
	"errors"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/mapping"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/helm"
)

// Release is the objects that are installed together, and the sources that they come from.
type Release struct {
	// Sources are those that could be opened.
	Sources   []Source
	Documents []yamldoc.Document
	Objects   []*manifest.Object
	// Findings are those of the decoding rules.
	Findings []result.Finding
	// Rendered is set if every source rendered, even if its output did not decode.
	Rendered bool
}

// Load renders and decodes the sources as one release. The mappings say where custom resources keep their pods.
// The release is never nil: where only some input is bad, it holds the rest.
func Load(ctx context.Context, mappings []mapping.Mapping, sources ...Source) (*Release, error) {
	r := &Release{}
	var renderErr, decodeErr error
	for _, s := range sources {
		s, err := s.Open(ctx)
		if err != nil {
			renderErr = errors.Join(renderErr, err)
			continue
		}
		docs, err := s.render(ctx)
		renderErr = errors.Join(renderErr, err)
		objects, findings, err := manifest.Decode(docs, DecodeOptions(s.Options, mappings))
		decodeErr = errors.Join(decodeErr, err)
		r.Sources, r.Documents = append(r.Sources, s), append(r.Documents, docs...)
		r.Objects, r.Findings = append(r.Objects, objects...), append(r.Findings, findings...)
	}
	if err := ctx.Err(); err != nil {
		return &Release{}, err
	}
	r.Rendered = renderErr == nil
	return r, errors.Join(renderErr, decodeErr)
}

// LoadPaths loads all that Discover finds as one release.
func LoadPaths(ctx context.Context, mappings []mapping.Mapping, paths []string, opts helm.Options) (*Release, error) {
	sources, discoverErr := Discover(paths, opts)
	r, err := Load(ctx, mappings, sources...)
	return r, errors.Join(discoverErr, err)
}

// DecodeOptions are those for the documents of a source that has these options.
func DecodeOptions(opts helm.Options, mappings []mapping.Mapping) manifest.Options {
	return manifest.Options{Namespace: opts.Namespace, KubeVersion: opts.KubeVersion, Mappings: mappings}
}

// IsChart reports whether the release is one chart and nothing else.
func (r *Release) IsChart() bool { return len(r.Sources) == 1 && r.Sources[0].IsChart() }

// OwnAPIs lists the API versions that installing the release's charts adds through their crds/ folders.
func (r *Release) OwnAPIs(ctx context.Context) (apis []string, err error) {
	for _, s := range r.Sources {
		if s.IsChart() {
			own, err := s.Chart.OwnAPIs(ctx, s.Options)
			if err != nil {
				return nil, err
			}
			apis = append(apis, own...)
		}
	}
	return apis, nil
}
