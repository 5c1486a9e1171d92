package policy

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/podfit/podfit/internal/model/manifest"
)

// TestMain fixes the seed of the property tests, so that a failure is the code's and not the day's.
// -rapid.checks=10000 runs them in full, and -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// The alphabets are small, so that what is drawn often collides.
var (
	labelKey   = rapid.SampledFrom([]string{"a", "b", "c"})
	labelValue = rapid.SampledFrom([]string{"x", "y", "", "0", "1", "2", "02", "4"})
	labelSet   = rapid.MapOfN(labelKey, labelValue, 0, 3)
	nodeName   = rapid.SampledFrom([]string{"n1", "n2", "n3"})
	taintKey   = rapid.SampledFrom([]string{"t", "u"})
	taintValue = rapid.SampledFrom([]string{"", "x", "y"})
	effect     = rapid.SampledFrom([]corev1.TaintEffect{"NoSchedule", "PreferNoSchedule", "NoExecute"})
)

func sometimes(t *rapid.T) bool { return rapid.IntRange(0, 3).Draw(t, "sometimes") == 3 }

func selectors(key, value *rapid.Generator[string]) *rapid.Generator[*metav1.LabelSelector] {
	expression := rapid.Custom(func(t *rapid.T) metav1.LabelSelectorRequirement {
		r := metav1.LabelSelectorRequirement{
			Key:      key.Draw(t, "key"),
			Operator: rapid.SampledFrom([]metav1.LabelSelectorOperator{"In", "NotIn", "Exists", "DoesNotExist"}).Draw(t, "operator"),
		}
		if strings.HasSuffix(string(r.Operator), "In") {
			r.Values = rapid.SliceOfN(value, 1, 3).Draw(t, "values")
		}
		return r
	})
	return rapid.Custom(func(t *rapid.T) *metav1.LabelSelector {
		if rapid.IntRange(0, 15).Draw(t, "absent") == 15 {
			return nil
		}
		return &metav1.LabelSelector{
			MatchLabels:      rapid.MapOfN(key, value, 0, 2).Draw(t, "matchLabels"),
			MatchExpressions: rapid.SliceOfN(expression, 0, 2).Draw(t, "matchExpressions"),
		}
	})
}

var nodeRequirement = rapid.Custom(func(t *rapid.T) corev1.NodeSelectorRequirement {
	r := corev1.NodeSelectorRequirement{
		Key:      labelKey.Draw(t, "key"),
		Operator: rapid.SampledFrom([]corev1.NodeSelectorOperator{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"}).Draw(t, "operator"),
	}
	switch r.Operator {
	case "In", "NotIn":
		r.Values = rapid.SliceOfN(labelValue, 1, 3).Draw(t, "values")
	case "Gt", "Lt":
		r.Values = []string{rapid.SampledFrom([]string{"0", "1", "2", "03", "4", "x"}).Draw(t, "bound")}
	}
	return r
})

var nameRequirement = rapid.Custom(func(t *rapid.T) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{
		Key:      metav1.ObjectNameField,
		Operator: rapid.SampledFrom([]corev1.NodeSelectorOperator{"In", "NotIn"}).Draw(t, "operator"),
		Values:   []string{nodeName.Draw(t, "name")},
	}
})

var nodeAffinity = rapid.Custom(func(t *rapid.T) *corev1.NodeAffinity {
	term := rapid.Custom(func(t *rapid.T) corev1.NodeSelectorTerm {
		term := corev1.NodeSelectorTerm{MatchExpressions: rapid.SliceOfN(nodeRequirement, 0, 4).Draw(t, "expressions")}
		if sometimes(t) {
			term.MatchFields = rapid.SliceOfN(nameRequirement, 1, 2).Draw(t, "fields")
		}
		return term
	})
	return &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: rapid.SliceOfN(term, 1, 2).Draw(t, "terms"),
	}}
})

var toleration = rapid.Custom(func(t *rapid.T) corev1.Toleration {
	toleration := corev1.Toleration{
		Key:      taintKey.Draw(t, "key"),
		Operator: rapid.SampledFrom([]corev1.TolerationOperator{"", "Equal", "Exists"}).Draw(t, "operator"),
	}
	if toleration.Operator != "Exists" {
		toleration.Value = taintValue.Draw(t, "value")
	} else if sometimes(t) {
		toleration.Key = ""
	}
	if !sometimes(t) {
		toleration.Effect = effect.Draw(t, "effect")
	}
	return toleration
})

var node = rapid.Custom(func(t *rapid.T) *corev1.Node {
	taint := rapid.Custom(func(t *rapid.T) corev1.Taint {
		return corev1.Taint{Key: taintKey.Draw(t, "key"), Value: taintValue.Draw(t, "value"), Effect: effect.Draw(t, "effect")}
	})
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: nodeName.Draw(t, "name"), Labels: labelSet.Draw(t, "labels")},
		Spec:       corev1.NodeSpec{Taints: rapid.SliceOfN(taint, 0, 2).Draw(t, "taints")},
	}
})

func nodes(least int) *rapid.Generator[[]*corev1.Node] {
	return rapid.SliceOfNDistinct(node, least, 3, func(n *corev1.Node) string { return n.Name })
}

type object = map[string]any

var apiVersions = map[string]string{
	"Pod": "v1", "Service": "v1", "Namespace": "v1", "Job": "batch/v1", "CronJob": "batch/v1",
	"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1", "ReplicaSet": "apps/v1",
	"ScaledObject":        "keda.sh/v1alpha1",
	"PodDisruptionBudget": "policy/v1", "HorizontalPodAutoscaler": "autoscaling/v2", "Rollout": "argoproj.io/v1alpha1",
}

func resource(kind, name string, spec any) object {
	return object{"apiVersion": apiVersions[kind], "kind": kind, "metadata": object{"name": name}, "spec": spec}
}

// workload wraps a pod in a kind. More holds further fields of the workload's spec.
func workload(kind, name string, labels map[string]string, pod corev1.PodSpec, more object) object {
	if pod.Containers == nil {
		pod.Containers = []corev1.Container{{Name: "main", Image: "app"}}
	}
	if strings.HasSuffix(kind, "Job") {
		pod.RestartPolicy = corev1.RestartPolicyNever
	}
	spec := object{"template": object{"metadata": object{"labels": labels}, "spec": pod}}
	switch kind {
	case "Pod":
		bare := resource(kind, name, pod)
		bare["metadata"] = object{"name": name, "labels": labels}
		return bare
	case "CronJob":
		return resource(kind, name, object{"schedule": "@daily", "jobTemplate": object{"spec": spec}})
	case "Job":
		return resource(kind, name, spec)
	}
	spec["selector"] = object{"matchLabels": labels}
	for key, value := range more {
		spec[key] = value
	}
	return resource(kind, name, spec)
}

// decodeObjects takes generated objects the way that users' files go.
func decodeObjects(t *rapid.T, objects ...object) []*manifest.Object {
	var stream strings.Builder
	for _, o := range objects {
		encoded, err := json.Marshal(o)
		require.NoError(t, err)
		fmt.Fprintf(&stream, "%s\n---\n", encoded)
	}
	t.Log(stream.String())
	decoded, _ := decodeAll(t, stream.String())
	return decoded
}
