package embedded

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/podfit/podfit/internal/model/pool"
)

func TestAntiAffinityHoldsInALargeCluster(t *testing.T) {
	controlPlane := &Cluster{}
	require.NoError(t, controlPlane.Create(t.Context()))
	t.Cleanup(func() { assert.NoError(t, controlPlane.Destroy(context.Background())) })
	pods := kubernetes.NewForConfigOrDie(controlPlane.KubernetesRestConfig()).CoreV1().Pods(metav1.NamespaceDefault)
	own := map[string]string{"app": "web"}

	for name, c := range map[string]struct {
		key, shared string
		bound       int
	}{
		"by hostname":                 {corev1.LabelHostname, corev1.LabelTopologyZone, 2},
		"by zone":                     {corev1.LabelTopologyZone, corev1.LabelTopologyZone, 1},
		"by a hostname that two have": {corev1.LabelHostname, corev1.LabelHostname, 1},
	} {
		t.Run(name, func(t *testing.T) {
			nodes := pool.Pool{Name: "general", Count: manyNodes}.Nodes()
			for _, node := range nodes[:2] {
				node.Labels["app"], node.Labels[c.shared] = "web", "same"
			}
			require.NoError(t, controlPlane.Reset(t.Context(), nodes))
			for i := range 3 {
				_, err := pods.Create(t.Context(), &corev1.Pod{
					ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("web-", i), Labels: own},
					Spec: corev1.PodSpec{
						Containers: []corev1.Container{{Name: "main", Image: "app"}}, NodeSelector: own,
						Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
							RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
								{TopologyKey: c.key, LabelSelector: &metav1.LabelSelector{MatchLabels: own}},
							},
						}},
					},
				}, metav1.CreateOptions{})
				require.NoError(t, err)
			}
			require.EventuallyWithT(t, func(collect *assert.CollectT) {
				all, err := pods.List(t.Context(), metav1.ListOptions{})
				require.NoError(collect, err)
				bound := 0
				for _, pod := range all.Items {
					require.NotEmpty(collect, pod.Status.Conditions, "the scheduler has not tried %s", pod.Name)
					if pod.Spec.NodeName != "" {
						bound++
					}
				}
				assert.Equal(collect, c.bound, bound)
			}, time.Minute, 10*time.Millisecond)
		})
	}
}
