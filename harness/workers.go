package harness

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"

	"github.com/podfit/podfit/internal/cluster/nodes"
	"github.com/podfit/podfit/internal/model/pool"
)

// Pool is a group of like workers.
type Pool struct {
	Count int
	// Zones are dealt out in turn, as topology.kubernetes.io/zone.
	Zones  []string
	Labels map[string]string
	// Taints are written key=value:Effect.
	Taints []string
}

// LabelAndTaintWorkers is a step that deals the cluster's workers, in the order of their names, to the pools. It goes
// through the API, so it works on any provider's cluster, and it first undoes what an earlier call did.
func LabelAndTaintWorkers(pools ...Pool) env.Func {
	return onCluster(func(ctx context.Context, client kubernetes.Interface) error {
		patches, err := patchesOf(pools)
		if err != nil {
			return err
		}
		if err := nodes.Restore(ctx, client); err != nil {
			return err
		}
		workers, _, err := nodes.List(ctx, client)
		if err != nil {
			return err
		}
		if len(patches) > len(workers) {
			return fmt.Errorf("the pools need %d workers, and the cluster has %d", len(patches), len(workers))
		}
		for i, patch := range patches {
			if err := nodes.Apply(ctx, client, workers[i], patch); err != nil {
				return err
			}
		}
		return nil
	})
}

// RestoreWorkers is a step that undoes LabelAndTaintWorkers.
func RestoreWorkers() env.Func { return onCluster(nodes.Restore) }

func patchesOf(pools []Pool) ([]nodes.Patch, error) {
	var patches []nodes.Patch
	for _, p := range pools {
		planned := pool.Pool{Name: "worker", Count: p.Count, Zones: p.Zones, Labels: p.Labels}
		for _, text := range p.Taints {
			taint, err := pool.ParseTaint(text)
			if err != nil {
				return nil, err
			}
			planned.Taints = append(planned.Taints, taint)
		}
		if p.Count < 1 {
			return nil, fmt.Errorf("a pool needs a Count of at least 1, got %d", p.Count)
		}
		for _, node := range planned.Nodes() {
			patches = append(patches, nodes.PatchOf(node, func(key string) bool {
				_, stated := p.Labels[key]
				return stated || key == corev1.LabelTopologyZone
			}))
		}
	}
	return patches, nil
}

func onCluster(step func(context.Context, kubernetes.Interface) error) env.Func {
	return func(ctx context.Context, config *envconf.Config) (context.Context, error) {
		// Asked for a client now, e2e-framework would fall back on the user's current cluster.
		if config.GetClient() == nil && config.KubeconfigFile() == "" {
			return ctx, errors.New("the environment has no cluster: create one first, or name a kubeconfig")
		}
		generic, err := config.NewClient()
		if err != nil {
			return ctx, err
		}
		client, err := kubernetes.NewForConfig(generic.RESTConfig())
		if err != nil {
			return ctx, err
		}
		return ctx, step(ctx, client)
	}
}
