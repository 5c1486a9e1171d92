//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// repositoryReleases is the number of HelmReleases, and that of Applications.
const repositoryReleases = 20

const (
	fluxKustomization = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps
  postBuild: {substitute: {POOL: general}}
`
	helmRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: %[1]s, namespace: %[1]s}
spec:
  chart: {spec: {chart: charts/%[1]s, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
  values: {nodeSelector: {pool: "${POOL}"}}
`
	application = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s, namespace: argocd}
spec:
  destination: {namespace: %[1]s}
  source: {repoURL: "https://git.example.com/deploy", path: charts/%[1]s, helm: {valueFiles: [/values.yaml]}}
`
)

// repository checks a GitOps repository in which each release has a chart of its own, so that none is loaded for two.
func (b *bench) repository(ctx context.Context) ([]row, error) {
	charts, root := []string{"fixtures/broker", "fixtures/manager", "fixtures/web"}, filepath.Join(b.dir, "repository")
	write := func(name, text string) error {
		_, err := b.write(filepath.Join("repository", name), text)
		return err
	}
	err := errors.Join(os.MkdirAll(filepath.Join(root, "apps"), 0o700), write("apps.yaml", fluxKustomization),
		write("values.yaml", "nodeSelector: {pool: general}"))
	var templates []trial
	for i := range 2 * repositoryReleases {
		name := fmt.Sprint("app-", i)
		chart, file, object := filepath.Join(root, "charts", name), "apps/"+name+".yaml", helmRelease
		if i >= repositoryReleases {
			file, object = name+".yaml", application
		}
		err = errors.Join(err, os.CopyFS(chart, os.DirFS(charts[i%len(charts)])),
			write(file, fmt.Sprintf(object, name)))
		templates = append(templates,
			command(passes, "helm", "template", name, chart, "-n", name, "-f", filepath.Join(root, "values.yaml")))
	}
	if err != nil {
		return nil, err
	}
	costs, err := b.inTurn(ctx, func(ctx context.Context) (total cost, _ error) {
		for _, template := range templates {
			took, err := template(ctx)
			if err != nil {
				return total, err
			}
			total.seconds += took.seconds
		}
		return total, nil
	}, command(verdict, b.podfit, "check", root))
	if err != nil {
		return nil, err
	}
	work := fmt.Sprintf("check, a repository of %d releases", len(templates))
	return []row{timed(work, "helm template for each", costs[1], costs[0], 1)}, nil
}
