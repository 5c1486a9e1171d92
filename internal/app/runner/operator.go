package runner

import (
	"context"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/placement/operator"
	"github.com/podfit/podfit/internal/source/helm"
)

// prepareOperator reads the CRDs. Those of the release are installed too, as the operator may watch their kinds.
func (r *Runner) prepareOperator(ctx context.Context, p *Prepared) error {
	if p.Operator == nil {
		return nil
	}
	loaded, err := r.Checker.Load(ctx, p.Operator.CRDs, helm.Options{KubeVersion: p.KubeVersion})
	if err != nil {
		return err
	}
	if len(operator.CRDs(loaded.Objects...)) == 0 {
		return result.BadInput(p.File, p.Line, "operator.crds holds no CustomResourceDefinition")
	}
	p.crds = operator.CRDs(slices.Concat(loaded.Objects, p.given, p.release)...)
	// The operator's own pods are judged, so a missing mapping leaves nothing unchecked.
	p.skipped = slices.DeleteFunc(p.skipped, func(skip result.Skip) bool {
		return slices.ContainsFunc(p.release, func(object *manifest.Object) bool {
			own, skipped := object.Skip()
			return skipped && own == skip && p.isOperated(object)
		})
	})
	return nil
}

func (p *Prepared) isOperated(object *manifest.Object) bool {
	return slices.Contains(operator.Kinds(p.crds), object.GroupVersionKind().GroupKind())
}

func (p *Prepared) isWorkload(object *manifest.Object) bool {
	return object.IsWorkload() || object.Mapping() != nil || p.isOperated(object) && operator.AsksForPods(object)
}

// startOperator gives each deployment a new operator, whose caches hold nothing of the last.
func (c *caseRun) startOperator(ctx context.Context) (err error) {
	if c.Operator == nil {
		return nil
	}
	if err := operator.InstallCRDs(ctx, c.installation.API, c.crds); err != nil {
		return err
	}
	if c.installation.API.HasKubelets {
		if err := operator.InstallStandIns(ctx, c.api); err != nil {
			return err
		}
	}
	if c.runner.Operator != nil {
		c.running = operator.StartFunc(ctx, c.runner.Operator, rest.CopyConfig(c.api.Config))
	} else if c.running, err = operator.StartCommand(c.Operator, c.api.Kubeconfig); err != nil {
		return err
	}
	c.follower = operator.Follow(c.running, c.installation)
	return nil
}

// lostFields returns the scheduling fields that the operator has not carried to its pods.
func (c *caseRun) lostFields() []result.Failure {
	if c.follower == nil {
		return nil
	}
	return c.follower.Failures()
}

// stopOperator keeps the log of the first operator under which something went wrong.
func (c *caseRun) stopOperator() {
	if c.running == nil {
		return
	}
	if c.outcome.OperatorLog == "" && (len(c.outcome.Failures) > 0 || c.outcome.Status == result.Errored) {
		c.outcome.OperatorLog = c.running.Log()
	}
	c.running.Stop()
	c.running, c.follower = nil, nil
}
