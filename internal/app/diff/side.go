package diff

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/repo"
	"github.com/podfit/podfit/internal/util/fspath"
)

// Side is what is deployed before a change, or after it.
type Side struct {
	// Paths may be empty, and so may NodesFile.
	Paths     []string
	NodesFile string
	Check     check.RunOptions
	// Root is the path from which a release is named to find it on the other side.
	Root string
	// MayBeRepository is set if the paths of Flux and Argo CD objects may start at Root.
	MayBeRepository bool
	// Ref is set if Root is a copy of that commit.
	Ref string
	// Notes go into the report as skipped checks.
	Notes []result.Skip
}

// side is a Side that is checked.
type side struct {
	Side
	Pools    []pool.Pool
	report   *result.Report
	releases []*release
	shared   *shared
}

func loadSides(ctx context.Context, checker *check.Checker, first, second Side) (before, after *side, err error) {
	before, after = &side{Side: first}, &side{Side: second}
	if err := readPools(before, after); err != nil {
		return nil, nil, err
	}
	if err := readPipes(before, after); err != nil {
		return nil, nil, err
	}
	if err := after.load(ctx, checker); err != nil {
		return nil, nil, err
	}
	return before, after, before.named(before.load(ctx, checker))
}

// readPools reads a file that both sides name once, as it may be a pipe.
func readPools(before, after *side) (err error) {
	if after.NodesFile == "" {
		return nil
	}
	if after.Pools, err = pool.Read(after.NodesFile); err != nil || before.NodesFile == after.NodesFile {
		before.Pools = after.Pools
		return err
	}
	before.Pools, err = pool.Read(before.NodesFile)
	return before.named(err)
}

// readPipes reads for both sides the values that can be read only once.
func readPipes(before, after *side) (err error) {
	paths := after.Check.Render.ValuePaths()
	at := slices.IndexFunc(paths, isPipe)
	onStdin := only(slices.Concat(before.Paths, after.Paths, paths), func(p string) bool {
		return p == yamldoc.StdinPath
	})
	switch {
	case len(onStdin) > 1:
		return result.BadInput("", 0, "standard input can hold only one side, or the values")
	case at < 0:
		return nil
	case !slices.Equal(before.Check.Render.ValuePaths(), paths):
		return result.BadInput(paths[at], 0,
			"a pipe cannot stand beside values files of the commit; write it to a file")
	}
	after.Check.Render, err = after.Check.Render.ReadValues()
	before.Check.Render = after.Check.Render
	return err
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return path == yamldoc.StdinPath || err == nil && info.Mode()&os.ModeNamedPipe != 0
}

// load takes a folder for a repository of its own, unless it refers to what lies around it.
func (s *side) load(ctx context.Context, checker *check.Checker) error {
	if !s.MayBeRepository || !fspath.IsDir(s.Root) || repo.Of(s.Root).Root == result.RealPath(s.Root) {
		return s.check(ctx, checker)
	}
	whole, part := *s, *s
	whole.Check.Repository.Root = s.Root
	err := whole.check(ctx, checker)
	if *s = whole; err != nil || len(whole.report.Errors) == 0 {
		return err
	}
	if err := part.check(ctx, checker); err != nil {
		return err
	}
	if slices.ContainsFunc(whole.report.Errors, func(bad result.InputError) bool {
		return !slices.Contains(part.report.Errors, bad)
	}) {
		*s = part
	}
	return nil
}

func (s *side) check(ctx context.Context, checker *check.Checker) (err error) {
	opts := s.Check
	opts.Pools = s.Pools
	opts.Each = func(checked check.Checked) { s.releases = append(s.releases, s.releasesOf(checked)...) }
	if s.report = (&result.Report{}); len(s.Paths) > 0 {
		s.report, err = checker.Run(ctx, s.Paths, opts)
	}
	s.shared = newShared(s.releases)
	return err
}

// isAbsent reports whether the user named a side that is not there, as opposed to one that is broken.
func (s *side) isAbsent() bool {
	return s.Ref == "" && len(s.report.Errors) > 0 &&
		(len(s.releases) == 0 || slices.ContainsFunc(s.Paths, func(path string) bool {
			_, err := os.Stat(path)
			return err != nil && path != yamldoc.StdinPath
		}))
}

// key is the same for a path and its counterpart on the other side.
func (s *side) key(path string) string {
	if !result.IsLocalFile(path) || !result.IsLocalFile(s.Root) {
		return path
	}
	relative, err := filepath.Rel(result.RealPath(s.Root), result.RealPath(path))
	if err != nil || !filepath.IsLocal(relative) {
		return path
	}
	return filepath.ToSlash(relative)
}

// text names the files of a commit as Git does, since their copies are gone when the report is read.
func (s *side) text(text string) string {
	if s.Ref == "" {
		return text
	}
	return strings.NewReplacer(s.Root+string(filepath.Separator), s.Ref+":", s.Root, s.Ref+":.").Replace(text)
}

func (s *side) name(bad result.InputError) result.InputError {
	if s.Ref == "" {
		return bad
	}
	named := s.text(bad.Error())
	if !strings.HasPrefix(named, s.Ref+":") {
		named = "at " + s.Ref + ": " + named
	}
	return result.InputError{Message: named, Outage: bad.Outage}
}

func (s *side) named(err error) error {
	if faults := result.InputErrors(err); len(faults) > 0 && s.Ref != "" {
		return new(s.name(faults[0]))
	}
	return err
}

// looseSkips are those that belong to no release.
func (s *side) looseSkips() []result.Skip {
	owned := map[result.Skip]bool{}
	for _, r := range s.releases {
		for _, skip := range r.Skipped {
			owned[skip] = true
		}
	}
	return only(s.report.Skipped, func(skip result.Skip) bool { return !owned[skip] })
}
