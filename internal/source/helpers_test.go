package source

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/helm"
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

func renderPaths(t *testing.T, paths ...string) ([]yamldoc.Document, error) {
	t.Helper()
	release, err := LoadPaths(t.Context(), nil, paths, helm.Options{})
	return release.Documents, err
}

func filesOf(docs []yamldoc.Document) []string {
	var files []string
	for _, doc := range docs {
		files = append(files, filepath.ToSlash(doc.File))
	}
	return files
}
