// Package harness runs podfit suites from `go test` as e2e-framework features, and labels and taints workers for
// other e2e tests. The clusters are in the packages embedded and kind.
package harness

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"testing"

	podfit "github.com/podfit/podfit/internal/cluster"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/support"
)

// Cluster is a provider on which suites can run: an *embedded.Cluster or a *kind.Cluster.
type Cluster interface {
	support.E2EClusterProvider
	// Reset empties the cluster and makes its workers these nodes.
	Reset(ctx context.Context, nodes []*corev1.Node) error
	// StandInImage is the image that replaces every container of a suite, or "" if no container runs.
	StandInImage() string
}

// running is a Cluster as the runner wants it.
type running struct{ Cluster }

// API takes a provider of the caller's own to have kubelets if it names a stand-in image.
func (r running) API() (*podfit.API, error) {
	if own, isOwn := r.Cluster.(podfit.Cluster); isOwn {
		return own.API()
	}
	traits := podfit.Traits{HasKubelets: r.StandInImage() != "", StandInImage: r.StandInImage()}
	return podfit.Connect(r.KubernetesRestConfig(), r.GetKubeconfig(), traits)
}

// CreateCluster is a setup step that creates the cluster and points the environment's client at it.
func CreateCluster(cluster Cluster) env.Func {
	return func(ctx context.Context, config *envconf.Config) (context.Context, error) {
		kubeconfig, err := cluster.Create(ctx)
		if err != nil {
			return ctx, err
		}
		client, err := klient.New(cluster.KubernetesRestConfig())
		if err != nil {
			return ctx, fmt.Errorf("connecting to the cluster: %w", err)
		}
		config.WithKubeconfigFile(kubeconfig).WithClient(client)
		return ctx, nil
	}
}

// DestroyCluster is a finish step. It is safe after a failed CreateCluster, and works when the context has ended.
func DestroyCluster(cluster Cluster) env.Func {
	return func(ctx context.Context, _ *envconf.Config) (context.Context, error) {
		return ctx, cluster.Destroy(context.WithoutCancel(ctx))
	}
}

// NewEnvironment returns an environment whose Run creates the cluster first and destroys it last. On SIGINT or SIGTERM
// the steps' context ends, so that the tests fail fast and the cluster is still destroyed.
func NewEnvironment(cluster Cluster) env.Environment {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	environment, _ := env.NewWithContext(ctx, envconf.New()) // it fails only on nil
	return environment.Setup(CreateCluster(cluster)).Finish(DestroyCluster(cluster),
		func(ctx context.Context, _ *envconf.Config) (context.Context, error) {
			stop()
			return ctx, nil
		})
}

// RunSuites is Options.RunSuites with the default options.
func RunSuites(t *testing.T, environment env.Environment, cluster Cluster, paths ...string) {
	t.Helper()
	Options{}.RunSuites(t, environment, cluster, paths...)
}

// RunSuites runs every case of these suite files and folders as a feature of the environment.
func (o Options) RunSuites(t *testing.T, environment env.Environment, cluster Cluster, paths ...string) {
	t.Helper()
	cases, err := o.Load(t.Context(), paths...)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		environment.Test(t, c.Feature(cluster))
	}
}
