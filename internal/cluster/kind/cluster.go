// Package kind runs kind through its Go library. It needs Docker, Podman or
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
	kindcluster "sigs.k8s.io/kind/pkg/cluster"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/cluster/nodes"
	"github.com/podfit/podfit/internal/util/scratch"
)

var errNotRunning = errors.New("the kind cluster is not running")

// Cluster is a kind cluster.
type Cluster struct {
	// Prefix is the start of its name. A random end keeps it apart from any other cluster.
	Prefix  string
	Workers int
	// Image is the node image, or "" for kind's own.
	Image string
	// ConfigFile, if set, is a kind config that decides the nodes.
	ConfigFile string
	// Keep makes Destroy leave the cluster running, for the next Create to reuse.
	Keep bool

	provider *kindcluster.Provider
	dir      *scratch.Dir
	name     string
	config   *rest.Config
	api      *cluster.API
	// seen is the nodes as the scheduler and the kubelets are known to have them.
	seen nodeSnapshot
}

// Name is the name under which kind lists the cluster, once it is created.
func (c *Cluster) Name() string { return c.name }

// New returns a cluster that is yet to be created. Its node image is $KIND_NODE_IMAGE, or else kind's own.
func New(workers int) *Cluster {
	return &Cluster{Prefix: "podfit", Workers: workers, Image: os.Getenv("KIND_NODE_IMAGE")}
}

// Create reuses a kept cluster that suits, or makes one, and returns once every node is Ready. If it fails, or ctx
// ends, it deletes what it made.
func (c *Cluster) Create(ctx context.Context) error {
	if c.dir != nil {
		return nil
	}
	if err := c.start(ctx, c.ConfigFile); err != nil {
		return errors.Join(err, c.delete())
	}
	return nil
}

// API returns the clients of the running cluster.
func (c *Cluster) API() (*cluster.API, error) {
	if c.api == nil {
		return nil, errNotRunning
	}
	return c.api, nil
}

// WaitForNodes returns once every node is Ready.
func (c *Cluster) WaitForNodes(ctx context.Context) error {
	if c.api == nil {
		return errNotRunning
	}
	return c.awaitNodes(ctx, c.api)
}

// Destroy deletes the cluster, unless it is to be kept. It may be called at any time, and more than once.
func (c *Cluster) Destroy(context.Context) error {
	if c.Keep && c.api != nil {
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
	if err := nodes.CheckSupported(wanted); err != nil {
		return err
	}
	if err := deleteApplied(ctx, c.api); err != nil {
		return fmt.Errorf("emptying the cluster: %w", err)
	}
	return c.assign(ctx, wanted)
}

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

// GetKubectlContext returns the name of the kubeconfig's only context.
func (c *Cluster) GetKubectlContext() string { return "kind-" + c.name }

// ExportLogs writes the nodes' logs to the folder dest.
func (c *Cluster) ExportLogs(_ context.Context, dest string) error {
	if c.api == nil {
		return errNotRunning
	}
	return c.provider.CollectLogs(c.name, dest)
}
