package runner

import (
	"github.com/podfit/podfit/internal/manifest"
	"github.com/podfit/podfit/internal/placement/lifecycle"
)

// installed lists what the install leaves for the templates of an upgrade to look up, once it has been rendered.
// Argo CD renders with no cluster, so its templates find nothing.
func (p *Prepared) installed() []map[string]any {
	helm, isHelm := lifecycle.For(p.Installer, p.release).(lifecycle.Helm)
	if !isHelm {
		return nil
	}
	exists := map[*manifest.Object]bool{}
	for _, step := range helm.Install(p.release) {
		for _, o := range step.Objects {
			exists[o] = step.Action != lifecycle.Delete
		}
	}
	var objects []map[string]any
	for _, o := range p.release {
		if exists[o] {
			objects = append(objects, o.Object)
		}
	}
	return objects
}
