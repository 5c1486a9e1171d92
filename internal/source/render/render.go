// Package render turns charts, kustomizations and files into YAML documents that remember where they came from.
package render

import (
	"cmp"
	"context"
	"errors"
	"io"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podfit/podfit/internal/model/kubeversion"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
)

// The defaults of Options.
const (
	DefaultReleaseName = "release-name"
	DefaultNamespace   = "default"
)

// Options say how a chart is rendered. The values are listed from the weakest to the strongest, as Helm orders them.
type Options struct {
	ReleaseName string
	Namespace   string
	KubeVersion string
	// APIVersions are offered to templates besides those that a cluster of KubeVersion serves.
	APIVersions []string
	// Upgrade renders a chart as the release's second revision.
	Upgrade bool
	// Installed are the objects that the first revision left in the cluster. Templates find them with lookup.
	Installed []map[string]any
	// SkipCRDs leaves crds/ out of .Capabilities, as Helm installs none in an upgrade. See OwnAPIs.
	SkipCRDs bool

	ValuesFiles []string
	Values      map[string]any
	SetJSON     []string
	Set         []string
	SetString   []string
	SetFile     []string
	SetLiteral  []string

	SkipSchemaValidation bool
	// Version picks the version of an oci:// chart whose address has no tag: an exact one, or a range. Empty is the newest.
	Version string
	// PlainHTTP pulls oci:// charts without TLS.
	PlainHTTP bool
	// Stdin is what the path "-" reads.
	Stdin io.Reader
}

// Validate refuses a release name, a namespace or a Kubernetes version that cannot be one.
func (o Options) Validate() error {
	if err := chartutil.ValidateReleaseName(cmp.Or(o.ReleaseName, DefaultReleaseName)); err != nil {
		return result.BadInput("", 0, "release name %q: %v", o.ReleaseName, err)
	}
	if len(validation.IsDNS1123Label(cmp.Or(o.Namespace, DefaultNamespace))) > 0 {
		return result.BadInput("", 0, "%q is not a namespace's name: use up to 63 lower-case letters, digits and dashes", o.Namespace)
	}
	_, err := kubeversion.Parse(o.KubeVersion)
	return err
}

// HasValues reports whether any value overrides a chart's defaults.
func (o Options) HasValues() bool {
	return len(o.ValuesFiles)+len(o.Values) > 0 ||
		len(o.SetJSON)+len(o.Set)+len(o.SetString)+len(o.SetFile)+len(o.SetLiteral) > 0
}

// SourceKind says how a Source is rendered.
type SourceKind string

// The kinds of source. HelmChart has its longer name because Chart is a loaded chart.
const (
	HelmChart     SourceKind = "chart"
	Kustomization SourceKind = "kustomization"
	Files         SourceKind = "files"
)

// Source is one release: a chart, a kustomization, or all the plain files together.
type Source struct {
	Kind SourceKind
	// Path is the chart or the kustomization's folder. For Files it is the first file.
	Path string
	// Files are the plain files, with "-" for standard input.
	Files []string
	// Unused are files in the folders of this kustomization, or of bases found with it, that no kustomization names.
	Unused []string
}

// Render returns the source's documents. Where only some files are bad, it returns the others' documents with the error.
func (s Source) Render(ctx context.Context, opts Options) ([]yamldoc.Document, error) {
	switch s.Kind {
	case HelmChart:
		chart, err := OpenChart(ctx, s.Path, opts)
		if err != nil {
			return nil, err
		}
		return chart.Render(ctx, opts)
	case Kustomization:
		return kustomize(ctx, s.Path)
	default:
		return readFiles(ctx, s.Files, opts.Stdin)
	}
}

// Paths renders everything that Discover finds. The documents of the good sources come back with the others' errors.
func Paths(ctx context.Context, paths []string, opts Options) ([]yamldoc.Document, error) {
	sources, err := Discover(paths)
	errs := []error{err}
	var all []yamldoc.Document
	for _, source := range sources {
		docs, err := source.Render(ctx, opts)
		all = append(all, docs...)
		errs = append(errs, err)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return all, errors.Join(errs...)
}
