package deploy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	quota "k8s.io/apiserver/pkg/quota/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	corev1defaults "k8s.io/kubernetes/pkg/apis/core/v1"
	"sigs.k8s.io/yaml"
)

func TestStandInLooksTheSameToTheScheduler(t *testing.T) {
	var original corev1.Pod
	require.NoError(t, yaml.UnmarshalStrict([]byte(`
nodeSelector: {pool: db}
serviceAccountName: app
initContainers:
  - {name: big, image: app, resources: {requests: {cpu: 3, memory: 1Mi}, limits: {example.com/gpu: 2}}}
  - {name: side, image: app, restartPolicy: Always, ports: [{containerPort: 1, hostPort: 81}], resources: {limits: {memory: 5Mi}}}
containers:
  - {name: main, image: app, command: [run], ports: [{containerPort: 2}], resources: {limits: {cpu: 1}}, readinessProbe: {tcpSocket: {port: 2}}}
volumes:
  - {name: secret, secret: {secretName: s}}
  - {name: data, persistentVolumeClaim: {claimName: c}}
`), &original.Spec))
	pause := &corev1.Pod{Spec: standIn(&original.Spec, "pause")}
	corev1defaults.SetObjectDefaults_Pod(&original)

	want, got := resourcehelper.PodRequests(&original, resourcehelper.PodResourcesOptions{}), resourcehelper.PodRequests(pause,
		resourcehelper.PodResourcesOptions{})
	assert.True(t, quota.Equals(want, got), "want %v, got %v", want, got)
	assert.Equal(t, "db", pause.Spec.NodeSelector["pool"])
	assert.Empty(t, pause.Spec.InitContainers)
	assert.Empty(t, pause.Spec.ServiceAccountName)
	require.Len(t, pause.Spec.Volumes, 1)
	assert.Equal(t, "data", pause.Spec.Volumes[0].Name)
	require.Len(t, pause.Spec.Containers, 2)
	assert.EqualValues(t, 81, pause.Spec.Containers[1].Ports[0].HostPort)
	first := pause.Spec.Containers[0]
	assert.Equal(t, "pause", first.Image)
	assert.Empty(t, first.Command)
	assert.Nil(t, first.ReadinessProbe)
	assert.Equal(t, "3", first.Resources.Limits.Cpu().String(), "a request above its limit would be refused")
	assert.Contains(t, first.Resources.Limits, corev1.ResourceName("example.com/gpu"))
}
