// Package embedded is an e2e-framework cluster provider that runs etcd, kube-apiserver, kube-scheduler and the workload
// controllers inside the process. Nodes are only objects, and pods run nothing.
//
// Kubernetes keeps its log and its metrics in process-wide state. Create takes over klog's output, and a process
// should hold one such cluster at a time.
package embedded

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/support"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/cluster/embedded"
)

// DefaultWorkers is how many workers a new cluster has.
const DefaultWorkers = 4

// Cluster is a control plane inside the process.
type Cluster struct {
	inner   embedded.Cluster
	refusal error // an option that this provider cannot honour
}

var _ support.E2EClusterProvider = (*Cluster)(nil)

// NewProvider returns a cluster that is yet to be created.
func NewProvider() *Cluster { return new(Cluster).WithWorkers(DefaultWorkers) }

// WithWorkers sets how many workers, named worker-1 and so on, the cluster starts with.
func (c *Cluster) WithWorkers(count int) *Cluster {
	c.inner.Workers = count
	return c
}

// WithName names the kubeconfig's context.
func (c *Cluster) WithName(name string) support.E2EClusterProvider {
	c.inner.Name = name
	return c
}

// WithVersion makes Create fail: the version of Kubernetes is the one that is linked in.
func (c *Cluster) WithVersion(version string) support.E2EClusterProvider {
	c.refusal = fmt.Errorf("the embedded cluster cannot run version %s: it is the Kubernetes that go.mod names",
		version)
	return c
}

// Create starts the control plane and returns the path of a private kubeconfig.
func (c *Cluster) Create(ctx context.Context, args ...string) (string, error) {
	switch {
	case c.refusal != nil:
		return "", c.refusal
	case len(args) > 0:
		return "", fmt.Errorf("the embedded cluster takes no arguments, got %q", args)
	}
	err := c.inner.Create(ctx)
	return c.GetKubeconfig(), err
}

// CreateWithConfig is Create if configFile is empty. There is no config file for this cluster.
func (c *Cluster) CreateWithConfig(ctx context.Context, configFile string) (string, error) {
	if configFile != "" {
		return "", fmt.Errorf("the embedded cluster takes no config file, got %s", configFile)
	}
	return c.Create(ctx)
}

// Reset empties the cluster, gives it these nodes, and starts a fresh scheduler and controllers.
func (c *Cluster) Reset(ctx context.Context, nodes []*corev1.Node) error {
	return c.inner.Reset(ctx, nodes)
}

// Destroy stops everything and removes the cluster's folder. It may be called at any time, and more than once.
func (c *Cluster) Destroy(ctx context.Context) error { return c.inner.Destroy(ctx) }

// Informer returns the running informer from which the controllers read a built-in resource. Its objects must not be
// changed, and the next Reset stops it.
func (c *Cluster) Informer(resource schema.GroupVersionResource) (cache.SharedIndexInformer, error) {
	return c.inner.Informer(resource)
}

// ResourceVersions returns the resource version of every object of these built-in resources, all read at one moment.
// An informer is current when its objects have exactly these.
func (c *Cluster) ResourceVersions(ctx context.Context, resources ...schema.GroupVersionResource) ([]string, error) {
	return c.inner.ResourceVersions(ctx, resources...)
}

// StandInImage is empty: no container runs here, so pods keep their own images.
func (c *Cluster) StandInImage() string { return "" }

// WaitForControlPlane asks the API server whether it is ready. Create has waited for that already.
func (c *Cluster) WaitForControlPlane(ctx context.Context, client klient.Client) error {
	clientset, err := kubernetes.NewForConfig(client.RESTConfig())
	if err != nil {
		return err
	}
	return clientset.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
}

// ExportLogs writes the last megabyte of the control plane's log to control-plane.log in the folder dest.
func (c *Cluster) ExportLogs(ctx context.Context, dest string) error {
	return c.inner.ExportLogs(ctx, dest)
}

// GetKubeconfig returns the path of the cluster's kubeconfig, which Destroy removes.
func (c *Cluster) GetKubeconfig() string { return c.inner.GetKubeconfig() }

// GenerateKubeconfig returns the same path as GetKubeconfig.
func (c *Cluster) GenerateKubeconfig(...string) (string, error) {
	_, err := c.API()
	return c.GetKubeconfig(), err
}

// GetKubectlContext returns the name of the kubeconfig's only context.
func (c *Cluster) GetKubectlContext() string { return c.inner.GetKubectlContext() }

// KubernetesRestConfig returns a config for the running cluster, or nil.
func (c *Cluster) KubernetesRestConfig() *rest.Config { return c.inner.KubernetesRestConfig() }

// API is for package harness, which runs suites through it.
func (c *Cluster) API() (*cluster.API, error) { return c.inner.API() }

// WithPath does nothing: no program is run.
func (c *Cluster) WithPath(string) support.E2EClusterProvider { return c }

// WithOpts applies e2e-framework options.
func (c *Cluster) WithOpts(opts ...support.ClusterOpts) support.E2EClusterProvider {
	for _, apply := range opts {
		apply(c)
	}
	return c
}

// SetDefaults does nothing: NewProvider sets them.
func (c *Cluster) SetDefaults() support.E2EClusterProvider { return c }
