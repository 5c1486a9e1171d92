package helm

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/repo"
	"github.com/podfit/podfit/internal/util/fspath"
)

const fileScheme = "file://"

// Ref names a chart in a Helm repository or a registry. Version may be a range.
type Ref struct{ Repository, Name, Version string }

func (r Ref) String() string {
	label := strings.TrimSpace(r.Name + " " + r.Version)
	if r.Repository != "" {
		label += " (" + repo.WithoutLogin(r.Repository) + ")"
	}
	return label
}

// Finder finds remote charts.
type Finder interface {
	Find(ctx context.Context, ref Ref) (Location, error)
}

// ErrNotAtHand is the error of a Finder that would have to download a chart, and may not.
var ErrNotAtHand = errors.New("pass --charts DIR with a copy, or --fetch")

// Find asks the options' Finder, if there is one.
func (o Options) Find(ctx context.Context, ref Ref) (Location, error) {
	if o.Remote == nil {
		return Location{}, ErrNotAtHand
	}
	return o.Remote.Find(ctx, ref)
}

// needs are the remote subcharts that a chart lacks. Only the parent can find them.
type needs []Ref

func (needs) Error() string { return "subcharts are missing" }

// supply finds what the child needs.
func (o *origin) supply(ctx context.Context, wanted []Ref, opts Options) error {
	if o.Subcharts == nil {
		o.Subcharts = map[Ref]Location{}
	}
	chartfile := join(o.Path, chartutil.ChartfileName)
	var missing []string
	for _, ref := range wanted {
		if _, asked := o.Subcharts[ref]; asked {
			continue
		}
		found, err := Location{}, ErrNotAtHand
		if !strings.HasPrefix(ref.Repository, fileScheme) {
			found, err = opts.Find(ctx, ref)
		}
		if errors.Is(err, ErrNotAtHand) {
			missing = append(missing, ref.String())
		} else if err != nil {
			return cmp.Or(ctx.Err(),
				result.Because(err, result.BadInput(chartfile, 0, "the subchart %s: %v", ref, err)))
		}
		o.Subcharts[ref] = found
	}
	if len(missing) == 0 {
		return nil
	}
	advice := "run `helm dependency build " + o.Path + "`"
	if opts.Remote != nil {
		advice += ", or " + ErrNotAtHand.Error()
	}
	return result.BadInput(chartfile, 0, "subcharts missing from charts/: %s; %s", strings.Join(missing, ", "), advice)
}

// addDependencies does the work of `helm dependency build` in memory. Helm's engine would leave out what is missing
// in silence. above lists the folders of the charts that lead to this one.
func (o origin) addDependencies(chart *helmchart.Chart, above []string) error {
	var wanted needs
	vendored, added := slices.Clone(chart.Dependencies()), map[[2]string]bool{}
	for _, d := range chart.Metadata.Dependencies {
		if slices.ContainsFunc(vendored, func(sub *helmchart.Chart) bool { return sub.Name() == d.Name }) {
			continue
		}
		ref := Ref{d.Repository, d.Name, lockedVersion(chart, d)}
		from, found, err := o.dependency(ref, above)
		if err != nil {
			return err
		}
		if !found {
			wanted = append(wanted, ref)
			continue
		}
		sub, err := from.loadWithDependencies(append(slices.Clip(above), o.Home))
		if more, lacks := errors.AsType[needs](err); lacks {
			wanted = append(wanted, more...)
			continue
		} else if err != nil {
			return err
		}
		version := sub.Metadata.Version
		if sub.Name() != d.Name || d.Version != "" && !chartutil.IsCompatibleRange(d.Version, version) {
			return result.BadInput(join(o.Path, chartutil.ChartfileName), 0,
				"the dependency %s is not met by %s, which is %s %s", ref, from.Path, sub.Name(), version)
		}
		d.Version = cmp.Or(d.Version, version) // Helm pairs a subchart with its alias and condition by the range
		if id := [2]string{sub.Name(), version}; !added[id] {
			added[id] = true
			sub.Raw = append(sub.Raw, &common.File{Name: locationFile, Data: []byte(from.Path)})
			chart.AddDependency(sub)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	return wanted
}

// locationFile is added to the raw files of a subchart that is not under charts/, and holds its name in reports.
const locationFile = "\x00location"

// maxLinked bounds a chain of file:// dependencies. Each level may multiply the charts to load.
const maxLinked = 8

func (o origin) dependency(ref Ref, above []string) (from origin, found bool, err error) {
	relative, isLocal := strings.CutPrefix(ref.Repository, fileScheme)
	if !isLocal {
		location, found := o.Subcharts[ref]
		if !found {
			return from, false, nil
		}
		from, err = location.origin()
		from.Subcharts = o.Subcharts
		return from, true, err
	}
	if o.Home == "" {
		return from, false, nil
	}
	from = origin{Path: filepath.Join(o.Path, relative), Tree: o.Tree, Subcharts: o.Subcharts}
	if from.Dir = filepath.Join(o.Home, relative); filepath.IsAbs(relative) {
		from.Path, from.Dir = relative, relative
	}
	from.Tree.Root = cmp.Or(from.Tree.Root, repo.GitRoot(o.Home))
	chartfile := join(o.Path, chartutil.ChartfileName)
	if from.Home, err = from.Tree.Real(from.Dir); err != nil {
		return from, false, result.BadInput(chartfile, 0, "the dependency %s lies outside the repository", ref)
	}
	if from.Home == o.Home || slices.Contains(above, from.Home) || len(above) >= maxLinked {
		return from, false, result.BadInput(chartfile, 0,
			"the dependency %s leads back to itself, or past the limit of %d levels", ref, maxLinked)
	}
	return from, IsChartDir(from.Dir), nil
}

// lockedVersion is the version in Chart.lock, if that still meets the range.
func lockedVersion(chart *helmchart.Chart, d *helmchart.Dependency) string {
	if chart.Lock != nil {
		for _, locked := range chart.Lock.Dependencies {
			if locked != nil && locked.Name == d.Name && chartutil.IsCompatibleRange(d.Version, locked.Version) {
				return locked.Version
			}
		}
	}
	return d.Version
}

// LinkedCharts lists the real folders of a chart's file:// dependencies, at any remove. Unless vendored is set, it
// leaves out those that have a copy under charts/.
func LinkedCharts(tree repo.Tree, dir string, vendored bool) []string {
	dirs := []string{fspath.Canonical(dir)}
	for i := 0; i < len(dirs); i++ {
		for _, name := range []string{chartutil.ChartfileName, "requirements.yaml"} {
			var metadata struct{ Dependencies []helmchart.Dependency }
			text, _ := tree.Read(filepath.Join(dirs[i], name)) // loading reports the errors
			if !strings.Contains(string(text), fileScheme) || yamldoc.CheckFileAliases(name, text) != nil ||
				yaml.Unmarshal(text, &metadata) != nil {
				continue
			}
			for _, d := range metadata.Dependencies {
				relative, isLocal := strings.CutPrefix(d.Repository, fileScheme)
				linked := fspath.Canonical(filepath.Join(dirs[i], relative))
				if isLocal && !slices.Contains(dirs, linked) && (vendored || !isVendored(dirs[i], d.Name)) {
					dirs = append(dirs, linked)
				}
			}
		}
	}
	return dirs[1:]
}

func isVendored(dir, name string) bool {
	archives, _ := filepath.Glob(filepath.Join(dir, "charts", name+"-[0-9v]*.tgz"))
	return len(archives) > 0 || IsChartDir(filepath.Join(dir, "charts", name))
}
