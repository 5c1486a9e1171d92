package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/podfit/podfit/internal/result"
)

// template takes the steps of Helm's client-side install. It calls them itself because the install action insists on
// its own list of API versions.
func (c *Chart) template(ctx context.Context, values map[string]any, opts Options) ([]Document, error) {
	release := opts.release()
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	caps, err := capabilities(opts)
	if err != nil {
		return nil, err
	}
	if wanted := c.loaded.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, caps.KubeVersion.String()) {
		return nil, fmt.Errorf("the chart requires Kubernetes %s, not %s: set --kube-version", wanted, caps.KubeVersion.Version)
	}
	chart := cloneChart(c.loaded)
	if err := chartutil.ProcessDependencies(chart, values); err != nil {
		return nil, err
	}
	scope, err := commonutil.ToRenderValuesWithSchemaValidation(chart, values, release, caps, opts.SkipSchemaValidation)
	if err != nil && strings.Contains(err.Error(), "external schema $ref") {
		// The schema leans on another that is not at hand. That is no fault of the values.
		scope, err = commonutil.ToRenderValuesWithSchemaValidation(chart, values, release, caps, true)
	}
	if err != nil {
		return nil, declined{result.BadInput(c.Path, 0, "%s", strings.TrimSpace(err.Error()))}
	}
	paths := map[string]string{}
	c.nameTemplates(chart, paths)
	files, err := engine.Engine{CustomTemplateFuncs: templateFuncs()}.RenderWithContext(ctx, chart, scope)
	if err != nil {
		return nil, templateError(err, paths)
	}
	return documents(files, paths)
}

func (o Options) release() common.ReleaseOptions {
	release := common.ReleaseOptions{
		Name:      cmp.Or(o.ReleaseName, DefaultReleaseName),
		Namespace: cmp.Or(o.Namespace, DefaultNamespace),
		Revision:  1,
		IsInstall: !o.Upgrade,
		IsUpgrade: o.Upgrade,
	}
	if o.Upgrade {
		release.Revision++
	}
	return release
}

// cloneChart copies what Helm changes while it renders, and shares the files.
func cloneChart(chart *helmchart.Chart) *helmchart.Chart {
	clone, metadata := *chart, *chart.Metadata
	clone.Metadata, clone.Values = &metadata, copyTable(chart.Values)
	if chart.Metadata.Dependencies != nil {
		metadata.Dependencies = make([]*helmchart.Dependency, len(chart.Metadata.Dependencies))
		for i, dependency := range chart.Metadata.Dependencies {
			metadata.Dependencies[i] = new(*dependency)
		}
	}
	clone.SetDependencies()
	for _, sub := range chart.Dependencies() {
		clone.AddDependency(cloneChart(sub))
	}
	return &clone
}

// nameTemplates maps the engine's name for each template to its real path.
func (c *Chart) nameTemplates(chart *helmchart.Chart, paths map[string]string) {
	for _, template := range chart.Templates {
		paths[path.Join(chart.ChartFullPath(), template.Name)] = c.templatePaths[template]
	}
	for _, sub := range chart.Dependencies() {
		c.nameTemplates(sub, paths)
	}
}

// documents puts the engine's output in Helm's install order, with the hooks last.
func documents(files, paths map[string]string) ([]Document, error) {
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	for name, text := range files {
		if bad, ok := errors.AsType[*result.InputError](checkAliases(name, []byte(text))); ok {
			return nil, result.BadInput(paths[name], 0, "%s", bad.Message)
		}
	}
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, outputError(err, files, paths)
	}
	docs := make([]Document, 0, len(manifests)+len(hooks))
	for _, manifest := range manifests {
		docs = append(docs, Document{File: paths[manifest.Name], YAML: []byte(manifest.Content)})
	}
	for _, hook := range hooks {
		docs = append(docs, Document{File: paths[hook.Path], YAML: []byte(hook.Manifest)})
	}
	return docs, nil
}

var templateLocation = regexp.MustCompile(`([^\s("]+/templates/[^\s:)]+):(\d+)(:\d+)?`)

// templateError points at the innermost template line that Helm's message names.
func templateError(err error, paths map[string]string) error {
	message := strings.Join(strings.Fields(err.Error()), " ")
	var bad error
	for _, match := range templateLocation.FindAllStringSubmatchIndex(message, -1) {
		if file, ok := paths[message[match[2]:match[3]]]; ok {
			line, _ := strconv.Atoi(message[match[4]:match[5]]) // the pattern admits only digits
			bad = result.BadInput(file, line, "the chart does not render: %s", strings.TrimLeft(message[match[1]:], "): "))
		}
	}
	if bad == nil {
		return err
	}
	if strings.HasPrefix(message, "execution error at (") { // Helm's words for fail and required
		return declined{bad}
	}
	return bad
}

// declined marks the error of a chart that turns its values down on purpose.
type declined struct{ error }

func (d declined) Unwrap() error { return d.error }

// Declined reports whether a chart turned its values down on purpose: by its schema, or with fail or required.
func Declined(err error) bool {
	_, found := errors.AsType[declined](err)
	return found
}

var outputLocation = regexp.MustCompile(`(?s)^YAML parse error on (.+?): (?:error converting YAML to JSON: yaml: )?(?:line (\d+): )?(.*)`)

// outputError reports a template whose output is not YAML. The parser's line is one of that output, and is called so.
func outputError(err error, files, paths map[string]string) error {
	match := outputLocation.FindStringSubmatch(err.Error())
	if match == nil || files[match[1]] == "" {
		return err
	}
	where := ""
	if match[2] != "" {
		where = " at line " + match[2] + " of the rendered document"
	}
	return result.BadInput(paths[match[1]], 0, "renders to invalid YAML%s: %s", where, match[3])
}
