package operator

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestLost(t *testing.T) {
	for name, c := range map[string]struct {
		spec, earlier string
		pods          []string
		want          []string
	}{
		"what the operator adds is no loss": {
			spec: `{tolerations: [{key: a}], nodeSelector: {p: x}}`,
			pods: []string{`{tolerations: [{key: z}, {key: a}], nodeSelector: {p: x, os: linux}}`},
		},
		"one field must reach every pod": {
			spec: `{affinity: {nodeSelector: {p: x}}}`, pods: []string{`{nodeSelector: {p: x}}`, `{}`},
			want: []string{`spec.affinity.nodeSelector {"p":"x"} does not arrive in the pods`},
		},
		"each component's field must reach one": {
			spec: `{a: {nodeSelector: {p: x}}, b: [{nodeSelector: {p: z}}]}`, pods: []string{`{nodeSelector: {p: x}}`, `{}`},
			want: []string{`spec.b[0].nodeSelector {"p":"z"} does not arrive in the pods`},
		},
		"a lookalike of another type, and a key that pods lack, are not followed": {
			spec: `{nodeSelector: {matchLabels: {a: b}}, topologySpreadConstraints: [{maxSkew: 1, topologyKey: k, extra: e}]}`,
			pods: []string{`{topologySpreadConstraints: [{maxSkew: 1, topologyKey: k}]}`},
		},
		"a removed entry must go": {
			spec: `{tolerations: [{key: a}]}`, earlier: `{tolerations: [{key: a}, {key: b}]}`, pods: []string{`{tolerations: [{key: a}, {key: b}]}`},
			want: []string{`the old spec.tolerations [{"key":"a"},{"key":"b"}] is still in the pods`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			fields := func(spec string) []field {
				var resource map[string]any
				require.NoError(t, yaml.Unmarshal([]byte("spec: "+spec), &resource))
				return fieldsOf(resource)
			}
			specs := make([]*corev1.PodSpec, len(c.pods))
			for i, pod := range c.pods {
				require.NoError(t, yaml.Unmarshal([]byte(pod), &specs[i]))
			}
			assert.Equal(t, c.want, lost(fields(c.spec), fields(c.earlier), specs))
		})
	}
}
