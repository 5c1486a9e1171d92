// Package scaffold drafts the first suite of a chart, a kustomization or plain files.
package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/lint/probe"
	"github.com/podfit/podfit/internal/model/dump"
	"github.com/podfit/podfit/internal/model/manifest"
)

// Input is what a suite is drafted from.
type Input struct {
	Name string
	// Source and ValuesFiles are paths from the working folder.
	Source      string
	ValuesFiles []string
	Values      map[string]any
	// ReleaseName is always written, because a suite's default is not that of `podfit check`.
	ReleaseName string
	// Namespace is written only if it is set.
	Namespace string
	Objects   []*manifest.Object
	// Pinning sends a chart to Dedicated. It is nil for other sources.
	Pinning *probe.Pinning
}

const dedicatedName = "dedicated"

var dedicatedTaint = corev1.Taint{Key: "dedicated", Value: "app", Effect: corev1.TaintEffectNoSchedule}

// Dedicated is the pool that a drafted suite sends a chart to.
func Dedicated() probe.Pool {
	return probe.Pool{
		Labels:      map[string]string{"pool": dedicatedName},
		Tolerations: []corev1.Toleration{probe.Tolerate(dedicatedTaint)},
	}
}

// Draft is a suite that has not been written yet.
type Draft struct {
	Input
	workloads []workload
	pools     []*nodePool
	cases     []*draftCase
	// dump is set if the source is a cluster's dump, which then gives the nodes too.
	dump *dump.Dump
}

type draftCase struct {
	name, comment string
	values        map[string]any
	findings      []string
	expect, then  []*entry
}

// entry is one line of `expect` or `then`.
type entry struct {
	// check is its name in a failure, and pods the workloads that it is about.
	check, pods string
	text        string
	comment     string
	// disabled entries are written as comments.
	disabled bool
	// unverified entries are left out while the draft is run, and so are never disabled.
	unverified bool
	// expect are a scenario's own expectations.
	expect []*entry
}

// New drafts a suite that should pass. Verify makes sure.
func New(in Input) *Draft {
	if found := dump.Read(in.Objects, nil); found != nil {
		return newForDump(in, found)
	}
	d := &Draft{Input: in, workloads: workloadsOf(in.Objects)}
	plain := &draftCase{
		name: "every pod is scheduled", values: in.Values,
		comment: "Each pod must be created and find a node, hooks and test pods too. That needs no expect line.",
	}
	plain.expect = d.addPools()
	if slices.ContainsFunc(d.workloads, func(w workload) bool { return w.longRunning }) {
		plain.then = []*entry{
			{check: "rollout", text: `{rollout: "*"}`, comment: "An update completes."},
			{check: "drain", text: "{drain: each}", comment: "Every node can be drained."},
		}
	}
	d.cases = []*draftCase{plain}
	d.addDedicated()
	return d
}

func (d *Draft) addDedicated() {
	if d.Pinning == nil || !slices.ContainsFunc(d.Pinning.Pods, func(p probe.PinnedPod) bool {
		return p.Missed == ""
	}) {
		return
	}
	dedicated := d.newPool(dedicatedName, Dedicated().Labels)
	dedicated.taint = dedicatedTaint.ToString()
	c := &draftCase{
		name: "the values send it to a dedicated pool", values: loader.MergeMaps(d.Values, d.Pinning.Values),
		comment: "The keys come from `podfit probe`. This case fails once a pod stops following them.",
	}
	for _, p := range d.Pinning.Pods {
		refs := d.refsOf(p.Workload)
		for _, ref := range refs {
			e := onlyOn(ref, dedicated.name)
			if p.Everywhere {
				e.check, e.text = "onEvery", fmt.Sprintf("{pods: %s, onEvery: [%s]}",
					scalar(ref), scalar(dedicated.name))
			}
			if p.Missed != "" && len(refs) == 1 { // of several, Verify finds those that fail
				e.disable(p.Missed)
			}
			if len(refs) == 1 || !slices.ContainsFunc(c.expect, func(had *entry) bool { return had.text == e.text }) {
				c.expect = append(c.expect, e)
			}
		}
	}
	if !slices.ContainsFunc(d.Pinning.Pods, func(p probe.PinnedPod) bool { return p.Missed != "" || p.Everywhere }) {
		c.expect = []*entry{onlyOn("*", dedicated.name)}
	}
	d.cases = append(d.cases, c)
}

// refsOf returns a pattern for each workload of a Kind/name, since the probe names no namespace.
func (d *Draft) refsOf(kindAndName string) []string {
	var refs []string
	for _, w := range d.workloads {
		if strings.HasSuffix(w.ref, "/"+kindAndName) {
			refs = append(refs, w.ref)
		}
	}
	if len(refs) == 0 {
		return []string{kindAndName}
	}
	return refs
}

func onlyOn(pods, pool string) *entry {
	return &entry{
		check: "onlyOn", pods: pods, text: fmt.Sprintf("{pods: %s, onlyOn: [%s]}", scalar(pods), scalar(pool)),
	}
}

func (e *entry) disable(reason string) { e.disabled, e.comment = true, "Fails today: "+reason }
