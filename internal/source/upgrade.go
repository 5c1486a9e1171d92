package source

import (
	"context"
	"slices"

	"github.com/podfit/podfit/internal/source/build"
	"github.com/podfit/podfit/internal/source/helm"
)

// HasRevisions reports whether Helm installs the source, so that its templates can tell an upgrade from an install.
func (s Source) HasRevisions() bool {
	return s.IsChart() || s.Kind == Declared && s.Installer == "helm"
}

// WithOptions edits the options of a source that HasRevisions.
func (s Source) WithOptions(ctx context.Context, edit func(helm.Options) (helm.Options, error)) (_ Source, err error) {
	if s.IsChart() {
		s.Options, err = edit(s.Options)
		return s, err
	}
	opts, err := edit(s.Output().Repository.Options)
	if err != nil {
		return s, err
	}
	out, err := s.release.RenderAgain(ctx, opts)
	if build.IsFatal(err) {
		return s, err
	}
	if s.rendered = (&rendered{Output: out, options: s.Options}); err != nil {
		s.rendered.err = s.notRendered(out, err)
	}
	return s, nil
}

// Forces reports whether the source's controller deletes an object that it cannot update, and creates it anew.
func (s Source) Forces() bool {
	if s.Kind != Declared {
		return false
	}
	declarer := s.Output().Declarer
	options, _ := declarer.Get("spec", "syncPolicy", "syncOptions").([]any)
	return declarer.Get("spec", "force") == true || slices.Contains(options, any("Force=true"))
}

// GitRevisions lists those that a declared release asks for, and that the working tree stands for.
func (s Source) GitRevisions() []string {
	if s.Kind != Declared {
		return nil
	}
	return s.release.Revisions()
}
