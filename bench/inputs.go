//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// deployment has required anti-affinity to itself. Its arguments are name, replicas and its toleration's operator.
const deployment = `---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: %[1]s
spec:
  replicas: %[2]d
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  selector:
    matchLabels:
      app: %[1]s
  template:
    metadata:
      labels:
        app: %[1]s
    spec:
      containers:
        - name: app
          image: example.invalid/app:1
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels:
                  app: %[1]s
              topologyKey: kubernetes.io/hostname
      tolerations:
        - key: team
          operator: %[3]s
          value: shop
          effect: NoSchedule
`

const siblings = `---
apiVersion: v1
kind: Service
metadata:
  name: %[1]s
spec:
  ports:
    - port: 443
  selector:
    app: %[1]s
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: %[1]s
spec:
  selector:
    matchLabels:
      app: %[1]s
  maxUnavailable: 1
`

func (b *bench) write(name, text string) (string, error) {
	path := filepath.Join(b.dir, name)
	return path, os.WriteFile(path, []byte(text), 0o600)
}

// deployments writes count Deployments, of which every tenth has an invalid toleration.
func (b *bench) deployments(ctx context.Context, count int, withSiblings bool) (string, error) {
	name := fmt.Sprintf("deployments-%d-%t.yaml", count, withSiblings)
	if b.generator != "" {
		args := []string{strconv.Itoa(count)}
		if withSiblings {
			args = append(args, "--with-siblings")
		}
		text, err := exec.CommandContext(ctx, b.generator, args...).Output()
		if err != nil {
			return "", fmt.Errorf("%s: %w", b.generator, err)
		}
		return b.write(name, string(text))
	}
	var text strings.Builder
	for i := range count {
		operator := "Equal"
		if i%10 == 0 {
			operator = "Exists"
		}
		fmt.Fprintf(&text, deployment, fmt.Sprint("app", i), 3, operator)
		if withSiblings {
			fmt.Fprintf(&text, siblings, fmt.Sprint("app", i))
		}
	}
	return b.write(name, text.String())
}

func release(replicas int) string { return fmt.Sprintf(deployment, "app", replicas, "Equal") }

// suite writes a suite whose cases each place one Deployment, and expect what is given.
// services is a release of ten sound Deployments that differ in size, each with a zone spread and a budget.
func services() string {
	var text strings.Builder
	for i := range 10 {
		fmt.Fprintf(&text, `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: service-%[1]d}
spec:
  replicas: 3
  selector: {matchLabels: {app: service-%[1]d}}
  template:
    metadata: {labels: {app: service-%[1]d}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: %[2]dm, memory: %[2]dMi}}}]
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: service-%[1]d}}
          matchLabelKeys: [pod-template-hash]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: service-%[1]d}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: service-%[1]d}}}
`, i, 200+50*i)
	}
	return text.String()
}

// scenarioSuite rolls out and drains the services on 12 nodes.
func (b *bench) scenarioSuite(observed bool) (string, error) {
	source, err := b.write("services.yaml", services())
	if err != nil {
		return "", err
	}
	return b.write(fmt.Sprintf("services-%t.suite.yaml", observed), fmt.Sprintf(`version: 1
name: bench
source: %q
nodes: {general: {count: 12, zones: [a, b, c]}}
cases:
  - name: services
    observed: %t
    expect: [{pods: Deployment/service-0, minZones: 3}, {pods: Deployment/service-9, minZones: 3}]
    then: [{rollout: "*"}, {drain: each, expect: [{pods: "*", alwaysReady: 20}]}]
`, source, observed))
}

func (b *bench) suite(nodes, replicas, cases int, expect string) (string, error) {
	name := fmt.Sprintf("%d-%d-%d", nodes, replicas, cases)
	source, err := b.write(name+".yaml", release(replicas))
	if err != nil {
		return "", err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "version: 1\nname: bench\nsource: %q\nnodes: {general: {count: %d, zones: [a, b, c]}}\ncases:\n",
		source, nodes)
	for i := range cases {
		fmt.Fprintf(&text, "  - {name: case-%d, expect: [{pods: \"*\", %s}]}\n", i, expect)
	}
	return b.write(name+".suite.yaml", text.String())
}
