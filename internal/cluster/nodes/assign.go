package nodes

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/model/pool"
)

const (
	// PooledLabel marks the real nodes that play a pool's. Stand-in pods select it, and so stay off the rest.
	PooledLabel = "podfit/pooled"
	aliasLabel  = "podfit/node"
)

// Alias is the name that a node has in its pool.
func Alias(node *corev1.Node) string {
	if alias := node.Labels[aliasLabel]; alias != "" {
		return alias
	}
	return node.Name
}

// Assign makes a real cluster's workers play the wanted nodes. Its other nodes lose their hostname label, or a spread
// constraint would count each as an empty domain.
func Assign(ctx context.Context, client kubernetes.Interface, wanted []*corev1.Node) error {
	workers, controlPlane, err := List(ctx, client)
	if err != nil {
		return err
	}
	if len(wanted) > len(workers) {
		return cluster.Unsupported("the pools need %d nodes, and the cluster has %d workers", len(wanted), len(workers))
	}
	for i, name := range append(workers, controlPlane...) {
		patch := Patch{Labels: map[string]*string{corev1.LabelHostname: nil}}
		if i < len(wanted) {
			if err := checkPlatform(ctx, client, name, wanted[i]); err != nil {
				return err
			}
			// The kubelet and the node lifecycle controller would set these back.
			patch = PatchOf(wanted[i], func(key string) bool { return !pool.IsPlatformLabel(key) })
			patch.Labels[aliasLabel], patch.Labels[PooledLabel] = &wanted[i].Name, new("true")
		}
		if err := Apply(ctx, client, name, patch); err != nil {
			return err
		}
	}
	return nil
}

// PatchOf is a node's taints, and those of its labels that keep accepts.
func PatchOf(node *corev1.Node, keep func(key string) bool) Patch {
	patch := Patch{Labels: map[string]*string{}, Taints: node.Spec.Taints}
	for key, value := range node.Labels {
		if keep(key) {
			patch.Labels[key] = &value
		}
	}
	return patch
}

// CheckSupported says why no real worker can play one of these nodes, if so.
func CheckSupported(wanted []*corev1.Node) error {
	plain := plainNode().Status
	for _, node := range wanted {
		if !equality.Semantic.DeepEqual(node.Status.Allocatable, plain.Allocatable) {
			return cluster.Unsupported("node %s has a stated capacity, which a real worker cannot take on", node.Name)
		}
		if !slices.Equal(node.Status.DeclaredFeatures, plain.DeclaredFeatures) {
			return cluster.Unsupported("node %s declares other features than a real worker's kubelet", node.Name)
		}
		if len(node.Name) > validation.LabelValueMaxLength {
			return cluster.Unsupported("the name of node %s is too long for a label of a real worker", node.Name)
		}
	}
	return nil
}

func plainNode() *corev1.Node { return pool.Pool{Name: "plain", Count: 1}.Nodes()[0] }

// checkPlatform lets a worker of any architecture play a node that states none.
func checkPlatform(ctx context.Context, client kubernetes.Interface, name string, wanted *corev1.Node) error {
	worker, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	for key, value := range wanted.Labels {
		if pool.IsPlatformLabel(key) && value != worker.Labels[key] && value != plainNode().Labels[key] {
			return cluster.Unsupported("node %s is to have %s=%s, and a real worker's kubelet keeps it at %s",
				wanted.Name, key, value, worker.Labels[key])
		}
	}
	return nil
}
