package nodes

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestANodeGetsItsOwnLabelsAndTaintsBack(t *testing.T) {
	taint := func(key, value string) corev1.Taint {
		return corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffectNoSchedule}
	}
	original := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"pool": "web"}, Annotations: map[string]string{}},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{taint("spot", ""), taint("dedicated", "web")}},
	}
	node := original.DeepCopy()
	require.NoError(t, applyTo(node, Patch{
		Labels: map[string]*string{"pool": new("db"), "disk": new("ssd")}, Taints: []corev1.Taint{taint("dedicated", "db"), taint("gpu", "")},
	}))
	assert.Equal(t, map[string]string{"pool": "db", "disk": "ssd"}, node.Labels)
	assert.Equal(t, []corev1.Taint{taint("spot", ""), taint("dedicated", "db"), taint("gpu", "")}, node.Spec.Taints)

	require.NoError(t, revert(node))
	assert.Equal(t, original, node)
}

func TestOnlyACordonOfItsOwnOutlastsTheUndo(t *testing.T) {
	cordon := corev1.NodeSpec{
		Unschedulable: true,
		Taints:        []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}},
	}
	for _, before := range []corev1.NodeSpec{cordon, {Taints: []corev1.Taint{}}} {
		node := &corev1.Node{Spec: *before.DeepCopy()}
		require.NoError(t, applyTo(node, Patch{}))
		node.Spec = *cordon.DeepCopy()
		require.NoError(t, revert(node))
		assert.Equal(t, before, node.Spec)
	}
}
