package runner

import (
	"cmp"
	"slices"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/placement/deploy"
	"github.com/podfit/podfit/internal/placement/expect"
	"github.com/podfit/podfit/internal/placement/operator"
	"github.com/podfit/podfit/internal/scheduling"
)

// maxPods bounds the pods of a case, all of which the process holds in memory several times over.
const maxPods = 20_000

// isSmall reports whether a run can afford to be repeatable.
func (p *Prepared) isSmall() bool {
	const most = 100
	return p.mostPods <= most && len(p.nodes()) <= most
}

// checkSize refuses a case that asks for too many pods, at its install or in a scenario.
func (p *Prepared) checkSize() error {
	if err := p.checkPods(p.release, suite.Scenario{}); err != nil {
		return err
	}
	for i, step := range p.Then {
		var err error
		switch step.Action {
		case suite.Scale:
			err = p.checkPods(p.release, step)
		case suite.Upgrade:
			err = p.checkPods(p.upgrades[i], step)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Prepared) checkPods(release []*manifest.Object, step suite.Scenario) error {
	all := slices.Concat(release, p.given)
	var total, most int64
	var largest *manifest.Object
	for i, object := range all {
		if !p.isWorkload(object) {
			continue
		}
		demand := deploy.DemandOf(object, all)
		if object.Mapping() == nil && p.isOperated(object) {
			demand.Replicas = int64(operator.PodsAskedFor(object))
		}
		workload := scheduling.Workload{
			Kind: object.GetKind(), Namespace: object.GetNamespace(),
			Name: cmp.Or(object.GetName(), object.GetGenerateName()),
		}
		if step.Action == suite.Scale && demand.Scales && i < len(release) && expect.Matches(step.Target, workload) {
			demand.Replicas = int64(step.Replicas)
		}
		if total += demand.Pods(); demand.Pods() > most {
			largest, most = object, demand.Pods()
		}
		if most > maxPods { // and before a sum of such counts can overflow
			break
		}
	}
	p.mostPods = max(p.mostPods, total)
	when := ""
	if step.Action != "" {
		when = " in its " + string(step.Action)
	}
	switch {
	case most > maxPods:
		return result.BadInput(p.File, p.Line, "%s asks for %d pods%s, more than the limit of %d for a case",
			largest.Ref(), most, when, maxPods)
	case total > maxPods:
		return result.BadInput(p.File, p.Line,
			"the case asks for %d pods%s, more than the limit of %d; %s has the most, %d",
			total, when, maxPods, largest.Ref(), most)
	}
	return nil
}
