// Package kind is an e2e-framework cluster provider that runs kind through its Go library. It needs Docker, Podman or
// nerdctl and no kind binary. It never reads or writes the user's kubeconfig, and never touches a cluster that it did
// not make.
package kind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/support"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/cluster/nodes"
	"github.com/podfit/podfit/internal/util/scratch"
)

// DefaultWorkers is how many workers a new cluster has.
const DefaultWorkers = 4

var errNotRunning = errors.New("the kind cluster is not running")

// Cluster is a kind cluster.
type Cluster struct {
	prefix  string
	workers int
	image   string
	keep    bool

	provider   *kindcluster.Provider
	dir        *scratch.Dir
	name       string
	config     *rest.Config
	api        *cluster.API
	pauseImage string
	// seen is the nodes as the scheduler and the kubelets are known to have them.
	seen roster
}

var _ support.E2EClusterProvider = (*Cluster)(nil)

// NewProvider returns a cluster that is yet to be created. Its node image is $KIND_NODE_IMAGE, or else kind's own.
func NewProvider() *Cluster {
	return &Cluster{prefix: "podfit", workers: DefaultWorkers, image: os.Getenv("KIND_NODE_IMAGE")}
}

// WithWorkers sets how many workers the cluster has.
func (c *Cluster) WithWorkers(count int) *Cluster {
	c.workers = count
	return c
}

// WithImage sets the node image. An empty one changes nothing.
func (c *Cluster) WithImage(image string) *Cluster {
	if image != "" {
		c.image = image
	}
	return c
}

// WithKeep makes Destroy leave the cluster running, for the next Create to reuse.
func (c *Cluster) WithKeep(keep bool) *Cluster {
	c.keep = keep
	return c
}

// Name is the name under which kind lists the cluster, once it is created.
func (c *Cluster) Name() string { return c.name }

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
	if c.dir != nil {
		return c.GetKubeconfig(), nil
	}
	if err := c.start(ctx, configFile); err != nil {
		return "", errors.Join(err, c.delete())
	}
	return c.GetKubeconfig(), nil
}

// Destroy deletes the cluster, unless it is to be kept. It may be called at any time, and more than once.
func (c *Cluster) Destroy(context.Context) error {
	if c.keep && c.api != nil {
		return c.release()
	}
	return c.delete()
}

// Reset deletes what a suite applied, and labels and taints the workers to play these nodes. It returns once the
// scheduler and the kubelets have seen that.
func (c *Cluster) Reset(ctx context.Context, wanted []*corev1.Node) error {
	if c.api == nil {
		return errNotRunning
	}
	if err := nodes.Honourable(wanted); err != nil {
		return err
	}
	if err := empty(ctx, c.api); err != nil {
		return fmt.Errorf("emptying the cluster: %w", err)
	}
	return c.assign(ctx, wanted)
}

// StandInImage is the pause image that the nodes hold already.
func (c *Cluster) StandInImage() string { return c.pauseImage }

// KubernetesRestConfig returns a config for the running cluster, or nil.
func (c *Cluster) KubernetesRestConfig() *rest.Config {
	if c.config == nil {
		return nil
	}
	return rest.CopyConfig(c.config)
}

// GetKubeconfig returns the path of the cluster's kubeconfig, which Destroy removes.
func (c *Cluster) GetKubeconfig() string {
	if c.dir == nil {
		return ""
	}
	return kubeconfigIn(c.dir.Path)
}

func kubeconfigIn(dir string) string { return filepath.Join(dir, "kubeconfig") }

// GenerateKubeconfig returns the same path as GetKubeconfig.
func (c *Cluster) GenerateKubeconfig(...string) (string, error) {
	if c.api == nil {
		return "", errNotRunning
	}
	return c.GetKubeconfig(), nil
}

// GetKubectlContext returns the name of the kubeconfig's only context.
func (c *Cluster) GetKubectlContext() string { return "kind-" + c.name }

// WaitForControlPlane waits until every node is Ready. Create has waited for that already.
func (c *Cluster) WaitForControlPlane(ctx context.Context, _ klient.Client) error {
	if c.api == nil {
		return errNotRunning
	}
	return c.awaitNodes(ctx, c.api)
}

// ExportLogs writes the nodes' logs to the folder dest.
func (c *Cluster) ExportLogs(_ context.Context, dest string) error {
	if c.api == nil {
		return errNotRunning
	}
	return c.provider.CollectLogs(c.name, dest)
}

// WithName sets the start of the cluster's name. A random end keeps it apart from any other cluster.
func (c *Cluster) WithName(name string) support.E2EClusterProvider {
	c.prefix = name
	return c
}

// WithVersion does nothing: the version of kind is the one that is linked in. WithImage chooses that of Kubernetes.
func (c *Cluster) WithVersion(string) support.E2EClusterProvider { return c }

// WithPath does nothing: no kind binary is run.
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
