package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/harness/embedded"
	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/model/yamldoc"
)

const (
	patience = 3 * time.Minute
	interval = 100 * time.Millisecond
)

// site is a real API server with two pools of nodes, one of them tainted.
type site struct {
	client.Client
	kubeconfig string

	mutex    sync.Mutex
	warnings []string
}

func newSite(t *testing.T) *site {
	t.Helper()
	cluster := embedded.NewProvider().WithWorkers(0)
	kubeconfig, err := cluster.Create(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Destroy(context.WithoutCancel(t.Context()))) })
	general := pool.Pool{Name: "general", Count: 2}
	db := pool.Pool{
		Name: "db", Count: 1, Labels: map[string]string{"pool": "db"},
		Taints: []corev1.Taint{{Key: "dedicated", Value: "db", Effect: corev1.TaintEffectNoSchedule}},
	}
	require.NoError(t, cluster.Reset(t.Context(), append(general.Nodes(), db.Nodes()...)))

	s := &site{kubeconfig: kubeconfig}
	config := cluster.KubernetesRestConfig()
	config.WarningHandlerWithContext = s
	s.Client, err = client.New(config, client.Options{})
	require.NoError(t, err)
	return s
}

func (s *site) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if strings.HasPrefix(text, "[") { // Gatekeeper's begin with the constraint; the API server has its own
		s.warnings = append(s.warnings, text)
	}
}

// submit applies an object as a user would, and returns the warnings that came back.
func (s *site) submit(t *testing.T, manifest string, opts ...client.ApplyOption) (string, error) {
	t.Helper()
	err := s.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(parse(t, manifest)),
		append(opts, client.FieldOwner("a-user"), client.ForceOwnership)...)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	warnings := strings.Join(s.warnings, "\n")
	s.warnings = nil
	return warnings, err
}

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(manifest), object))
	return object
}

const containers = "containers: [{name: main, image: example.invalid/app}]"

func deployment(namespace, name, podFields string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {namespace: %s, name: %s}
spec:
  replicas: 2
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec: {%s %s}
`, namespace, name, podFields, containers)
}

// installCRDs takes them, and the namespace, from the manifest that Gatekeeper releases.
func (s *site) installCRDs(t *testing.T) {
	t.Helper()
	text, err := os.ReadFile(tool(t, "gatekeeper.yaml"))
	require.NoError(t, err)
	for _, doc := range yamldoc.Split("gatekeeper.yaml", text) {
		object := parse(t, string(doc.YAML))
		if kind := object.GetKind(); kind == "Namespace" {
			require.NoError(t, s.Create(t.Context(), object))
		} else if kind == "CustomResourceDefinition" {
			s.createCRD(t, object)
		}
	}
}

func (s *site) createCRD(t *testing.T, crd *unstructured.Unstructured) {
	t.Helper()
	require.NoError(t, s.Create(t.Context(), crd))
	require.Eventually(t, func() bool {
		err := s.Get(t.Context(), client.ObjectKeyFromObject(crd), crd)
		return err == nil && strings.Contains(fmt.Sprint(crd.Object["status"]), "status:True type:Established")
	}, patience, interval, crd.GetName())
}

// manager is Gatekeeper as a process that listens on loopback alone.
type manager struct {
	dir                     string
	webhookPort, healthPort string
	certificate             []byte
	metricsSink             *httptest.Server
}

func newManager(t *testing.T) *manager {
	t.Helper()
	// The default exporter, Prometheus, would listen on every interface. The other only sends, to a sink, which listens
	// first so that it cannot draw a port that was picked for the manager.
	m := &manager{dir: t.TempDir(), metricsSink: httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))}
	t.Cleanup(m.metricsSink.Close)
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	m.certificate = certificate
	require.NoError(t, os.WriteFile(filepath.Join(m.dir, "tls.crt"), certificate, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(m.dir, "tls.key"), key, 0o600))
	for _, port := range []*string{&m.webhookPort, &m.healthPort} {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer func() { require.NoError(t, listener.Close()) }()
		*port = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	}
	return m
}

// start returns once the manager is ready. It is stopped by the returned function, or when the test ends.
func (m *manager) start(t *testing.T, kubeconfig string) (stop func()) {
	t.Helper()
	log, err := os.CreateTemp(m.dir, "log")
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), tool(t, "gatekeeper"),
		"--kubeconfig="+kubeconfig, "--debug-use-fake-pod", "--operation=webhook", "--operation=status", "--operation=generate",
		"--disable-cert-rotation", "--cert-dir="+m.dir, "--host=127.0.0.1", "--port="+m.webhookPort,
		"--health-addr=127.0.0.1:"+m.healthPort, "--enable-external-data=false", "--disable-opa-builtin=crypto.md5",
		"--metrics-backend=opentelemetry", "--otlp-endpoint="+m.metricsSink.Listener.Addr().String())
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"POD_NAME=manager"}, log, log
	require.NoError(t, cmd.Start())
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Kill() // it may have ended already
		_ = cmd.Wait()         // and says that it was killed
		assert.NoError(t, log.Close())
	})
	t.Cleanup(func() {
		stop()
		if text, err := os.ReadFile(log.Name()); err == nil && t.Failed() {
			t.Logf("the end of the manager's log:\n%s", text[max(0, len(text)-4000):])
		}
	})
	require.Eventually(t, func() bool {
		response, err := http.Get("http://127.0.0.1:" + m.healthPort + "/readyz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}, patience, interval, "the manager is not ready")
	return stop
}

// register adds the webhook of Gatekeeper's own manifest, by URL. It fails closed here, so that an admitted object
// is one that the rules let pass.
func (m *manager) register(t *testing.T, s *site) {
	t.Helper()
	text, err := os.ReadFile(tool(t, "gatekeeper.yaml"))
	require.NoError(t, err)
	for _, doc := range yamldoc.Split("gatekeeper.yaml", text) {
		if parse(t, string(doc.YAML)).GetKind() != "ValidatingWebhookConfiguration" {
			continue
		}
		var config admissionv1.ValidatingWebhookConfiguration
		require.NoError(t, yaml.Unmarshal(doc.YAML, &config))
		config.Webhooks = config.Webhooks[:1]
		hook := &config.Webhooks[0]
		url := "https://127.0.0.1:" + m.webhookPort + *hook.ClientConfig.Service.Path
		hook.ClientConfig = admissionv1.WebhookClientConfig{URL: &url, CABundle: m.certificate}
		hook.FailurePolicy, hook.TimeoutSeconds = new(admissionv1.Fail), new(int32(30))
		require.NoError(t, s.Create(t.Context(), &config))
	}
}
