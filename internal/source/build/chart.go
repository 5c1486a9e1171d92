package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/helm"
	"github.com/podfit/podfit/internal/source/repo"
	"github.com/podfit/podfit/internal/source/unknown"
)

// LocalChart opens a chart's folder or archive in the repository.
func (o *Output) LocalChart(ctx context.Context, tree repo.Tree, path string) (*Chart, error) {
	location := helm.Location{Path: tree.Name(path), File: path, Tree: tree}
	if !tree.IsFile(path) && !tree.IsFile(filepath.Join(path, chartutil.ChartfileName)) {
		return nil, fmt.Errorf("there is no chart at %s", location.Path)
	}
	if tree.Layout != nil {
		_ = tree.Walk(path, func(file string, _ bool) bool { // a layout is in memory
			o.Read = append(append(o.Read, tree.Layout[file].File), tree.Layout[file].Merged...)
			return true
		})
		o.Read = append(o.Read, filepath.Dir(tree.Layout[filepath.Join(path, chartutil.ChartfileName)].File))
		opened, err := helm.Open(ctx, location, o.Repository.Options)
		chart, defaults := o.newChart(opened), tree.Layout[filepath.Join(path, chartutil.ValuesfileName)]
		for _, file := range append([]string{defaults.File}, defaults.Merged...) {
			if written, err := o.ReadFile(o.Repository.Tree, file); err == nil { // or else the chart has no values
				chart.Values = append(chart.Values, Field{File: written})
			}
		}
		return chart, err
	}
	file, err := tree.Real(path)
	if err != nil {
		return nil, err
	}
	o.Read = slices.Concat(o.Read, []string{file}, helm.LinkedCharts(tree, file, true))
	return o.open(ctx, location)
}

// RemoteChart opens a chart of a Helm repository or a registry.
func (o *Output) RemoteChart(ctx context.Context, ref helm.Ref) (*Chart, error) {
	if names := o.Unknown.In(ref.Name + " " + ref.Version); len(names) > 0 {
		return nil, fmt.Errorf("its chart depends on %s, whose value is not in the repository", names[0])
	}
	location, err := o.Repository.Options.Find(ctx, ref)
	if names := o.Unknown.In(ref.Repository); len(names) > 0 && errors.Is(err, result.ErrOutage) {
		return nil, fmt.Errorf("its chart's address depends on %s, whose value is not in the repository", names[0])
	}
	if errors.Is(err, helm.ErrNotAtHand) {
		return nil, fmt.Errorf("the chart %s is not at hand: %w", ref, err)
	} else if err != nil {
		return nil, fmt.Errorf("the chart %s: %w", ref, err)
	}
	chart, err := o.open(ctx, location)
	if err == nil {
		chart.IsRemote = true
	}
	return chart, err
}

func (o *Output) open(ctx context.Context, location helm.Location) (*Chart, error) {
	chart, err := o.Repository.charts.Do(location.File, func() (*helm.Chart, error) {
		return helm.Open(ctx, location, o.Repository.Options)
	})
	if err != nil {
		return nil, err
	}
	return o.newChart(chart.Copy()), nil
}

func (o *Output) newChart(chart *helm.Chart) *Chart {
	given := o.Repository.Options
	return &Chart{Chart: chart, Options: helm.Options{
		KubeVersion: given.KubeVersion, APIVersions: given.APIVersions, Values: map[string]any{},
		Upgrade: given.Upgrade, Installed: given.Installed, SkipSchemaValidation: given.SkipSchemaValidation,
	}}
}

// Merge lays values over those that the chart has so far.
func (c *Chart) Merge(values map[string]any, from Field) {
	c.Options.Values, c.Values = loader.MergeMaps(c.Options.Values, values), append(c.Values, from)
}

// MergeFile is Merge for a values file.
func (c *Chart) MergeFile(file yamldoc.Document) error {
	values, err := helm.ParseValues(file.File, file.YAML)
	c.Merge(values, Field{File: file})
	return err
}

// Target sets what templates see of the cluster, where the release states it.
func (c *Chart) Target(kubeVersion string, apis []string) {
	c.Options.KubeVersion = cmp.Or(kubeVersion, c.Options.KubeVersion)
	c.Options.APIVersions = slices.Concat(c.Options.APIVersions, apis)
}

// Render renders a chart of the release.
func (o *Output) Render(ctx context.Context, c *Chart) (_ []Document, err error) {
	var names []string
	if len(o.Unknown) > 0 {
		names = o.Unknown.In(fmt.Sprint(c.Options.Values, c.Options.Set, c.Options.SetString))
	}
	// A stand-in need not have the type or the form that the schema asks for.
	c.Options.SkipSchemaValidation = c.Options.SkipSchemaValidation || len(names) > 0
	if c.Documents, err = c.Render(ctx, c.Options); err != nil && len(names) > 0 {
		return nil, fmt.Errorf("%w (the repository has no value for %s)", err, strings.Join(names, ", "))
	} else if err != nil {
		return nil, err
	}
	o.Charts = append(o.Charts, *c)
	if len(names) > 0 {
		err = o.addDoubts(ctx, c)
	}
	return Wrap(c.Documents), err
}

// addDoubts renders the chart with other values in the place of those that are unknown. A template may test or convert
// one without printing it.
func (o *Output) addDoubts(ctx context.Context, c *Chart) error {
	for _, other := range []any{false, float64(2)} {
		opts := c.Options
		values, names := o.Unknown.Replace(opts.Values, other)
		if len(names) == 0 {
			return nil
		}
		opts.Values = values
		docs, err := c.Render(ctx, opts)
		if IsFatal(err) {
			return err
		} else if err == nil { // or else the chart does not take such a value
			o.Doubts = append(o.Doubts, unknown.Compare(c.Documents, docs, names)...)
		}
	}
	return nil
}
