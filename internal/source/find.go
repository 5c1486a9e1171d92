package source

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/source/build"
	"github.com/podfit/podfit/internal/source/gitops"
	"github.com/podfit/podfit/internal/source/helm"
	"github.com/podfit/podfit/internal/source/kustomize"
	"github.com/podfit/podfit/internal/source/repo"
	"github.com/podfit/podfit/internal/util/fspath"
)

// Find is Discover, with the releases that Flux and Argo CD objects declare in the place of the sources that those use.
// It renders every source. Loading one gives its error.
func Find(ctx context.Context, paths []string, opts helm.Options, in Repository) ([]Source, error) {
	sources, _, err := FindWithSkips(ctx, paths, opts, in)
	return sources, err
}

// FindWithSkips is Find, and also names what may declare a release, or values for one, and was not followed.
func FindWithSkips(
	ctx context.Context, paths []string, opts helm.Options, in Repository,
) ([]Source, []result.Skip, error) {
	f := following{newFinder(in), opts, map[string]*build.Repository{}}
	found, discoverErr := f.discover(paths, opts)
	roots := make([][]*gitops.Root, len(found))
	for i := range found {
		roots[i] = f.rootsOf(&found[i])
	}
	releases, skips, err := gitops.Follow(ctx, slices.Concat(roots...), in.excludes)
	if err != nil {
		return nil, nil, err
	}
	var sources []Source
	read := map[string]bool{}
	for _, r := range releases {
		for _, file := range r.Output.Read {
			read[file] = true
		}
	}
	for i, s := range found {
		s.Unused = slices.DeleteFunc(s.Unused, func(file string) bool { return read[fspath.Canonical(file)] })
		if s.take(roots[i]) {
			sources = append(sources, s)
		}
	}
	for _, r := range releases {
		sources = append(sources, declared(r, opts, in))
	}
	return sources, skips, discoverErr
}

// following makes the roots of the sources that a finder has found.
type following struct {
	*finder
	opts helm.Options
	// repositories holds them by their top folder, and by each path of the user's that lies in one.
	repositories map[string]*build.Repository
}

func (f following) repositoryOf(home string) *build.Repository {
	if f.repositories[home] != nil {
		return f.repositories[home]
	}
	tree := f.in.treeOf(home)
	if f.repositories[tree.Root] == nil {
		remotes := f.in.Remotes
		if remotes == nil {
			remotes = repo.Remotes(tree.Root)
		}
		f.repositories[tree.Root] = &build.Repository{Tree: tree, Remotes: remotes, Options: f.opts}
	}
	f.repositories[home] = f.repositories[tree.Root]
	return f.repositories[home]
}

func (f following) rootsOf(s *Source) (roots []*gitops.Root) {
	newRoot := func(kind gitops.RootKind, found, file string, s *Source) *gitops.Root {
		home := f.homes[found]
		return &gitops.Root{
			Repository: f.repositoryOf(home), Kind: kind, Path: result.RealPath(file), Render: s.renderInto,
			IsNamed: home == found, HasValues: kind == gitops.Chart && f.opts.HasValues(),
		}
	}
	s.in, s.tree = f.in, f.in.ownTreeOf(f.homes[s.Path])
	switch s.Kind {
	case HelmChart:
		return append(roots, newRoot(gitops.Chart, s.Path, s.Path, s))
	case Kustomization:
		return append(roots, newRoot(gitops.Kustomization, s.Path, kustomize.File(s.Path), s))
	}
	for _, file := range s.Files {
		alone := &Source{Kind: Files, Files: []string{file}, Options: f.opts}
		roots = append(roots, newRoot(gitops.File, file, file, alone))
	}
	return roots
}

// take keeps what the source's roots rendered. It is false if releases stand for them all.
func (s *Source) take(roots []*gitops.Root) bool {
	if s.Kind != Files {
		s.rendered = &rendered{roots[0].Output, roots[0].Err, s.Options}
		return !roots[0].IsUsed
	}
	all := &rendered{Output: roots[0].Repository.NewOutput(nil), options: s.Options}
	var files []string
	var errs []error
	for i, root := range roots {
		if !root.IsUsed {
			files, errs = append(files, s.Files[i]), append(errs, root.Err)
			all.Documents = append(all.Documents, root.Output.Documents...)
		}
	}
	if len(files) == 0 {
		return false
	}
	all.err, s.Path, s.Files, s.rendered = errors.Join(errs...), files[0], files, all
	return true
}

func declared(r *gitops.Release, opts helm.Options, in Repository) Source {
	s := Source{Kind: Declared, Path: r.Output.Declarer.File(), Installer: r.Installer, in: in, release: r}
	s.Name, s.ID = r.Output.Unknown.Restore(r.Name), r.Output.Unknown.Restore(r.ID)
	s.Options = helm.Options{Namespace: r.Output.Namespace, KubeVersion: opts.KubeVersion}
	for _, chart := range r.Output.Charts {
		s.Options.KubeVersion = cmp.Or(chart.Options.KubeVersion, s.Options.KubeVersion)
	}
	s.rendered = &rendered{Output: r.Output, options: s.Options}
	if r.Err != nil {
		s.rendered.err = s.notRendered(r.Output, r.Err)
	}
	return s
}

func (s Source) notRendered(out *build.Output, err error) error {
	reason := strings.ReplaceAll(err.Error(), "\n", "; ")
	return result.Because(err, out.Declarer.BadInput("%s cannot be rendered: %s", s.Name, reason))
}

// SharesCluster reports whether two sources are releases that go to one cluster, as far as the repository shows.
func (s Source) SharesCluster(other Source) bool {
	return s.release != nil && other.release != nil && s.release.Neighbours(other.release)
}

// ExcludedNeighbours names the releases of a declared one's cluster that are left out, and install into a namespace.
func (s Source) ExcludedNeighbours(namespace string) []string { return s.release.LeftOut(namespace) }
