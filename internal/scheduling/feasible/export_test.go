package feasible

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
)

// Passing lists the nodes on which the pod passes every filter, in a cluster that replaces the one before.
func (f *Filters) Passing(ctx context.Context, cluster Cluster, pod *corev1.Pod) ([]string, error) {
	*f.board = *newBoard(cluster.Nodes)
	errs := []error{f.around.volumes.Replace(nil, ""), f.seat(cluster.Pods)}
	for _, object := range cluster.Surroundings {
		errs = append(errs, f.around.put(object))
	}
	c, err := begin(ctx, f.plugins, pod, f.board.nodes)
	var passing []string
	for _, node := range f.board.nodes {
		if err == nil && c.passes(ctx, node) {
			passing = append(passing, node.Node().Name)
		}
	}
	return passing, errors.Join(append(errs, err)...)
}
