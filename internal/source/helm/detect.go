package helm

import (
	"archive/tar"
	"compress/gzip"
	"os"
	"path"
	"path/filepath"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/podfit/podfit/internal/util/fspath"
)

// IsArchiveName reports whether p is named like a packaged chart.
func IsArchiveName(p string) bool { return fspath.HasExtension(p, ".tgz", ".tar.gz") }

// IsChartDir reports whether a folder has a Chart.yaml.
func IsChartDir(dir string) bool { return fspath.IsFile(filepath.Join(dir, chartutil.ChartfileName)) }

// IsLibraryChart reports whether a folder holds a chart of type library.
func IsLibraryChart(dir string) bool {
	metadata, err := chartutil.LoadChartfile(filepath.Join(dir, chartutil.ChartfileName))
	return err == nil && metadata.Type == libraryChart
}

// IsChartArchive reports whether an archive starts as `helm package` starts one.
func IsChartArchive(p string) bool {
	file, err := os.Open(p)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return false
	}
	first, err := tar.NewReader(unzipped).Next()
	return err == nil && path.Base(first.Name) == chartutil.ChartfileName
}
