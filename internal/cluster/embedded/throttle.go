package embedded

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
)

const (
	delayPerAwaitedPod = 500 * time.Microsecond
	longestDelay       = 200 * time.Millisecond
)

// throttledClient is a client that rests after it has written a ReplicaSet's status, the longer the more pods are yet
// to start. With no rate limit, the controller would count a large set's pods again as each starts, and take a core
// from the scheduler.
type throttledClient struct{ kubernetes.Interface }

func (p throttledClient) AppsV1() appsclient.AppsV1Interface {
	return throttledApps{p.Interface.AppsV1()}
}

type throttledApps struct{ appsclient.AppsV1Interface }

func (p throttledApps) ReplicaSets(namespace string) appsclient.ReplicaSetInterface {
	return throttledSets{p.AppsV1Interface.ReplicaSets(namespace)}
}

type throttledSets struct{ appsclient.ReplicaSetInterface }

func (p throttledSets) UpdateStatus(
	ctx context.Context, set *appsv1.ReplicaSet, opts metav1.UpdateOptions,
) (*appsv1.ReplicaSet, error) {
	awaited := *set.Spec.Replicas - set.Status.AvailableReplicas
	defer time.Sleep(min(time.Duration(awaited)*delayPerAwaitedPod, longestDelay))
	return p.ReplicaSetInterface.UpdateStatus(ctx, set, opts)
}
