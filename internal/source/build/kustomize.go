package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/helm"
	"github.com/podfit/podfit/internal/source/kustomize"
	"github.com/podfit/podfit/internal/source/repo"
)

// Build is one run of kustomize.
type Build struct {
	kustomize.Job
	// Edit, if set, takes the place of the folder's kustomization.
	Edit *types.Kustomization
	// NoHelm refuses helmCharts.
	NoHelm  bool
	Overlay Overlay
}

// ReadKustomization reads a kustomization file.
func (o *Output) ReadKustomization(tree repo.Tree, path string) (*types.Kustomization, yamldoc.Document, error) {
	k := &types.Kustomization{}
	file, err := o.ReadFile(tree, path)
	if err = cmp.Or(err, yamldoc.CheckFileAliases(file.File, file.YAML)); err != nil {
		return nil, file, err
	}
	if err := yaml.Unmarshal(file.YAML, &map[string]any{}); err != nil {
		return nil, file, file.SyntaxError(err)
	}
	if err := k.Unmarshal(file.YAML); err != nil {
		return nil, file, result.BadInput(file.File, 0, "%v", err)
	}
	k.FixKustomization()
	return k, file, nil
}

// AddPatches appends a controller's patches, which are the list in a field, to the kustomization.
func (b *Build) AddPatches(patches []types.Patch, list Field) {
	for i, patch := range patches {
		field := list
		field.Path += fmt.Sprintf("[%d].patch", i)
		b.AddPatch(patch, field)
	}
}

// AddPatch is AddPatches for one.
func (b *Build) AddPatch(patch types.Patch, field Field) {
	added := Patch{Field: field}
	if patch.Target != nil {
		added.Target = &kustomize.Target{Kind: patch.Target.Kind, Name: patch.Target.Name}
	}
	b.Edit.Patches, b.Overlay.Patches = append(b.Edit.Patches, patch), append(b.Overlay.Patches, added)
}

// AddComponents appends a controller's components to the kustomization.
func (b *Build) AddComponents(components []string, ignoreMissing bool) {
	for _, component := range components {
		if dir := filepath.Join(b.Dir, component); !ignoreMissing || b.Tree.IsDir(dir) {
			b.Edit.Components, b.Overlay.Paths = append(b.Edit.Components, component), append(b.Overlay.Paths, dir)
		}
	}
}

// SetImages lays a controller's images over the kustomization's.
func (b *Build) SetImages(images []types.Image) {
	for _, image := range images {
		at := slices.IndexFunc(b.Edit.Images, func(own types.Image) bool { return own.Name == image.Name })
		if at < 0 {
			b.Edit.Images = append(b.Edit.Images, image)
			continue
		}
		own := &b.Edit.Images[at]
		if own.NewName = cmp.Or(image.NewName, own.NewName); image.NewTag != "" || image.Digest != "" {
			own.NewTag, own.Digest = image.NewTag, image.Digest
		}
	}
}

// Kustomize runs a build, and renders the helmCharts that it asks for.
func (o *Output) Kustomize(ctx context.Context, b Build) (docs []Document, err error) {
	if b.Edit != nil {
		if b.Edited, err = yaml.Marshal(b.Edit); err != nil {
			return nil, err
		}
	}
	b.Inflated = map[kustomize.ChartUser][]yamldoc.Document{}
	for {
		built, err := kustomize.Build(ctx, b.Job)
		if o.Read = append(o.Read, built.Read...); err != nil {
			return nil, err
		}
		for _, user := range built.Wanted {
			if b.NoHelm {
				return nil, result.BadInput(b.Tree.Name(user.File), 0, "Flux does not render helmCharts")
			}
			if b.Inflated[user], err = o.inflate(ctx, b.Tree, user); err != nil {
				return nil, err
			}
		}
		if len(built.Wanted) > 0 {
			continue
		}
		docs = Wrap(built.Documents)
		for i, origin := range built.Origins {
			if b.Tree.IsFile(origin) {
				docs[i].Origin = b.Tree.Name(origin)
			}
		}
		b.Overlay.Tree = b.Tree
		o.Overlays = append(o.Overlays, b.Overlay)
		return docs, nil
	}
}

// inflate renders the helmCharts of one kustomization.
func (o *Output) inflate(
	ctx context.Context, tree repo.Tree, user kustomize.ChartUser,
) (all []yamldoc.Document, err error) {
	k, file, err := o.ReadKustomization(tree, user.File)
	if err != nil {
		return nil, err
	}
	for i, entry := range k.HelmCharts {
		entry.Namespace = cmp.Or(entry.Namespace, user.Namespace, o.Namespace)
		inline := Field{File: file, Path: fmt.Sprintf("helmCharts[%d].valuesInline", i)}
		docs, err := o.inflateChart(ctx, tree, filepath.Dir(user.File), kustomize.ChartDir(*k, entry), entry, inline)
		if err != nil && !result.IsBadInput(err) && !IsFatal(err) {
			err = result.Because(err, result.BadInput(file.File, 0, "helmCharts: %v", err))
		}
		if err != nil {
			return nil, err
		}
		all = append(all, Unwrap(WithoutHooks(docs, func(event string, _ Head) bool {
			return !entry.SkipHooks && (!entry.SkipTests || !IsTest(event))
		}))...)
	}
	return all, nil
}

func (o *Output) inflateChart(
	ctx context.Context, tree repo.Tree, dir, home string, entry types.HelmChart, inline Field,
) (_ []Document, err error) {
	var chart *Chart
	if home = filepath.Join(dir, home); entry.Repo == "" || tree.IsDir(home) {
		chart, err = o.LocalChart(ctx, tree, home)
	} else {
		chart, err = o.RemoteChart(ctx, helm.Ref{Repository: entry.Repo, Name: entry.Name, Version: entry.Version})
	}
	if err != nil {
		return nil, err
	}
	chart.Options.ReleaseName, chart.Options.Namespace = cmp.Or(entry.ReleaseName, entry.NameTemplate), entry.Namespace
	chart.Target(entry.KubeVersion, entry.ApiVersions)
	mergeFile := func(name string) error {
		if result.IsLocalFile(name) {
			file, err := o.ReadFile(tree, filepath.Join(dir, name))
			return cmp.Or(err, chart.MergeFile(file))
		}
		return fmt.Errorf("the values file %s is remote, and is not fetched", repo.WithoutLogin(name))
	}
	mergeInline := func() error {
		chart.Merge(loader.MergeMaps(nil, entry.ValuesInline), inline)
		return nil
	}
	mergeOwn := func() error {
		if entry.ValuesFile != "" {
			return mergeFile(entry.ValuesFile)
		}
		if entry.ValuesMerge != "merge" {
			return nil
		}
		defaults, err := chart.Files(ctx, chartutil.ValuesfileName)
		for _, file := range defaults {
			err = cmp.Or(err, chart.MergeFile(file))
		}
		return err
	}
	switch mode := cmp.Or(entry.ValuesMerge, "override"); {
	case mode == "override", mode == "replace" && len(entry.ValuesInline) == 0:
		err = cmp.Or(mergeOwn(), mergeInline())
	case mode == "merge":
		err = cmp.Or(mergeInline(), mergeOwn())
	case mode == "replace":
		err = mergeInline()
	default:
		err = errors.New("valuesMerge must be merge, override or replace")
	}
	for _, name := range entry.AdditionalValuesFiles {
		err = cmp.Or(err, mergeFile(name))
	}
	if err != nil {
		return nil, err
	}
	return o.Render(ctx, chart)
}
