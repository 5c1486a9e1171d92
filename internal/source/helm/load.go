package helm

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/registry"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
)

const libraryChart = "library"

// loadedChart is the child's side of a Chart.
type loadedChart struct {
	path   string
	loaded *helmchart.Chart
	// templatePaths says where each template is. Helm names them after charts and aliases, not after folders.
	templatePaths map[*common.File]string
	// crdAPIs holds the API versions of each file under crds/, and prepared the child's side of each Prepared.
	crdAPIs, prepared sync.Map
}

func load(from origin) (*loadedChart, error) {
	if err := from.eachParsedFile(yamldoc.CheckFileAliases); err != nil {
		return nil, err
	}
	loaded, err := from.load()
	if err != nil {
		// Helm's message has neither the file's path nor the line to fix.
		return nil, cmp.Or(from.eachParsedFile(func(file string, text []byte) error {
			_, err := parseValues(file, text)
			return err
		}), result.BadInput(from.Path, 0, "cannot load the chart: %v", err))
	}
	if version := loaded.Metadata.APIVersion; version != helmchart.APIVersionV1 && version != helmchart.APIVersionV2 {
		return nil, result.BadInput(from.Path, 0, "Helm does not install charts of apiVersion %s", version)
	}
	if loaded.Metadata.Type == libraryChart {
		return nil, result.BadInput(from.Path, 0, "a library chart renders nothing: check a chart that uses it")
	}
	if missing := missingSubcharts(loaded); len(missing) > 0 {
		return nil, result.BadInput(join(from.Path, chartutil.ChartfileName), 0,
			"subcharts missing from charts/: %s; run `helm dependency build %s`",
			strings.Join(missing, ", "), from.Path)
	}
	c := &loadedChart{path: from.Path, loaded: loaded, templatePaths: map[*common.File]string{}}
	c.locateTemplates(loaded, from.Path)
	return c, checkDefaultsDepth(loaded, from.Path)
}

func (o origin) load() (*helmchart.Chart, error) {
	if o.Dir != "" {
		chart, err := loader.LoadDir(o.Dir)
		if err != nil || o.Edits == nil {
			return chart, err
		}
		return o.withEdits(chart)
	}
	return loader.LoadArchive(bytes.NewReader(o.Archive))
}

func checkDefaultsDepth(chart *helmchart.Chart, location string) error {
	if isTooDeep(chart.Values, maxDepth) {
		return result.BadInput(join(location, chartutil.ValuesfileName), 0, "%s", tooDeep)
	}
	for _, sub := range chart.Dependencies() {
		if err := checkDefaultsDepth(sub, join(location, subchartLocation(chart, sub))); err != nil {
			return err
		}
	}
	return nil
}

// missingSubcharts lists the declared dependencies that are absent. Helm's engine would leave them out in silence.
func missingSubcharts(chart *helmchart.Chart) []string {
	var missing []string
	for _, wanted := range chart.Metadata.Dependencies {
		present := slices.ContainsFunc(chart.Dependencies(), func(sub *helmchart.Chart) bool {
			return sub.Name() == wanted.Name
		})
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

func (c *loadedChart) locateTemplates(chart *helmchart.Chart, location string) {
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
