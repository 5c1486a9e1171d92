//go:build unix

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/util/tail"
)

// installGatekeeper takes the namespace and the CRDs from gatekeeper.yaml, which lies beside the program.
func (p *controlPlane) installGatekeeper(ctx context.Context) error {
	program, err := exec.LookPath("gatekeeper")
	if err != nil {
		return err
	}
	text, err := os.ReadFile(program + ".yaml")
	if err != nil {
		return err
	}
	paths := map[string]string{
		"Namespace":                "/api/v1/namespaces",
		"CustomResourceDefinition": "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
	}
	for _, doc := range yamldoc.Split("gatekeeper.yaml", text) {
		var object metav1.TypeMeta
		err := yaml.Unmarshal(doc.YAML, &object)
		if path := paths[object.Kind]; path != "" {
			err = p.client.Discovery().RESTClient().Post().AbsPath(path).
				SetHeader("Content-Type", "application/yaml").Body(doc.YAML).Do(ctx).Error()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// manager is Gatekeeper as a process that listens on loopback alone.
type manager struct {
	client  *http.Client
	webhook string
	// megabytes is its peak memory, once it has ended.
	megabytes float64
}

// withManager starts a manager, calls use once it is ready, and stops it.
func (p *controlPlane) withManager(ctx context.Context, use func(*manager) error) error {
	// The default exporter of metrics would listen on every interface. The other only sends.
	sink := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer sink.Close()
	ports, err := freePorts(ctx, 2)
	if err != nil {
		return err
	}
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err := errors.Join(err, os.WriteFile(filepath.Join(p.dir, "tls.crt"), certificate, 0o600),
		os.WriteFile(filepath.Join(p.dir, "tls.key"), key, 0o600)); err != nil {
		return err
	}
	m := &manager{webhook: fmt.Sprintf("https://127.0.0.1:%d/v1/admit", ports[0])}
	trusting := &rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: certificate}}
	if m.client, err = rest.HTTPClientFor(trusting); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	health, log := fmt.Sprint("127.0.0.1:", ports[1]), tail.New(2<<10)
	cmd := exec.CommandContext(ctx, "gatekeeper", "--kubeconfig=kubeconfig", "--debug-use-fake-pod",
		"--operation=webhook", "--operation=status", "--operation=generate", "--disable-cert-rotation", "--cert-dir=.",
		"--host=127.0.0.1", fmt.Sprint("--port=", ports[0]), "--health-addr="+health, "--enable-external-data=false",
		"--metrics-backend=opentelemetry", "--otlp-endpoint="+sink.Listener.Addr().String())
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.dir, []string{"POD_NAME=manager"}, log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer stop()
		_ = cmd.Wait() // it reports the kill
		m.megabytes = peakMegabytes(cmd)
	}()
	err = wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		answer, _ := m.call(ctx, "http://"+health+"/readyz", nil) // it fails until the manager listens
		return answer == "ok", nil
	})
	if err == nil {
		err = use(m)
	}
	stop()
	if <-ended; err != nil {
		return fmt.Errorf("%w\nthe end of the manager's log:\n%s", err, log)
	}
	return nil
}

func (m *manager) review(ctx context.Context, request []byte) (string, error) {
	return m.call(ctx, m.webhook, request)
}

func (m *manager) call(ctx context.Context, url string, body []byte) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := m.client.Do(request)
	if err != nil {
		return "", err
	}
	answer, err := io.ReadAll(response.Body)
	return string(answer), errors.Join(err, response.Body.Close())
}

func freePorts(ctx context.Context, count int) ([]int, error) {
	ports := make([]int, count)
	for i := range ports {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		address, _ := listener.Addr().(*net.TCPAddr)
		if ports[i] = address.Port; listener.Close() != nil {
			return nil, errors.New("cannot free a port")
		}
	}
	return ports, nil
}
