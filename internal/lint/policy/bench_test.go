package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	benchDeployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: NAME}, spec: {replicas: 3,
  strategy: {rollingUpdate: {maxUnavailable: 1, maxSurge: 0}}, selector: {matchLabels: {app: NAME}},
  template: {metadata: {labels: {app: NAME}}, spec: {containers: [{name: main, image: app}],
    tolerations: [{key: dedicated, operator: Equal, value: db, effect: NoSchedule}],
    affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
      {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: NAME}}}]}}}}}}
---
`
	benchSiblings = `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: NAME},
  spec: {maxUnavailable: 1, selector: {matchLabels: {app: NAME}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: NAME}, spec: {selector: {app: NAME}, ports: [{port: 80}]}}
---
`
)

func repeated(template string, count int) string {
	var stream strings.Builder
	for i := range count {
		stream.WriteString(strings.ReplaceAll(template, "NAME", fmt.Sprint("web", i)))
	}
	return stream.String()
}

func BenchmarkEvaluate(b *testing.B) {
	engine := newEngine(b, Options{})
	for name, template := range map[string]string{"alone": benchDeployment, "siblings": benchDeployment + benchSiblings} {
		for _, count := range []int{1000, 10000} {
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				in := Input{Objects: decode(b, repeated(template, count))}
				b.ReportAllocs()
				for b.Loop() {
					findings, err := engine.Evaluate(b.Context(), in)
					require.NoError(b, err)
					require.Empty(b, findings)
				}
			})
		}
	}
}

func BenchmarkFirstObject(b *testing.B) {
	in := Input{Objects: decode(b, repeated(benchDeployment, 1))}
	for b.Loop() {
		_, err := newEngine(b, Options{}).Evaluate(b.Context(), in)
		require.NoError(b, err)
	}
}
