// Package nodes labels and taints the workers of a cluster through its API, and undoes that.
package nodes

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"
	"k8s.io/kubernetes/pkg/util/taints"

	"github.com/podfit/podfit/internal/scheduling"
)

const (
	controlPlaneLabel = "node-role.kubernetes.io/control-plane"
	// undoAnnotation is on the node itself, so that a later run can undo what a killed one did.
	undoAnnotation = "podfit/undo"
)

// Patch is what a node is given. A nil label is taken away.
type Patch struct {
	Labels map[string]*string `json:"labels,omitempty"`
	Taints []corev1.Taint     `json:"taints,omitempty"`
}

// undoRecord is the labels that a node had, the taints that it was given, and those of its own that they replaced.
type undoRecord struct {
	Patch
	Replaced []corev1.Taint `json:"replaced,omitempty"`
	// Unschedulable is set if the node was cordoned already.
	Unschedulable bool `json:"unschedulable,omitempty"`
}

// List returns the names of a cluster's workers and control-plane nodes, each in order.
func List(ctx context.Context, client kubernetes.Interface) (workers, controlPlane []string, err error) {
	all, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, nil, fmt.Errorf("listing the nodes: %w", err)
	}
	for i := range all.Items {
		if _, found := all.Items[i].Labels[controlPlaneLabel]; found && all.Items[i].Labels[PooledLabel] == "" {
			controlPlane = append(controlPlane, all.Items[i].Name)
		} else {
			workers = append(workers, all.Items[i].Name)
		}
	}
	slices.SortFunc(workers, scheduling.CompareNumbered)
	return workers, controlPlane, nil
}

// Apply takes off what a node was last given, and gives it this patch.
func Apply(ctx context.Context, client kubernetes.Interface, name string, patch Patch) error {
	return Update(ctx, client, name, func(node *corev1.Node) error {
		if err := revert(node); err != nil {
			return err
		}
		return applyTo(node, patch)
	})
}

// Restore undoes Apply on every node.
func Restore(ctx context.Context, client kubernetes.Interface) error {
	workers, controlPlane, err := List(ctx, client)
	if err != nil {
		return err
	}
	for _, name := range append(workers, controlPlane...) {
		if err := Update(ctx, client, name, revert); err != nil {
			return err
		}
	}
	return nil
}

// Update changes a node's metadata or spec.
func Update(ctx context.Context, client kubernetes.Interface, name string, change func(*corev1.Node) error) error {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if err := change(node); err != nil {
			return err
		}
		_, err = client.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
		return err
	})
	if err != nil {
		return fmt.Errorf("updating node %s: %w", name, err)
	}
	return nil
}

func applyTo(node *corev1.Node, patch Patch) error {
	undo := undoRecord{Patch: Patch{Labels: map[string]*string{}, Taints: patch.Taints}}
	undo.Unschedulable = node.Spec.Unschedulable
	for key := range patch.Labels {
		undo.Labels[key] = nil
		if old, found := node.Labels[key]; found {
			undo.Labels[key] = &old
		}
	}
	var kept []corev1.Taint
	for _, own := range node.Spec.Taints {
		if taints.TaintExists(patch.Taints, &own) { // a node may have a key and effect only once
			undo.Replaced = append(undo.Replaced, own)
		} else {
			kept = append(kept, own)
		}
	}
	encoded, err := json.Marshal(undo)
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, undoAnnotation, string(encoded))
	setLabels(node, patch.Labels)
	node.Spec.Taints = slices.Concat(kept, patch.Taints)
	return nil
}

func revert(node *corev1.Node) error {
	encoded, patched := node.Annotations[undoAnnotation]
	if !patched {
		return nil
	}
	var undo undoRecord
	if err := json.Unmarshal([]byte(encoded), &undo); err != nil {
		return fmt.Errorf("reading annotation %s: %w", undoAnnotation, err)
	}
	delete(node.Annotations, undoAnnotation)
	setLabels(node, undo.Labels)
	node.Spec.Unschedulable = undo.Unschedulable // a drain may have been cut short
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		lifted := taint.Key == corev1.TaintNodeUnschedulable && !undo.Unschedulable
		return lifted || taints.TaintExists(undo.Taints, &taint)
	})
	node.Spec.Taints = append(node.Spec.Taints, undo.Replaced...)
	return nil
}

func setLabels(node *corev1.Node, labels map[string]*string) {
	for key, value := range labels {
		if value == nil {
			delete(node.Labels, key)
		} else {
			metav1.SetMetaDataLabel(&node.ObjectMeta, key, *value)
		}
	}
}
