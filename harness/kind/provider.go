// Package kind is an e2e-framework cluster provider that runs kind through its Go library. It needs Docker, Podman or
// nerdctl and no kind binary. It never reads or writes the user's kubeconfig, and never touches a cluster that it did
// not make.
package kind

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/support"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/cluster/kind"
)

// DefaultWorkers is how many workers a new cluster has.
const DefaultWorkers = 4

// Cluster is a kind cluster.
type Cluster struct{ inner kind.Cluster }

var _ support.E2EClusterProvider = (*Cluster)(nil)

// NewProvider returns a cluster that is yet to be created. Its node image is $KIND_NODE_IMAGE, or else kind's own.
func NewProvider() *Cluster { return &Cluster{*kind.New(DefaultWorkers)} }

// WithWorkers sets how many workers the cluster has.
func (c *Cluster) WithWorkers(count int) *Cluster {
	c.inner.Workers = count
	return c
}

// WithImage sets the node image. An empty one changes nothing.
func (c *Cluster) WithImage(image string) *Cluster {
	c.inner.Image = cmp.Or(image, c.inner.Image)
	return c
}

// WithKeep makes Destroy leave the cluster running, for the next Create to reuse.
func (c *Cluster) WithKeep(keep bool) *Cluster {
	c.inner.Keep = keep
	return c
}

// WithName sets the start of the cluster's name. A random end keeps it apart from any other cluster.
func (c *Cluster) WithName(name string) support.E2EClusterProvider {
	c.inner.Prefix = name
	return c
}

// WithVersion does nothing: the version of kind is the one that is linked in. WithImage chooses that of Kubernetes.
func (c *Cluster) WithVersion(string) support.E2EClusterProvider { return c }

// Name is the name under which kind lists the cluster, once it is created.
func (c *Cluster) Name() string { return c.inner.Name() }

// Create reuses a kept cluster that suits, or makes one. It returns the path of a private kubeconfig once every node
// is Ready. If it fails, or ctx ends, it deletes what it made.
func (c *Cluster) Create(ctx context.Context, args ...string) (string, error) {
	if len(args) > 0 {
		return "", fmt.Errorf("this provider runs no kind binary and takes no arguments, got %q", args)
	}
	return c.CreateWithConfig(ctx, "")
}

// CreateWithConfig is Create with a kind config file, which then decides the nodes.
func (c *Cluster) CreateWithConfig(ctx context.Context, configFile string) (string, error) {
	c.inner.ConfigFile = configFile
	err := c.inner.Create(ctx)
	return c.GetKubeconfig(), err
}

// Reset deletes what a suite applied, and labels and taints the workers to play these nodes. It returns once the
// scheduler and the kubelets have seen that.
func (c *Cluster) Reset(ctx context.Context, nodes []*corev1.Node) error {
	return c.inner.Reset(ctx, nodes)
}

// Destroy deletes the cluster, unless it is to be kept. It may be called at any time, and more than once.
func (c *Cluster) Destroy(ctx context.Context) error { return c.inner.Destroy(ctx) }

// StandInImage is the pause image that the nodes hold already.
func (c *Cluster) StandInImage() string {
	if api, err := c.API(); err == nil {
		return api.StandInImage
	}
	return ""
}

// WaitForControlPlane waits until every node is Ready. Create has waited for that already.
func (c *Cluster) WaitForControlPlane(ctx context.Context, _ klient.Client) error {
	return c.inner.WaitForNodes(ctx)
}

// ExportLogs writes the nodes' logs to the folder dest.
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
