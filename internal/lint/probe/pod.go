package probe

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
	"github.com/podfit/podfit/internal/model/result"
)

// pod is a workload of the chart, with what the probe has learnt of it.
type pod struct {
	// renderedWorkload is the workload with no marker set.
	*renderedWorkload
	// enabledBy turns it on, if the user's values do not.
	enabledBy keypath.Settings
	fields    [fieldCount]steering
	// clash is a fault that takes several keys.
	clash *fault
}

// steering is what is known of one field of a pod.
type steering struct {
	// routes each work alone, the most specific first.
	routes     []route
	precedence string
	faults     []*fault
	// doubt says why the probe cannot be sure that no key works.
	doubt string
	// jointly says that markers arrive when several keys are set, although none works alone.
	jointly bool
	// partial is a key of which only a part arrives.
	partial *attempt
	// displacedBy holds keys that, set together, leave the field empty. The first works alone.
	displacedBy []*attempt
}

// route is a key that reaches a pod.
type route struct {
	*attempt
	// pins says that it binds the pod to a pool.
	pins bool
}

// fault is harm that attempts do: findings on what they render, or the reason that they do not.
type fault struct {
	attempts []*attempt
	findings []result.Finding
	err      error
	// templated says that only a value which holds a template does it.
	templated bool
}

func (s *steering) has(k *key) bool {
	return slices.ContainsFunc(s.routes, func(r route) bool { return r.key == k })
}

// open reports whether nothing is known to work or to be broken.
func (s *steering) open() bool { return len(s.routes) == 0 && len(s.faults) == 0 }

// pinned reports whether some key sends the pod to a pool.
func (p *pod) pinned() bool {
	return slices.ContainsFunc(slices.Concat(p.fields[nodeSelector].routes, p.fields[affinity].routes),
		func(r route) bool { return r.pins })
}

func (p *pod) toleratesAll() bool {
	return p.spec != nil && slices.ContainsFunc(p.spec.Tolerations, func(t corev1.Toleration) bool {
		return t.Key == "" && t.Operator == corev1.TolerationOpExists &&
			(t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule)
	})
}

func (p *pod) isTest() bool {
	hook, _ := p.object.Hook()
	return slices.Contains(hook.Events, "test") || slices.Contains(hook.Events, "test-failure")
}

func (p *pod) isDaemonSet() bool {
	standIn, _ := p.object.StandIn()
	_, runsAsOne := standIn.(*appsv1.DaemonSet)
	return runsAsOne || p.object.GetKind() == "DaemonSet"
}

func (p *pod) runsOnce() bool {
	return slices.Contains([]string{"Pod", "Job", "CronJob"}, p.object.GetKind())
}

// specPath is where the workload keeps its pod spec.
func (p *pod) specPath() string {
	_, path, _ := p.object.Template()
	return path
}

// fieldPath is empty if the workload is a mapped resource that has no such field.
func (p *pod) fieldPath(f field) string { return p.object.FieldPath(f.String()) }

// isSingle reports whether the workload has one pod, and no value that gives it more.
func (p *pod) isSingle() bool {
	count, scales := p.object.Scale()
	return (!scales || count <= 1) && !slices.ContainsFunc(p.template.ReadOrder, func(path keypath.Path) bool {
		return strings.Contains(strings.ToLower(path.Name()), "replica")
	})
}
