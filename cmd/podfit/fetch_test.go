package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/registry"
)

// serveCharts serves two versions of charts/app on loopback, as a Helm repository and as a registry. Both want a login.
// Each version has one Deployment, which is named after it.
func serveCharts(t *testing.T) (host string, requests *atomic.Int32) {
	t.Helper()
	const manifestType = "application/vnd.oci.image.manifest.v1+json"
	content := map[string]string{
		"/v2/charts/app/tags/list": `{"name": "charts/app", "tags": ["1.0.0", "1.1.0"]}`,
		"/index.yaml":              "apiVersion: v1\nentries:\n  app:\n",
	}
	digest := func(data string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(data))) }
	blob := func(mediaType, data string) string {
		content["/v2/charts/app/blobs/"+digest(data)] = data
		return fmt.Sprintf(`{"mediaType": %q, "digest": %q, "size": %d}`, mediaType, digest(data), len(data))
	}
	for _, version := range []string{"1.0.0", "1.1.0"} {
		require.NoError(t, os.WriteFile("charts/app/values.yaml", []byte("pools: {v"+version+": retired}"), 0o600))
		chart, err := loader.LoadDir("charts/app")
		require.NoError(t, err)
		chart.Metadata.Version = version
		file, err := chartutil.Save(chart, t.TempDir())
		require.NoError(t, err)
		archive, err := os.ReadFile(file)
		require.NoError(t, err)
		content["/"+filepath.Base(file)] = string(archive)
		content["/index.yaml"] += fmt.Sprintf("  - {apiVersion: v2, name: app, version: %s, urls: [%s]}\n", version, filepath.Base(file))
		manifest := fmt.Sprintf(`{"schemaVersion": 2, "mediaType": %q, "config": %s, "layers": [%s]}`, manifestType,
			blob(registry.ConfigMediaType, `{"name": "app", "version": "`+version+`"}`), blob(registry.ChartLayerMediaType, string(archive)))
		content["/v2/charts/app/manifests/"+version], content["/v2/charts/app/manifests/"+digest(manifest)] = manifest, manifest
	}
	requests = &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		data, found := content[r.URL.Path]
		switch user, password, _ := r.BasicAuth(); {
		case user != "ci" || password != "hunter2":
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			w.WriteHeader(http.StatusUnauthorized)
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
	return server.Listener.Addr().String(), requests
}

func TestFetchDownloadsWithHelmsLoginsIntoACache(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData", "HELM_CONFIG_HOME", "DOCKER_CONFIG", "PATH"} {
		t.Setenv(name, home)
	}
	t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(home, "registry.json"))
	t.Setenv("HELM_REPOSITORY_CONFIG", "")
	releases, err := txtar.ParseFile("testdata/fetch.txtar")
	require.NoError(t, err)
	inRepository(t, releases.Files)
	host, requests := serveCharts(t)
	for _, file := range releases.Files {
		require.NoError(t, os.WriteFile(file.Name, []byte(strings.ReplaceAll(string(file.Data), "HOST", host)), 0o600))
	}

	assert.Equal(t, 6, strings.Count(outcomeOf(t, "check", "pinned", "ranges"), "pass --charts DIR with a copy, or --fetch"))
	assert.Zero(t, requests.Load(), "nothing is downloaded unasked")

	refused := outcomeOf(t, "check", "pinned", "--fetch")
	assert.Contains(t, refused, "401 Unauthorized")
	assert.Contains(t, refused, "helm registry login")

	require.NoError(t, os.WriteFile(filepath.Join(home, "repositories.yaml"),
		[]byte("repositories: [{name: ours, url: 'http://"+host+"', username: ci, password: hunter2}]"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(home, "registry.json"), []byte(`{"auths": {"`+host+`": {"auth": "Y2k6aHVudGVyMg=="}}}`), 0o600))
	fetched := outcomeOf(t, "check", "pinned", "ranges", "--fetch", "--nodes", "nodes.yaml")
	assert.Contains(t, fetched, "status 1, 6 workloads, 0 passed")
	for _, name := range []string{"repository-v1.0.0", "registry-v1.0.0", "newest-v1.1.0", "ranged-v1.1.0", "umbrella-v1.0.0", "inflated-v1.1.0"} {
		assert.Contains(t, fetched, "fits-no-node default/Deployment/"+name)
	}

	requests.Store(0)
	assert.Contains(t, outcomeOf(t, "check", "pinned", "--fetch"), "status 0, 3 workloads, 3 passed")
	assert.Zero(t, requests.Load(), "an exact version comes from the cache")
}

func TestARepositoryThatIsDownIsNotBadInput(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData", "HELM_CONFIG_HOME", "DOCKER_CONFIG", "PATH"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv("HELM_REGISTRY_CONFIG", "")
	t.Setenv("HELM_REPOSITORY_CONFIG", "")
	answering := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
	}
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"it hangs up":        {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "status 3"},
		"it fails":           {answering(http.StatusBadGateway), "status 3"},
		"it limits the rate": {answering(http.StatusTooManyRequests), "status 3"},
		"it refuses":         {answering(http.StatusForbidden), "status 2"},
		"it lacks the chart": {func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/index.yaml" {
				w.WriteHeader(http.StatusNotFound)
			}
			_, err := w.Write([]byte("apiVersion: v1\nentries: {}"))
			assert.NoError(t, err)
		}, "status 2"},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(c.handler)
			defer server.Close()
			for _, address := range []string{server.URL, "oci://" + server.Listener.Addr().String()} {
				inChart(t, tree{
					"c/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0, " +
						"dependencies: [{name: app, version: 1.0.0, repository: '" + address + "'}]}",
					"k/kustomization.yaml": "helmCharts: [{name: app, version: 1.0.0, repo: '" + address + "'}]",
					"pod.yaml":             "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: a, image: a}]}}",
					"argo.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, " +
						"spec: {source: {repoURL: '" + strings.TrimPrefix(address, "oci://") + "', chart: app, targetRevision: 1.0.0}}}",
					"flux.yaml": "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: r}, spec: {url: '" + address + "'}}\n---\n" +
						"{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a}, " +
						"spec: {chart: {spec: {chart: app, version: 1.0.0, sourceRef: {kind: HelmRepository, name: r}}}}}",
				})
				for _, path := range []string{"c", "k", "argo.yaml", "flux.yaml"} {
					outcome := outcomeOf(t, "check", path, "pod.yaml", "--fetch")
					assert.Contains(t, outcome, c.want+", 1 workloads", "%s from %s", path, address)
					assert.Contains(t, outcome, "chart app 1.0.0 (")
					outcome = outcomeOf(t, "diff", path, "pod.yaml", "--fetch")
					assert.Equal(t, c.want == "status 3", strings.HasPrefix(outcome, "status 3"), "on the old side: %s", outcome)
				}
			}
		})
	}
}
