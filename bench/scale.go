//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// writeAll writes files, by their paths under a new folder, and returns that.
func (b *bench) writeAll(folder string, files map[string]string) (string, error) {
	for name, text := range files {
		if err := os.MkdirAll(filepath.Join(b.dir, folder, filepath.Dir(name)), 0o750); err != nil {
			return "", err
		}
		if _, err := b.write(filepath.Join(folder, name), text); err != nil {
			return "", err
		}
	}
	return filepath.Join(b.dir, folder), nil
}

// compareSizes tests the suite that files gives for a large size and for a small one.
func (b *bench) compareSizes(
	ctx context.Context, name string, large, small int, files func(size int) map[string]string,
) ([]cost, error) {
	var trials []trial
	for _, size := range []int{large, small} {
		dir, err := b.writeAll(fmt.Sprint(name, size), files(size))
		if err != nil {
			return nil, err
		}
		trials = append(trials, command(passes, b.podfit, "test", dir))
	}
	return b.inTurn(ctx, trials...)
}

const suiteHead = "version: 1\nnodes: {general: {count: 6, zones: [a, b, c]}}\n"

func (b *bench) likeCells(ctx context.Context) ([]row, error) {
	costs, err := b.compareSizes(ctx, "cells", 200, 1, func(cells int) map[string]string {
		tags := make([]string, cells)
		for i := range tags {
			tags[i] = fmt.Sprint("v", i)
		}
		return map[string]string{
			"chart/Chart.yaml":         "{apiVersion: v2, name: app, version: 1.0.0}",
			"chart/values.yaml":        "tag: v",
			"chart/templates/app.yaml": strings.Replace(release(3), "app:1", "app:{{ .Values.tag }}", 1),
			"cells.suite.yaml": fmt.Sprintf("%ssource: chart\ncases: [{name: a, matrix: {tag: [%s]}, "+
				"expect: [{pods: \"*\", %s}]}]", suiteHead, strings.Join(tags, ", "), onePerNode),
		}
	})
	if err != nil {
		return nil, err
	}
	return []row{timed("test, 200 like matrix cells", "one cell", costs[0], costs[1], 5)}, nil
}

const statefulSet = `apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: %d
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: main, image: app}]}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`

func (b *bench) longStatefulSet(ctx context.Context) ([]row, error) {
	costs, err := b.compareSizes(ctx, "members", 500, 50, func(members int) map[string]string {
		return map[string]string{
			"db.yaml":       fmt.Sprintf(statefulSet, members),
			"db.suite.yaml": suiteHead + "source: db.yaml\ncases: [{name: a}]",
		}
	})
	if err != nil {
		return nil, err
	}
	return []row{timed("test, a StatefulSet of 500 with claims", "one of 50", costs[0], costs[1], 10)}, nil
}

func (b *bench) largestCluster(ctx context.Context) ([]row, error) {
	costs, err := b.inTurn(ctx, b.test(5_000, 5_000, 1, onePerNode), b.test(1_000, 1_000, 1, onePerNode))
	if err != nil {
		return nil, err
	}
	return []row{
		timed("test, 5,000 nodes and pods", "1,000 of each", costs[0], costs[1], 7),
		memoryWithin(4096, costs[0]),
	}, nil
}

func (b *bench) againstKustomize(ctx context.Context) ([]row, error) {
	var objects strings.Builder
	for i := range 3_000 {
		fmt.Fprintf(&objects, deployment, fmt.Sprint("app", i), 3, "Equal")
	}
	dir, err := b.writeAll("overlay", map[string]string{
		"apps.yaml": objects.String(), "kustomization.yaml": "namespace: shop\nresources: [apps.yaml]\n",
	})
	if err != nil {
		return nil, err
	}
	costs, err := b.inTurn(ctx, command(passes, b.podfit, "check", dir), command(passes, "kustomize", "build", dir))
	if err != nil {
		return nil, err
	}
	return []row{timed("check, a kustomization of 3,000 objects", "kustomize build", costs[0], costs[1], 1.2)}, nil
}
