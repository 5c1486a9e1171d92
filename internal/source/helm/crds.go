package helm

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/render"
)

// definition is what discovery takes from a CustomResourceDefinition, or from a list of them.
type definition struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Spec       struct {
		Group string `json:"group"`
		Names struct {
			Kind string `json:"kind"`
		} `json:"names"`
		// Version is v1beta1's form for a single one.
		Version  string `json:"version"`
		Versions []struct {
			Name   string `json:"name"`
			Served bool   `json:"served"`
		} `json:"versions"`
	} `json:"spec"`
	Items []definition `json:"items"`
}

const crdKind = "CustomResourceDefinition"

// apis lists group/version and group/version/Kind for each version that is served.
func (d definition) apis() (apis []string) {
	for _, item := range d.Items {
		apis = append(apis, item.apis()...)
	}
	if d.Kind != crdKind || !strings.HasPrefix(d.APIVersion, "apiextensions.k8s.io/") {
		return apis
	}
	add := func(version string) {
		apis = append(apis, d.Spec.Group+"/"+version, d.Spec.Group+"/"+version+"/"+d.Spec.Names.Kind)
	}
	for _, version := range d.Spec.Versions {
		if version.Served {
			add(version.Name)
		}
	}
	if len(d.Spec.Versions) == 0 && d.Spec.Version != "" {
		add(d.Spec.Version)
	}
	return apis
}

// OwnAPIs lists the API versions that installing the chart adds through its crds/ folders.
func (c *Chart) OwnAPIs(ctx context.Context, opts Options) ([]string, error) {
	values, err := opts.MergedValues()
	if err != nil {
		return nil, err
	}
	own, err := c.ask(ctx, request{Step: ownAPIsStep, Values: values}, nil)
	return own.APIs, render.AsBadInput(c.Path, err)
}

// ownAPIs lists what crds/ adds, in the chart and in the subcharts that are on. Helm installs those before it asks
// the cluster for its API versions.
func (c *loadedChart) ownAPIs(chart *helmchart.Chart) (apis []string) {
	for _, crd := range chart.CRDObjects() {
		once, _ := c.crdAPIs.LoadOrStore(crd.File, sync.OnceValue(func() []string {
			found, err := definedAPIs(withoutSchemas(crd.File.Data))
			if err != nil { // a schema may have held an anchor
				found, _ = definedAPIs(crd.File.Data) // what does not parse defines nothing
			}
			return found
		}))
		apis = append(apis, once.(func() []string)()...)
	}
	return apis
}

func definedAPIs(text []byte) (apis []string, err error) {
	if err := yamldoc.CheckFileAliases("", text); err != nil {
		return nil, err
	}
	for decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), 4096); ; {
		var d definition
		if err := decoder.Decode(&d); errors.Is(err, io.EOF) {
			return apis, nil
		} else if err != nil {
			return apis, err
		}
		apis = append(apis, d.apis()...)
	}
}

// withoutSchemas drops the lines under each openAPIV3Schema key, which take longer to parse than a chart to render.
func withoutSchemas(text []byte) (kept []byte) {
	schemaIndent := -1
	for line := range bytes.Lines(text) {
		indent, content := len(line)-len(bytes.TrimLeft(line, " ")), bytes.TrimSpace(line)
		if schemaIndent >= 0 && (indent > schemaIndent || len(content) == 0 || content[0] == '#') {
			continue
		}
		kept, schemaIndent = append(kept, line...), -1
		if string(content) == "openAPIV3Schema:" {
			schemaIndent = indent
		}
	}
	return kept
}
