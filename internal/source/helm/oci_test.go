package helm

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/registry"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
)

// startRegistry serves two versions of charts/app on loopback, by the pull half of the OCI distribution API.
func startRegistry(t *testing.T) *httptest.Server {
	t.Helper()
	const manifestType = "application/vnd.oci.image.manifest.v1+json"
	content := map[string]string{"tags/list": `{"name": "charts/app", "tags": ["1.0.0", "1.1.0"]}`}
	digest := func(data string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(data))) }
	blob := func(mediaType, data string) string {
		content["blobs/"+digest(data)] = data
		return fmt.Sprintf(`{"mediaType": %q, "digest": %q, "size": %d}`, mediaType, digest(data), len(data))
	}
	for _, version := range []string{"1.0.0", "1.1.0"} {
		inFolder(t, map[string]string{
			"app/Chart.yaml":       "apiVersion: v2\nname: app\nversion: " + version,
			"app/templates/t.yaml": "version: {{ .Chart.Version }}",
		})
		archive, err := os.ReadFile(pack(t, "app", "."))
		require.NoError(t, err)
		manifest := fmt.Sprintf(`{"schemaVersion": 2, "mediaType": %q, "config": %s, "layers": [%s]}`, manifestType,
			blob(registry.ConfigMediaType, `{"name": "app", "version": "`+version+`"}`), blob(registry.ChartLayerMediaType, string(archive)))
		content["manifests/"+version], content["manifests/"+digest(manifest)] = manifest, manifest
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, found := content[strings.TrimPrefix(r.URL.Path, "/v2/charts/app/")]
		switch {
		case strings.Contains(r.URL.Path, "/private/"):
			w.WriteHeader(http.StatusForbidden)
		case !found:
			w.WriteHeader(http.StatusNotFound)
		default:
			w.Header().Set("Content-Type", manifestType)
			w.Header().Set("Content-Length", strconv.Itoa(len(data)))
			w.Header().Set("Docker-Content-Digest", digest(data))
			_, err := w.Write([]byte(data))
			assert.NoError(t, err)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func TestChartFromARegistry(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{
		"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "DOCKER_CONFIG",
	} {
		t.Setenv(name, home)
	}
	t.Setenv("HELM_REGISTRY_CONFIG", "")
	t.Setenv("PATH", home) // so that no credential helper of this machine is asked
	server := startRegistry(t)
	host := "oci://" + server.Listener.Addr().String()

	for name, c := range map[string]struct {
		address string
		opts    Options
		want    string
	}{
		"by its tag":         {"/charts/app:1.0.0", Options{}, "1.0.0"},
		"the newest":         {"/charts/app", Options{PlainHTTP: true}, "1.1.0"},
		"by a version range": {"/charts/app", Options{Version: "~1.0"}, "1.0.0"},
	} {
		t.Run(name, func(t *testing.T) {
			docs, err := renderChart(t, host+c.address, c.opts)
			require.NoError(t, err)
			assert.Equal(t, []yamldoc.Document{{File: host + c.address + "/templates/t.yaml", YAML: []byte("version: " + c.want)}}, docs)
		})
	}
	for address, want := range map[string]string{"/charts/app:9.0.0": "not found", "/private/app:1.0.0": "helm registry login"} {
		_, err := OpenChart(t.Context(), host+address, Options{})
		require.ErrorContains(t, err, want)
		assert.True(t, result.IsBadInput(err))
	}

	left, err := os.ReadDir(home)
	require.NoError(t, err)
	assert.Empty(t, left, "nothing is cached")

	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer down.Close()
	_, err = OpenChart(t.Context(), "oci://"+down.Listener.Addr().String()+"/charts/app:1.0.0", Options{})
	require.Error(t, err)
	assert.False(t, result.IsBadInput(err), "a failing registry is the environment's fault")
}
