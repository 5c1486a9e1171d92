// Package embedded runs etcd, kube-apiserver, kube-scheduler and the workload controllers
// inside the process. Nodes are only objects, and pods run nothing.
//
// Kubernetes keeps its log and its metrics in process-wide state. Create takes over klog's output, and a process
// should hold one such cluster at a time.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/podfit/podfit/internal/cluster"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/util/scratch"
)

var errNotRunning = errors.New("the embedded cluster is not running")

// Cluster is a control plane inside the process.
type Cluster struct {
	// Name is that of the kubeconfig's context, after "embedded-". Workers is how many there are at the start.
	Name    string
	Workers int

	api         *cluster.API
	dir         *scratch.Dir
	failure     *failure
	store       *store
	server      *apiServer
	controllers *controllers
}

// Create starts the control plane, unless it is running.
func (c *Cluster) Create(ctx context.Context) error {
	if c.dir != nil {
		return nil
	}
	if err := c.start(ctx); err != nil {
		return errors.Join(fmt.Errorf("starting the embedded cluster: %w", err), c.Destroy(ctx))
	}
	return nil
}

// API returns the clients of the running cluster.
func (c *Cluster) API() (*cluster.API, error) {
	if c.server == nil {
		return nil, errNotRunning
	}
	return c.api, nil
}

func (c *Cluster) start(ctx context.Context) (err error) {
	if err := captureLogs(); err != nil {
		return err
	}
	if err := checkDescriptors(); err != nil {
		return err
	}
	if c.dir, err = scratch.New("embedded", nil); err != nil {
		return err
	}
	dir, failure := c.dir.Path, newFailure()
	store := newStore(failure)
	c.failure, c.store = failure, store
	liveClusters.Store(dir, failure)
	started := make(chan struct{})
	defer close(started)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-started:
		case <-time.After(interruptGrace):
			failure.set(context.Cause(ctx))
		}
	})()
	if err := failure.do(func() error { return store.start(ctx, dir) }); err != nil {
		return err
	}
	c.server, err = unlessFailed(failure, func() (*apiServer, error) { return startAPIServer(dir, store, failure) })
	if err != nil {
		return fmt.Errorf("kube-apiserver: %w", err)
	}
	if err := writeKubeconfig(c.GetKubeconfig(), c.GetKubectlContext(), c.server.config); err != nil {
		return err
	}
	c.api, err = cluster.Connect(c.KubernetesRestConfig(), c.GetKubeconfig(),
		cluster.Traits{Caches: c, HoldPods: c.holdPods, ResetWith: c.resetWith, UntilFailure: failure.bound})
	if err != nil {
		return err
	}
	if c.Workers == 0 {
		return context.Cause(ctx) // with no node there is nothing to control until Reset
	}
	return c.Reset(ctx, pool.Pool{Name: "worker", Count: c.Workers}.Nodes())
}

// Reset empties the cluster, gives it these nodes, and starts a fresh scheduler and controllers.
func (c *Cluster) Reset(ctx context.Context, nodes []*corev1.Node) error {
	return c.resetWith(ctx, nodes, cluster.Settings{})
}

func (c *Cluster) resetWith(ctx context.Context, nodes []*corev1.Node, settings cluster.Settings) error {
	if c.server == nil {
		return errNotRunning
	}
	c.stopControllers()
	c.server.names.reset(false)
	c.server.slots.Clear()
	ctx, release := c.failure.bound(ctx)
	defer release()
	store := c.store
	if err := c.failure.do(func() error { return store.deleteAll(ctx) }); err != nil {
		return err
	}
	client, err := kubernetes.NewForConfig(c.server.config)
	if err != nil {
		return err
	}
	if err := restoreNamespaces(ctx, client); err != nil {
		return err
	}
	if err := c.server.slots.Fill(ctx, c.server.config, settings); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(8)
	for _, node := range nodes {
		group.Go(func() error {
			_, err := client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("creating the nodes: %w", err)
	}
	if err := chooseAffinityPath(nodes); err != nil {
		return err
	}
	if c.controllers, err = startControllers(ctx, c.server, settings.Profiles); err != nil {
		return err
	}
	return c.server.admission.awaitEmpty(ctx)
}

func (c *Cluster) holdPods() cluster.Stepper {
	c.server.names.reset(true)
	c.controllers.stepper.hold()
	return c.controllers.stepper
}

func (c *Cluster) stopControllers() {
	if c.controllers != nil {
		c.controllers.stop()
		c.controllers = nil
	}
}

// Destroy stops everything and removes the cluster's folder. It may be called at any time, and more than once.
func (c *Cluster) Destroy(context.Context) error {
	if c.dir == nil {
		return nil
	}
	c.stopControllers()
	dir, store, server := c.dir, c.store, c.server
	c.dir, c.store, c.server = nil, nil, nil
	stop := func() error {
		if server != nil {
			server.stop()
		}
		store.stop()
		return nil
	}
	if c.failure.err() == nil {
		_ = c.failure.do(stop) // a failure now costs nothing
	} else if server != nil {
		go stop() //nolint:errcheck // It frees the port, and may never return.
	}
	liveClusters.Delete(dir.Path)
	return dir.Remove()
}

// Informer returns the running informer from which the controllers read a built-in resource. Its objects must not be
// changed, and the next Reset stops it.
func (c *Cluster) Informer(resource schema.GroupVersionResource) (cache.SharedIndexInformer, error) {
	if c.controllers == nil {
		return nil, errNotRunning
	}
	return c.controllers.informer(resource)
}

// ResourceVersions returns the resource version of every object of these built-in resources, all read at one moment.
// An informer is current when its objects have exactly these.
func (c *Cluster) ResourceVersions(ctx context.Context, resources ...schema.GroupVersionResource) ([]string, error) {
	if c.server == nil {
		return nil, errNotRunning
	}
	store := c.store
	return unlessFailed(c.failure, func() ([]string, error) { return store.versions(ctx, resources) })
}

// KubernetesRestConfig returns a config for the running cluster, with no rate limit, or nil.
func (c *Cluster) KubernetesRestConfig() *rest.Config {
	if c.server == nil {
		return nil
	}
	return rest.CopyConfig(c.server.config)
}

// GetKubeconfig returns the path of the cluster's kubeconfig, which Destroy removes.
func (c *Cluster) GetKubeconfig() string {
	if c.dir == nil {
		return ""
	}
	return filepath.Join(c.dir.Path, "kubeconfig")
}

// GetKubectlContext returns the name of the kubeconfig's only context.
func (c *Cluster) GetKubectlContext() string { return "embedded-" + cmp.Or(c.Name, "podfit") }

// ExportLogs writes the last megabyte of the control plane's log to control-plane.log in the folder dest.
func (c *Cluster) ExportLogs(_ context.Context, dest string) error {
	if err := os.MkdirAll(dest, 0o750); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dest, "control-plane.log"), []byte(controlPlaneLog.String()), 0o600)
}
