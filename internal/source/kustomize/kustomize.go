// Package kustomize builds a kustomization, with no network and no plugins.
package kustomize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/render"
	"github.com/podfit/podfit/internal/source/repo"
	"github.com/podfit/podfit/internal/source/worker/launch"
)

const (
	// maxChildren bounds the memory of the builds that run at once.
	maxChildren = 8
	// The time of a build grows with the square of its documents. One at the limit takes about half of maxBuildTime.
	maxDocuments = 5_000
	maxBuildTime = 4 * time.Minute
)

// children each build one kustomization at a time, because kustomize keeps its OpenAPI schema in globals.
// One starts only when those before it are busy.
var (
	children = make([]struct {
		render.Child[Job, answer]
		busy sync.Mutex
	}, min(runtime.GOMAXPROCS(0), maxChildren))
	building = semaphore.NewWeighted(int64(len(children)))
)

//nolint:gochecknoinits // Only init runs before the tests of a program that imports the harness.
func init() {
	for i := range children {
		children[i].Child = render.NewChild[Job, answer](launch.Kustomize)
		children[i].Time = maxBuildTime
	}
	children[0].Serve(func(job Job, _ func(string)) (answer, error) { return build(job) })
}

// StartChild starts the child process ahead of the first build.
func StartChild() { children[0].Start() }

// Job is one build.
type Job struct {
	// Dir is absolute, so that it cannot be taken for the address of a repository.
	Dir string
	// File is the kustomization's name in reports.
	File string
	Tree repo.Tree
	// Edited, if set, is the folder's kustomization, whether or not it has one.
	Edited []byte
	// AnyFile lets a kustomization load files from outside its folder.
	AnyFile bool
	// Rendered are further resources of the kustomization, which keep their File.
	Rendered []yamldoc.Document
	// Inflated holds what the helmCharts of a kustomization render.
	Inflated map[ChartUser][]yamldoc.Document
}

// ChartUser is a kustomization file that has helmCharts, with the namespace that they inherit.
type ChartUser struct{ File, Namespace string }

// Built is the result of a Job.
type Built struct {
	Documents []yamldoc.Document
	// Origins has, for each document, the resource or kustomization file in the Tree that it comes from, or "".
	Origins []string
	// Read lists the real files that were read, even if the build failed.
	Read []string
	// Wanted are missing from Inflated. If there are any, nothing else counts.
	Wanted []ChartUser
}

type answer struct {
	Built
	Fault *result.InputError
}

// Build builds a folder as `kustomize build` does, without plugins.
func Build(ctx context.Context, job Job) (Built, error) {
	if err := building.Acquire(ctx, 1); err != nil {
		return Built{}, err
	}
	defer building.Release(1)
	free := 0
	for !children[free].busy.TryLock() {
		free = (free + 1) % len(children)
	}
	defer children[free].busy.Unlock()
	a, err := children[free].Ask(ctx, render.NextID(), job.File, job)
	if a.Fault != nil {
		return a.Built, a.Fault
	}
	return a.Built, render.AsBadInput(job.File, err)
}

func build(job Job) (answer, error) {
	disk := &offlineDisk{
		FileSystem: filesys.MakeFsOnDisk(), Job: job,
		added: map[string]yamldoc.Document{}, namespaces: map[string]string{}, data: map[string]bool{},
	}
	options := krusty.MakeDefaultOptions()
	if job.AnyFile {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	resources, err := krusty.MakeKustomizer(options).Run(disk, job.Dir)
	a := answer{Built: Built{Read: disk.read, Wanted: disk.wanted}}
	if len(a.Wanted) > 0 {
		return a, nil
	}
	if err != nil && disk.refusal == nil && strings.Contains(err.Error(), "yaml: ") {
		if bad, found := errors.AsType[*result.InputError](disk.syntaxError()); found {
			bad.Message = disk.mask(bad.Message)
			a.Fault = bad
			return a, nil
		}
	}
	if err := cmp.Or(disk.refusal, err); err != nil {
		a.Fault = &result.InputError{File: job.File, Message: disk.mask(disk.explain(err.Error()))}
		return a, nil
	}
	for _, r := range resources.Resources() {
		origin := disk.takeOrigin(r)
		text, err := r.AsYAML()
		if err != nil {
			return a, fmt.Errorf("%s/%s: %s", r.GetKind(), r.GetName(), disk.mask(err.Error()))
		}
		doc := yamldoc.Document{File: job.File, YAML: text}
		if rendered, found := disk.added[origin]; found {
			doc.File, origin = rendered.File, ""
		}
		a.Documents, a.Origins = append(a.Documents, doc), append(a.Origins, origin)
	}
	return a, render.CheckOutputSize(a.Documents)
}

// takeOrigin removes the annotation that says where a resource comes from, and returns that file.
func (d *offlineDisk) takeOrigin(r *resource.Resource) string {
	origin, err := r.GetOrigin()
	if err != nil || origin == nil || r.SetOrigin(nil) != nil {
		return ""
	}
	return filepath.Join(d.Dir, cmp.Or(origin.Path, origin.ConfiguredIn))
}
