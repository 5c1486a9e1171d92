//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/podfit/podfit/internal/model/result"
)

const diffReleases = 20

const diffRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: app-%d, namespace: shop}
spec:
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
  values: {tag: %q}
`

const diffTemplate = `apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: 3
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec:
      containers: [{name: main, image: "app:{{ .Values.tag }}"}]
`

// changedReleases compares a change to one release of a Flux repository with a change to all.
func (b *bench) changedReleases(ctx context.Context) ([]row, error) {
	var trials []trial
	reports := map[int]string{1: "one.json", diffReleases: "all.json"}
	for _, changed := range []int{1, diffReleases} {
		dir, err := b.editedRepository(ctx, changed)
		if err != nil {
			return nil, err
		}
		trials = append(trials, command(passes, b.podfit, "diff", "--base", "HEAD", dir,
			"--nodes", filepath.Join(b.dir, "diff-nodes.yaml"), "-o", "json="+filepath.Join(b.dir, reports[changed])))
	}
	if _, err := b.write("diff-nodes.yaml", "general: {count: 6, zones: [a, b, c]}"); err != nil {
		return nil, err
	}
	costs, err := b.inTurn(ctx, trials...)
	if err != nil {
		return nil, err
	}
	deployed := map[int]float64{}
	for changed, name := range reports {
		var report result.Report
		text, err := os.ReadFile(filepath.Join(b.dir, name))
		if err = errors.Join(err, json.Unmarshal(text, &report)); err != nil {
			return nil, err
		}
		if deployed[changed] = float64(len(report.Deployed)); len(report.Deployed) == 0 {
			return nil, fmt.Errorf("a change to %d releases deployed none", changed)
		}
	}
	work := fmt.Sprintf("diff --base, 1 of %d releases changed", diffReleases)
	return []row{
		timed(work, "all changed", costs[0], costs[1], 0),
		{"  what it deploys", "all changed", deployed[1], deployed[diffReleases], "releases", 1.0 / diffReleases, 0},
	}, nil
}

// editedRepository commits the releases, and then gives some of them a new image.
func (b *bench) editedRepository(ctx context.Context, changed int) (string, error) {
	name := fmt.Sprint("repository-", changed)
	dir := filepath.Join(b.dir, name)
	errs := []error{os.MkdirAll(filepath.Join(dir, "chart", "templates"), 0o700)}
	write := func(file, text string) {
		_, err := b.write(filepath.Join(name, file), text)
		errs = append(errs, err)
	}
	release := func(i int, tag string) { write(fmt.Sprintf("app-%d.yaml", i), fmt.Sprintf(diffRelease, i, tag)) }
	write("chart/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
	write("chart/templates/app.yaml", diffTemplate)
	for i := range diffReleases {
		release(i, "1")
	}
	git := []string{"-C", dir, "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"}
	for _, args := range [][]string{{"init"}, {"add", "."}, {"commit", "--no-gpg-sign", "-m", "base"}} {
		_, err := command(passes, "git", append(git, args...)...)(ctx)
		errs = append(errs, err)
	}
	for i := range changed {
		release(i, "2")
	}
	return dir, errors.Join(errs...)
}
