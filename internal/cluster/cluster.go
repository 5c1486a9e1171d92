// Package cluster says what podfit needs of a Kubernetes cluster. The providers are in its subpackages.
package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
)

// AppliedLabel marks what podfit created, so that a cluster that outlives a case can be emptied.
const AppliedLabel = "podfit/applied"

// Cluster is a running cluster.
type Cluster interface {
	// Reset empties the cluster and makes its workers these nodes. It may return an UnsupportedError.
	Reset(ctx context.Context, nodes []*corev1.Node) error
	// API returns the cluster's own clients.
	API() (*API, error)
}

// Provider is a cluster that can be created and destroyed.
type Provider interface {
	Cluster
	Create(ctx context.Context) error
	// Destroy may be called at any time, and more than once.
	Destroy(ctx context.Context) error
}

// Traits are the ways in which clusters differ.
type Traits struct {
	// HasKubelets is set if real kubelets run the pods, and the controllers are those of kube-controller-manager.
	HasKubelets bool
	// StandInImage replaces every container where kubelets run them.
	StandInImage string
	// Caches is nil unless the controllers run in this process.
	Caches Caches
	// UntilFailure returns a context that also ends if the control plane fails, with that error as its cause.
	UntilFailure func(context.Context) (context.Context, context.CancelFunc)
}
