package lifecycle_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/kube"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/podfit/podfit/internal/cluster/embedded"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/placement/lifecycle"
	"github.com/podfit/podfit/internal/source"
	"github.com/podfit/podfit/internal/source/helm"
)

const generatedCharts = 25

// Helm's own actions install, test, upgrade and uninstall generated charts on a real API server. What they ask of
// their Kubernetes client must be the steps that podfit takes for the objects that podfit renders.
func TestHelmTakesTheSameSteps(t *testing.T) {
	controlPlane := &embedded.Cluster{}
	require.NoError(t, controlPlane.Create(t.Context()))
	kubeconfig := controlPlane.GetKubeconfig()
	t.Cleanup(func() { assert.NoError(t, controlPlane.Destroy(context.Background())) })

	for seed := range uint64(generatedCharts) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			require.NoError(t, controlPlane.Reset(t.Context(), nil))
			dir := generateChart(t, seed)
			first, second := rendered(t, dir, false), rendered(t, dir, true)
			config, calls := connectHelm(t, kubeconfig)
			helm := lifecycle.Helm{}

			install := action.NewInstall(config)
			install.ReleaseName, install.Namespace, install.WaitStrategy = "rel", "default", kube.StatusWatcherStrategy
			chart, err := loader.Load(dir)
			require.NoError(t, err)
			_, err = install.Run(chart, nil)
			require.NoError(t, err)
			assert.Equal(t, describe(helm.Install(first)), calls.take(), "install")

			_, cleanUp, err := action.NewReleaseTesting(config).Run("rel")
			require.NoError(t, err)
			require.NoError(t, cleanUp())
			assert.Equal(t, describe(helm.LaterHooks(first)[0]), calls.take(), "test")

			upgrade := action.NewUpgrade(config)
			upgrade.Namespace, upgrade.WaitStrategy = "default", kube.StatusWatcherStrategy
			chart, err = loader.Load(dir)
			require.NoError(t, err)
			_, err = upgrade.Run("rel", chart, nil)
			require.NoError(t, err)
			assert.Equal(t, describe(helm.Upgrade(first, second)), calls.take(), "upgrade")

			uninstall := action.NewUninstall(config)
			uninstall.WaitStrategy = kube.StatusWatcherStrategy
			_, err = uninstall.Run("rel")
			require.NoError(t, err)
			before, after := helm.Uninstall(second)
			assert.Equal(t, describe(slices.Concat(before, after)), calls.take(), "uninstall")
		})
	}
}

// generateChart reuses names across kinds, so that ties in weight and name occur.
func generateChart(t *testing.T, seed uint64) string {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	event := func() string {
		return pick("pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-delete", "post-delete",
			"test", "test-success", "Pre-Install", "pre-rollback")
	}
	group := fmt.Sprintf("g%d.example.com", seed)
	files := map[string]string{
		"Chart.yaml":          "{apiVersion: v2, name: app, version: 1.0.0}",
		"templates/kept.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: always}",
	}
	if seed%3 == 0 {
		files["crds/widgets.yaml"] = fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
    - {name: v2, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}`, group)
	}
	for _, kind := range []string{
		"v1\nkind: ConfigMap", "v1\nkind: ServiceAccount", "scheduling.k8s.io/v1\nkind: PriorityClass\nvalue: 1",
		"node.k8s.io/v1\nkind: RuntimeClass\nhandler: runc",
	} {
		for _, name := range []string{"a", "b", "c"} {
			annotations := pick("", "", "helm.sh/resource-policy: keep", "helm.sh/resource-policy: Keep")
			if random.IntN(3) > 0 {
				annotations = fmt.Sprintf("helm.sh/hook: %q, helm.sh/hook-weight: %q, %s",
					pick(event(), "pre-install, pre-upgrade", "post-install,post-upgrade,post-delete", "test,no-such-event"),
					pick("0", "-1", "2", "10", "heavy"),
					pick("", "helm.sh/hook-delete-policy: hook-succeeded", "helm.sh/hook-delete-policy: hook-failed",
						`helm.sh/hook-delete-policy: "before-hook-creation, hook-succeeded"`))
			}
			condition := pick("true", "true", "true", ".Release.IsInstall", ".Release.IsUpgrade",
				fmt.Sprintf(".Capabilities.APIVersions.Has %q", group+pick("/v1", "/v1/Widget", "/v2")))
			files[fmt.Sprintf("templates/%d.yaml", random.Int())] = fmt.Sprintf(
				"{{ if %s }}\napiVersion: %s\nmetadata: {name: %s, annotations: {%s}}\n{{ end }}", condition, kind, name, annotations)
		}
	}
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o750))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func rendered(t *testing.T, dir string, upgrade bool) []*manifest.Object {
	t.Helper()
	loaded, err := source.LoadPaths(t.Context(), nil, []string{dir}, helm.Options{ReleaseName: "rel", Upgrade: upgrade})
	require.NoError(t, err)
	docs := loaded.Documents
	objects, _, err := manifest.Decode(docs, manifest.Options{})
	require.NoError(t, err)
	return objects
}

func describe(steps []lifecycle.Step) []string {
	var lines []string
	for _, step := range steps {
		var names []string
		for _, object := range step.Objects {
			names = append(names, object.Ref())
		}
		lines = append(lines, line(step.Action, names))
	}
	return lines
}

func line(action lifecycle.Action, names []string) string {
	return string(action) + " " + strings.Join(slices.Sorted(slices.Values(names)), " ")
}

func connectHelm(t *testing.T, kubeconfig string) (*action.Configuration, *recorder) {
	t.Helper()
	flags := genericclioptions.NewConfigFlags(false)
	flags.KubeConfig, flags.CacheDir = &kubeconfig, new(t.TempDir())
	flags.WrapConfigFn = func(config *rest.Config) *rest.Config {
		config.QPS = -1
		return config
	}
	config := action.NewConfiguration()
	require.NoError(t, config.Init(flags, "default", "memory"))
	config.SetLogger(slog.DiscardHandler)
	restConfig, err := flags.ToRESTConfig()
	require.NoError(t, err)
	calls := &recorder{Interface: config.KubeClient, t: t, discovery: discovery.NewDiscoveryClientForConfigOrDie(restConfig)}
	config.KubeClient = calls
	return config, calls
}

// recorder is Helm's real client, and notes its calls. It waits only for CRDs, as no other object has a status.
type recorder struct {
	kube.Interface
	t         *testing.T
	discovery discovery.DiscoveryInterface
	lines     []string
}

func (r *recorder) take() []string {
	lines := r.lines
	r.lines = nil
	return lines
}

func (r *recorder) note(action lifecycle.Action, resources kube.ResourceList) {
	var names []string
	for _, info := range resources {
		if kind := info.Mapping.GroupVersionKind.Kind; kind != "CustomResourceDefinition" {
			names = append(names, kind+"/"+info.Name)
		}
	}
	if len(names) > 0 {
		r.lines = append(r.lines, line(action, names))
	}
}

// Build does not validate, which needs a version of OpenAPI that the embedded cluster does not serve.
func (r *recorder) Build(reader io.Reader, _ bool) (kube.ResourceList, error) {
	return r.Interface.Build(reader, false)
}

func (r *recorder) Create(resources kube.ResourceList, options ...kube.ClientCreateOption) (*kube.Result, error) {
	r.note(lifecycle.Apply, resources)
	return r.Interface.Create(resources, options...)
}

func (r *recorder) Update(from, to kube.ResourceList, options ...kube.ClientUpdateOption) (*kube.Result, error) {
	result, err := r.Interface.Update(from, to, options...)
	r.note(lifecycle.Apply, to)
	r.note(lifecycle.Delete, result.Deleted)
	return result, err
}

func (r *recorder) Delete(resources kube.ResourceList, policy metav1.DeletionPropagation) (*kube.Result, []error) {
	r.note(lifecycle.Delete, resources)
	return r.Interface.Delete(resources, policy)
}

func (r *recorder) GetWaiter(kube.WaitStrategy) (kube.Waiter, error) { return r, nil }

func (r *recorder) Wait(resources kube.ResourceList, _ time.Duration) error {
	r.note(lifecycle.Wait, resources)
	for _, info := range resources {
		if group, isCRD := strings.CutPrefix(info.Name, "widgets."); isCRD {
			require.Eventually(r.t, func() bool {
				_, lists, err := r.discovery.ServerGroupsAndResources()
				return err == nil && slices.ContainsFunc(lists, func(list *metav1.APIResourceList) bool {
					return list.GroupVersion == group+"/v1" && len(list.APIResources) > 0
				})
			}, time.Minute, 10*time.Millisecond)
		}
	}
	return nil
}

func (r *recorder) WaitWithJobs(resources kube.ResourceList, timeout time.Duration) error {
	return r.Wait(resources, timeout)
}

func (r *recorder) WatchUntilReady(resources kube.ResourceList, timeout time.Duration) error {
	return r.Wait(resources, timeout)
}

func (r *recorder) WaitForDelete(kube.ResourceList, time.Duration) error { return nil }
