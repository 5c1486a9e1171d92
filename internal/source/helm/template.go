package helm

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/model/kubeversion"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/model/yamlerror"
	"github.com/podfit/podfit/internal/source/render"
)

// release is the part of Options, other than the values, that the child needs.
type release struct {
	common.ReleaseOptions
	KubeVersion          string
	APIVersions          []string
	Installed            []map[string]any
	SkipSchemaValidation bool
	SkipCRDs             bool
}

func (o Options) release() release {
	r := release{
		ReleaseOptions: common.ReleaseOptions{
			Name:      cmp.Or(o.ReleaseName, DefaultReleaseName),
			Namespace: cmp.Or(o.Namespace, DefaultNamespace),
			Revision:  1,
			IsInstall: !o.Upgrade,
			IsUpgrade: o.Upgrade,
		},
		KubeVersion: o.KubeVersion, APIVersions: o.APIVersions, Installed: o.Installed,
		SkipSchemaValidation: o.SkipSchemaValidation, SkipCRDs: o.SkipCRDs,
	}
	if o.Upgrade {
		r.Revision++
	}
	return r
}

// template takes the steps of Helm's client-side install. It calls them itself because the install action insists on
// its own list of API versions.
func (c *loadedChart) template(values map[string]any, r release, at func(string)) ([]yamldoc.Document, error) {
	version, err := common.ParseKubeVersion(cmp.Or(r.KubeVersion, kubeversion.Default))
	if err != nil {
		return nil, err
	}
	if wanted := c.loaded.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, version.String()) {
		return nil, fmt.Errorf("the chart requires Kubernetes %s, not %s: set --kube-version", wanted, version.Version)
	}
	p, err := c.prepare(values, r)
	if err != nil {
		return nil, err
	}
	files, err := renderRevision(r.Revision, func(random *randomness) (map[string]string, error) {
		return p.execute(nil, nil, random, at)
	})
	if err != nil {
		return nil, templateError(err, p.paths)
	}
	return documents(files, p.paths)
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
func (c *loadedChart) nameTemplates(chart *helmchart.Chart, paths map[string]string) {
	for _, template := range chart.Templates {
		paths[path.Join(chart.ChartFullPath(), template.Name)] = c.templatePaths[template]
	}
	for _, sub := range chart.Dependencies() {
		c.nameTemplates(sub, paths)
	}
}

// splitOutput cuts a template's output where Helm does, which unlike YAML takes `---text` for a separator.
// Helm's SplitManifests does the same with a regular expression, which is too slow for the probe's many renders.
func splitOutput(file, text string) (docs []yamldoc.Document) {
	add := func(part string) {
		if part = strings.TrimLeftFunc(part, unicode.IsSpace); part != "" {
			docs = append(docs, yamldoc.Document{File: file, YAML: []byte(part)})
		}
	}
	rest := strings.TrimPrefix(strings.TrimLeftFunc(text, unicode.IsSpace), "---")
	for at := strings.Index(rest, "\n---"); at >= 0; at = strings.Index(rest, "\n---") {
		add(rest[:at+1])
		rest = rest[at+len("\n---"):]
	}
	add(rest)
	return docs
}

// documents puts the engine's output in Helm's install order, with the hooks last.
func documents(files, paths map[string]string) ([]yamldoc.Document, error) {
	for name, text := range files {
		if !yamldoc.MayHaveAliases([]byte(text)) {
			continue
		}
		for _, doc := range splitOutput(paths[name], text) {
			if err := doc.CheckAliases(); err != nil {
				return nil, err
			}
		}
	}
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, outputError(err, files, paths)
	}
	docs := make([]yamldoc.Document, 0, len(manifests)+len(hooks))
	for _, manifest := range manifests {
		docs = append(docs, yamldoc.Document{File: paths[manifest.Name], YAML: []byte(manifest.Content)})
	}
	for _, hook := range hooks {
		docs = append(docs, yamldoc.Document{File: paths[hook.Path], YAML: []byte(hook.Manifest)})
	}
	return docs, nil
}

var (
	templateLocation = regexp.MustCompile(`([^\s("]+/templates/[^\s:)]+):(\d+)(:\d+)?`)
	endlessInclude   = regexp.MustCompile(`nested reference name: (.*?): unable to execute template`)
)

// templateError points at the innermost template line that Helm's message names.
func templateError(err error, paths map[string]string) error {
	message := strings.Join(strings.Fields(err.Error()), " ")
	var bad *result.InputError
	for _, match := range templateLocation.FindAllStringSubmatchIndex(message, -1) {
		if file, ok := paths[message[match[2]:match[3]]]; ok {
			line, _ := strconv.Atoi(message[match[4]:match[5]]) // the pattern admits only digits
			bad = &result.InputError{File: file, Line: line, Message: strings.TrimLeft(message[match[1]:], "): ")}
		}
	}
	if bad == nil {
		return err
	}
	if match := endlessInclude.FindStringSubmatch(bad.Message); match != nil {
		bad.Message = fmt.Sprintf("the template %q includes itself without end", match[1])
	}
	bad.Message = "the chart does not render: " + bad.Message
	if strings.HasPrefix(message, "execution error at (") { // Helm's words for fail and required
		return render.Decline(bad)
	}
	return bad
}

var outputLocation = regexp.MustCompile(`(?s)^YAML parse error on (.+?): (.*)`)

// outputError reports a template whose output is not YAML. The line is one of that output, and is called so.
func outputError(err error, files, paths map[string]string) error {
	match := outputLocation.FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	for _, doc := range splitOutput(paths[match[1]], files[match[1]]) {
		if err := yaml.Unmarshal(doc.YAML, &releaseutil.SimpleHead{}); err != nil {
			where := ""
			line, cause := yamlerror.Locate(doc.YAML, err)
			if line > 0 {
				where = fmt.Sprintf(" at line %d of the rendered document", line)
			}
			return doc.BadInput(0, "renders to invalid YAML%s: %s", where, cause)
		}
	}
	return err
}
