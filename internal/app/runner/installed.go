package runner

import (
	"context"
	"slices"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/placement/lifecycle"
	"github.com/podfit/podfit/internal/source/helm"
)

// addInstalled shows the templates of an upgrade what the install left in the cluster. Argo CD's look up nothing.
func (p *Prepared) addInstalled(ctx context.Context, opts *helm.Options) error {
	installer, isHelm := lifecycle.For(p.Installer, p.release).(lifecycle.Helm)
	if !isHelm {
		return nil
	}
	exists := map[*manifest.Object]bool{}
	for _, step := range installer.Install(p.release) {
		for _, o := range step.Objects {
			exists[o] = step.Action != lifecycle.Delete
		}
	}
	for _, o := range p.release {
		if exists[o] {
			opts.Installed = append(opts.Installed, o.Object)
		}
	}
	apis, err := p.loaded.OwnAPIs(ctx)
	opts.APIVersions, opts.SkipCRDs = slices.Concat(opts.APIVersions, apis), true
	return err
}
