// Package lifecycle says in which order Helm and Argo CD create, await and delete the objects of a release. It needs
// no cluster.
package lifecycle

import (
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/model/manifest"
)

// Installer is a program that puts a release on a cluster.
type Installer interface {
	Install(objects []*manifest.Object) []Step
	Upgrade(from, to []*manifest.Object) []Step
	// Uninstall returns what happens while the release is still there, and the rest.
	Uninstall(objects []*manifest.Object) (before, after []Step)
	// LaterHooks returns the hooks of each operation that may follow an install and leaves the release in place.
	LaterHooks(objects []*manifest.Object) [][]Step
	// IsHook reports whether the object is a hook for this installer.
	IsHook(object *manifest.Object) bool
}

// Action is what a step does with its objects.
type Action string

// The actions.
const (
	// Apply creates the objects, or updates those that exist.
	Apply Action = "apply"
	// Delete deletes those that exist.
	Delete Action = "delete"
	// Wait waits for them. Helm waits for a hook only if it is a Job or a Pod.
	Wait Action = "wait"
	// WaitHealthy waits as Argo CD does before the next wave, for objects of every kind.
	WaitHealthy Action = "wait until healthy"
)

// Step is one action on some objects.
type Step struct {
	Action  Action
	Objects []*manifest.Object
}

// For returns the installer that a suite names. With no name, the annotations decide: a release that has hooks or
// waves for Argo CD is synced by it.
func For(name string, objects []*manifest.Object) Installer {
	switch {
	case name == "argocd":
		return ArgoCD{}
	case name == "" && slices.ContainsFunc(objects, hasArgoCDOrder):
		return ArgoCD{AlsoHelm: true}
	}
	return Helm{}
}

// step is empty without objects, so that steps can be joined with slices.Concat.
func step(action Action, objects ...*manifest.Object) []Step {
	if len(objects) == 0 {
		return nil
	}
	return []Step{{action, objects}}
}

func only(objects []*manifest.Object, keep func(*manifest.Object) bool) []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return !keep(o) })
}

// dropped returns the objects of from that to lacks.
func dropped(from, to []*manifest.Object) []*manifest.Object {
	kept := map[[2]string]bool{}
	for _, o := range to {
		kept[[2]string{o.GetNamespace(), o.Ref()}] = true
	}
	return only(from, func(o *manifest.Object) bool { return !kept[[2]string{o.GetNamespace(), o.Ref()}] })
}

// annotation returns the items of a comma-separated annotation.
func annotation(o *manifest.Object, key string) []string {
	return strings.FieldsFunc(o.Annotation(key), func(r rune) bool { return r == ',' || r == ' ' })
}
