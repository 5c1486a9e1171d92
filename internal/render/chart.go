package render

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/registry"

	"github.com/podfit/podfit/internal/result"
)

const libraryChart = "library"

// Chart is a Helm chart, read once and rendered any number of times.
type Chart struct {
	// Path is the chart's folder, archive or address, as the user gave it.
	Path string

	loaded *helmchart.Chart
	// templatePaths says where each template is. Helm names them after charts and aliases, not after folders.
	templatePaths map[*common.File]string
	// abandoned is set once a render passes a limit, so that no more are left running.
	abandoned atomic.Pointer[error]
}

// LoadChart reads a chart's folder, archive or oci:// address.
func LoadChart(ctx context.Context, location string) (*Chart, error) {
	return OpenChart(ctx, location, Options{})
}

// OpenChart is LoadChart with the options that bear on fetching.
func OpenChart(ctx context.Context, location string, opts Options) (*Chart, error) {
	quietLibraries()
	loaded, err := load(ctx, location, opts)
	if err != nil {
		return nil, err
	}
	if loaded.Metadata.Type == libraryChart {
		return nil, result.BadInput(location, 0, "a library chart renders nothing: check a chart that uses it")
	}
	c := &Chart{Path: location, loaded: loaded, templatePaths: map[*common.File]string{}}
	if missing := missingSubcharts(loaded); len(missing) > 0 {
		return nil, result.BadInput(join(location, chartutil.ChartfileName), 0,
			"subcharts missing from charts/: %s; run `helm dependency build %s`", strings.Join(missing, ", "), location)
	}
	c.locateTemplates(loaded, location)
	return c, nil
}

func load(ctx context.Context, location string, opts Options) (*helmchart.Chart, error) {
	if registry.IsOCI(location) {
		return pull(ctx, location, opts)
	}
	if _, err := os.Stat(location); err != nil {
		return nil, unreadable(location, err)
	}
	values := filepath.Join(location, chartutil.ValuesfileName)
	if text, err := ReadText(values); err == nil { // an archive has none here, and a folder need not
		if err := checkAliases(values, text); err != nil {
			return nil, err
		}
	}
	loaded, err := bounded(ctx, maxRenderTime, func() (*helmchart.Chart, error) { return loader.Load(location) })
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, loadError(location, err)
	case loaded.Metadata.APIVersion != helmchart.APIVersionV1 && loaded.Metadata.APIVersion != helmchart.APIVersionV2:
		return nil, result.BadInput(location, 0, "Helm does not install charts of apiVersion %s", loaded.Metadata.APIVersion)
	}
	return loaded, nil
}

// loadError gives a broken values.yaml or Chart.yaml its own name and line.
func loadError(location string, err error) error {
	for _, name := range []string{chartutil.ChartfileName, chartutil.ValuesfileName} {
		file := filepath.Join(location, name)
		if text, readErr := ReadText(file); readErr == nil {
			if _, parseErr := parseValues(file, text); parseErr != nil {
				return parseErr
			}
		}
	}
	return result.BadInput(location, 0, "cannot load the chart: %v", err)
}

// Helm returns the chart as Helm loaded it. It is shared, so it must not be changed.
func (c *Chart) Helm() *helmchart.Chart { return c.loaded }

// CIValuesFiles lists the chart's ci/*-values.yaml, the files that chart-testing installs it with.
// Only a folder has them.
func (c *Chart) CIValuesFiles() []string {
	dir := filepath.Join(c.Path, "ci")
	entries, _ := os.ReadDir(dir) // most charts have no such folder
	var files []string
	for _, entry := range entries {
		if !entry.IsDir() && hasExtension(entry.Name(), "-values.yaml", "-values.yml") {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

// missingSubcharts lists the declared dependencies that are absent. Helm's engine would leave them out in silence.
func missingSubcharts(chart *helmchart.Chart) []string {
	var missing []string
	for _, wanted := range chart.Metadata.Dependencies {
		present := slices.ContainsFunc(chart.Dependencies(), func(sub *helmchart.Chart) bool { return sub.Name() == wanted.Name })
		if label := describeDependency(wanted); !present && !slices.Contains(missing, label) {
			missing = append(missing, label)
		}
	}
	return missing
}

func describeDependency(dependency *helmchart.Dependency) string {
	label := strings.TrimSpace(dependency.Name + " " + dependency.Version)
	if dependency.Repository != "" {
		label += " (" + dependency.Repository + ")"
	}
	return label
}

func (c *Chart) locateTemplates(chart *helmchart.Chart, location string) {
	for _, template := range chart.Templates {
		c.templatePaths[template] = join(location, template.Name)
	}
	for _, sub := range chart.Dependencies() {
		c.locateTemplates(sub, join(location, subchartLocation(chart, sub)))
	}
}

// subchartLocation finds the folder or archive under charts/ that a subchart came from.
func subchartLocation(parent, sub *helmchart.Chart) string {
	var chartfile []byte
	for _, file := range sub.Raw {
		if file.Name == chartutil.ChartfileName {
			chartfile = file.Data
		}
	}
	archive := fmt.Sprintf("charts/%s-%s.tgz", sub.Name(), sub.Metadata.Version)
	for _, file := range parent.Raw {
		if file.Name == archive {
			return archive
		}
		if dir := path.Dir(file.Name); path.Dir(dir) == "charts" && bytes.Equal(file.Data, chartfile) {
			return dir
		}
	}
	return "charts/" + sub.Name()
}

func join(location, name string) string {
	if registry.IsOCI(location) {
		return location + "/" + name
	}
	return filepath.Join(location, filepath.FromSlash(name))
}

// Render renders the chart as `helm template` does, hooks and test pods included. It is safe for concurrent use.
func (c *Chart) Render(ctx context.Context, opts Options) ([]Document, error) {
	if err := c.abandoned.Load(); err != nil {
		return nil, *err
	}
	values, err := opts.MergedValues()
	if err != nil {
		return nil, err
	}
	docs, err := bounded(ctx, maxRenderTime, func() ([]Document, error) { return c.template(ctx, values, opts) })
	switch {
	case err == nil, result.IsBadInput(err):
		return docs, err
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	bad := result.BadInput(c.Path, 0, "%s", strings.TrimSpace(err.Error()))
	if errors.Is(err, ErrLimit) {
		c.abandoned.Store(&bad)
	}
	return nil, bad
}
