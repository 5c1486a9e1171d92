package kind

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/podfit/podfit/internal/cluster"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/podfit/podfit/internal/cluster/nodes"
)

const (
	stampLabel      = "podfit/stamp"
	nodeSyncTimeout = 2 * time.Minute
	// firstPatience is how long a kubelet may stay silent. If its one report of a probe fails, it repeats that only
	// after ten seconds.
	firstPatience = 500 * time.Millisecond
)

// nodeSnapshot is what placement reads of each node.
type nodeSnapshot map[string]corev1.Node

func snapshotNodes(ctx context.Context, client kubernetes.Interface) (nodeSnapshot, error) {
	list, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing the nodes: %w", err)
	}
	all := nodeSnapshot{}
	for _, node := range list.Items {
		all[node.Name] = corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: node.Labels}, Spec: node.Spec}
	}
	return all, nil
}

// assign makes the workers play the wanted nodes. The wait for them takes seconds, so there is none if they did
// already.
func (c *Cluster) assign(ctx context.Context, wanted []*corev1.Node) error {
	client, seen := c.api.Clientset, c.seen
	c.seen = nil
	before, err := snapshotNodes(ctx, client)
	if err != nil {
		return err
	}
	if err := nodes.Assign(ctx, client, wanted); err != nil {
		return err
	}
	after, err := snapshotNodes(ctx, client)
	if err != nil {
		return err
	}
	if !equality.Semantic.DeepEqual(seen, before) || !equality.Semantic.DeepEqual(seen, after) {
		if err := waitForNodeSync(ctx, client, c.api.StandInImage); err != nil {
			return fmt.Errorf("waiting for the new labels to be seen: %w", err)
		}
	}
	c.seen, err = snapshotNodes(ctx, client)
	return err
}

// waitForNodeSync returns once the scheduler and each kubelet have seen the nodes as they are now. Both go by caches,
// so until then a pod may be bound, or turned away, by the labels and taints of the last case. Each node gets a new
// label, and a pod that selects it: only a current cache lets that pod in.
func waitForNodeSync(ctx context.Context, client kubernetes.Interface, image string) error {
	workers, controlPlane, err := nodes.List(ctx, client)
	if err != nil {
		return err
	}
	var probes []*syncProbe
	for _, name := range append(workers, controlPlane...) {
		stamp := rand.String(10)
		err := nodes.Update(ctx, client, name, func(node *corev1.Node) error {
			metav1.SetMetaDataLabel(&node.ObjectMeta, stampLabel, stamp)
			return nil
		})
		if err != nil {
			return err
		}
		probes = append(probes, &syncProbe{node: name, pod: podSelecting(stamp, image), patience: firstPatience})
	}
	var unsynced error
	err = wait.PollUntilContextTimeout(ctx, pollInterval, nodeSyncTimeout,
		true, func(ctx context.Context) (bool, error) {
			unsynced = nil
			for _, c := range probes {
				if err := c.advance(ctx, client); err != nil {
					return false, err
				}
				if !c.admitted {
					unsynced = fmt.Errorf("the scheduler or the kubelet has not seen the labels of node %s", c.node)
				}
			}
			return unsynced == nil, nil
		})
	if err != nil {
		return errors.Join(err, unsynced)
	}
	return nil
}

type syncProbe struct {
	node     string
	pod      *corev1.Pod
	sent     string // the name of the pod that is out
	sentAt   time.Time
	patience time.Duration
	admitted bool
}

// advance sends the pod, or takes it back once the kubelet has spoken. One that was turned away or never answered is
// sent again.
func (c *syncProbe) advance(ctx context.Context, client kubernetes.Interface) error {
	if c.admitted {
		return nil
	}
	pods := client.CoreV1().Pods(metav1.NamespaceSystem)
	if c.sent == "" {
		created, err := pods.Create(ctx, c.pod, metav1.CreateOptions{})
		if err == nil {
			c.sent, c.sentAt = created.Name, time.Now()
		}
		return err
	}
	pod, err := pods.Get(ctx, c.sent, metav1.GetOptions{})
	if err != nil {
		return err
	}
	switch {
	case pod.Status.Phase == corev1.PodFailed:
	case pod.Status.StartTime != nil:
		c.admitted = true
	case time.Since(c.sentAt) < c.patience:
		return nil
	default:
		c.patience *= 2
	}
	c.sent = ""
	return pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
}

// podSelecting mounts a ConfigMap that does not exist, so the kubelet admits it and never pays for a container.
func podSelecting(stamp, image string) *corev1.Pod {
	const name = "podfit-node-sync"
	missing := corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}},
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: name + "-", Labels: map[string]string{cluster.AppliedLabel: "true"},
		},
		Spec: corev1.PodSpec{
			NodeSelector:                 map[string]string{stampLabel: stamp},
			Tolerations:                  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			AutomountServiceAccountToken: new(false),
			Volumes:                      []corev1.Volume{{Name: name, VolumeSource: missing}},
			Containers: []corev1.Container{
				{Name: name, Image: image, VolumeMounts: []corev1.VolumeMount{{Name: name, MountPath: "/missing"}}},
			},
		},
	}
}
