package embedded

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/podfit/podfit/internal/model/pool"
)

func TestCluster(t *testing.T) {
	temp := filepath.Join(t.TempDir(), strings.Repeat("long", 50)) // far past the longest path of a socket
	require.NoError(t, os.Mkdir(temp, 0o700))
	t.Setenv("TMPDIR", temp)
	ctx := t.Context()
	controlPlane := &Cluster{Workers: 2}
	require.NoError(t, controlPlane.Create(ctx))
	kubeconfig := controlPlane.GetKubeconfig()
	t.Cleanup(func() { assert.NoError(t, controlPlane.Destroy(context.Background())) })
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	client := kubernetes.NewForConfigOrDie(config)

	t.Run("its kubeconfig is private and reaches the workers on loopback", func(t *testing.T) {
		nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		require.NoError(t, err)
		assert.Len(t, nodes.Items, 2)
		assert.Regexp(t, `^https://127\.0\.0\.1:\d+$`, config.Host)
		info, err := os.Stat(kubeconfig)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	})

	t.Run("it serves OpenAPI, as kubectl apply needs", func(t *testing.T) {
		paths, err := client.Discovery().OpenAPIV3().Paths()
		require.NoError(t, err)
		require.Contains(t, paths, "apis/apps/v1")
		document, err := paths["apis/apps/v1"].Schema("application/json")
		require.NoError(t, err)
		assert.Contains(t, string(document), "io.k8s.api.apps.v1.Deployment")
	})

	t.Run("the API server's etcd client logs nothing to the terminal", func(t *testing.T) {
		require.NotNil(t, etcdClientLogger, "the linked variable is gone")
		etcdClientLogger.Error("a line for the log")
		assert.Contains(t, controlPlaneLog.String(), "a line for the log")
	})

	t.Run("it refuses every other client", func(t *testing.T) {
		for _, token := range []string{"", "guess"} {
			stranger := rest.AnonymousClientConfig(config)
			stranger.BearerToken = token
			for _, path := range []string{"/api/v1/nodes", "/version", "/readyz"} {
				err := kubernetes.NewForConfigOrDie(stranger).Discovery().RESTClient().Get().AbsPath(path).Do(ctx).Error()
				assert.True(t, apierrors.IsUnauthorized(err), "%s with token %q: %v", path, token, err)
			}
		}
	})

	t.Run("a reset removes even what has a finalizer, and keeps what a new cluster has", func(t *testing.T) {
		held := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "held", Finalizers: []string{"example.com/hold"}}}
		_, err := client.CoreV1().Namespaces().Create(ctx, held, metav1.CreateOptions{})
		require.NoError(t, err)
		require.NoError(t, controlPlane.Reset(ctx, pool.Pool{Name: "new", Count: 1}.Nodes()))

		namespaces, err := client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
		require.NoError(t, err)
		assert.Len(t, namespaces.Items, len(systemNamespaces))
		nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		require.NoError(t, err)
		require.Len(t, nodes.Items, 1)
		assert.Equal(t, "new-1", nodes.Items[0].Name)
		_, err = client.SchedulingV1().PriorityClasses().Get(ctx, "system-node-critical", metav1.GetOptions{})
		assert.NoError(t, err)
	})

	inProcess := kubernetes.NewForConfigOrDie(controlPlane.KubernetesRestConfig()).CoreV1().Nodes()

	t.Run("its resource versions are those that a list and an informer show", func(t *testing.T) {
		nodes, err := inProcess.List(ctx, metav1.ListOptions{})
		require.NoError(t, err)
		resource := corev1.SchemeGroupVersion.WithResource("nodes")
		versions, err := controlPlane.ResourceVersions(ctx, resource, corev1.SchemeGroupVersion.WithResource("pods"))
		require.NoError(t, err)
		assert.Equal(t, []string{nodes.Items[0].ResourceVersion}, versions)
		informer, err := controlPlane.Informer(resource)
		require.NoError(t, err)
		assert.Equal(t, []string{"new-1"}, informer.GetStore().ListKeys())
	})

	t.Run("a watch from inside the process streams, and is refused as any other", func(t *testing.T) {
		nodes, err := inProcess.Watch(ctx, metav1.ListOptions{})
		require.NoError(t, err)
		defer nodes.Stop()
		assert.Equal(t, watch.Added, (<-nodes.ResultChan()).Type)
		require.NoError(t, inProcess.Delete(ctx, "new-1", metav1.DeleteOptions{}))
		assert.Equal(t, watch.Deleted, (<-nodes.ResultChan()).Type)

		stranger := controlPlane.KubernetesRestConfig()
		stranger.BearerToken = "guess"
		_, err = kubernetes.NewForConfigOrDie(stranger).CoreV1().Nodes().Watch(ctx, metav1.ListOptions{})
		assert.True(t, apierrors.IsUnauthorized(err), "%v", err)
	})

	t.Run("it leaves no file, no listener and no open watch", func(t *testing.T) {
		nodes, err := inProcess.Watch(ctx, metav1.ListOptions{})
		require.NoError(t, err)
		require.NoError(t, controlPlane.Destroy(ctx))
		for event := range nodes.ResultChan() {
			assert.Equal(t, watch.Error, event.Type)
		}
		left, err := os.ReadDir(temp)
		require.NoError(t, err)
		assert.Empty(t, left)
		_, err = client.Discovery().ServerVersion()
		assert.Error(t, err)
	})
}

func TestCreateSaysWhatItCannotDo(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	err := new(Cluster).Create(t.Context())
	assert.ErrorContains(t, err, "TMPDIR")
}

func TestAServiceGetsItsAddressAndPortRightAfterTheStart(t *testing.T) {
	controlPlane := &Cluster{}
	require.NoError(t, controlPlane.Create(t.Context()))
	t.Cleanup(func() { assert.NoError(t, controlPlane.Destroy(context.Background())) })
	service, err := controlPlane.server.client.CoreV1().Services(metav1.NamespaceDefault).Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "a"},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Ports: []corev1.ServicePort{{Port: 80}}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	assert.Regexp(t, `^10\.96\.`, service.Spec.ClusterIP)
	assert.NotZero(t, service.Spec.Ports[0].NodePort)
	assert.NoError(t, controlPlane.server.checkHooks(t.Context()), "the Service came before the repair's first pass")
}
