package helm

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/podfit/podfit/internal/model/yamldoc"
)

// inFolder makes a working folder that holds the files.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o750))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func chartfile(name string) string { return "apiVersion: v2\nname: " + name + "\nversion: 1.0.0\n" }

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func renderChart(t *testing.T, path string, opts Options) ([]yamldoc.Document, error) {
	t.Helper()
	chart, err := OpenChart(t.Context(), path, opts)
	if err != nil {
		return nil, err
	}
	return chart.Render(t.Context(), opts)
}

// renderTemplate renders a chart of one template, and returns its one document.
func renderTemplate(t *testing.T, template string, opts Options) (string, error) {
	t.Helper()
	inFolder(t, map[string]string{"c/Chart.yaml": chartfile("c"), "c/templates/t.yaml": template})
	docs, err := renderChart(t, "c", opts)
	if err != nil {
		return "", err
	}
	require.Len(t, docs, 1)
	return string(docs[0].YAML), nil
}

// pack packages a chart's folder into dir, and returns the archive's path.
func pack(t *testing.T, folder, dir string) string {
	t.Helper()
	chart, err := loader.Load(folder)
	require.NoError(t, err)
	archive, err := chartutil.Save(chart, dir)
	require.NoError(t, err)
	return archive
}

func filesOf(docs []yamldoc.Document) []string {
	var files []string
	for _, doc := range docs {
		files = append(files, filepath.ToSlash(doc.File))
	}
	return files
}
