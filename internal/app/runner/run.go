package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/podfit/podfit/internal/source/render"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/placement/deploy"
	"github.com/podfit/podfit/internal/placement/expect"
	"github.com/podfit/podfit/internal/placement/operator"
	"github.com/podfit/podfit/internal/scheduling"
)

// Cluster is what a case needs of a running cluster.
type Cluster interface {
	// Reset empties the cluster and makes its workers these nodes. It may return a cluster.UnsupportedError.
	Reset(ctx context.Context, nodes []*corev1.Node) error
	// StandInImage is the image that replaces every container, or "" if no container runs.
	StandInImage() string
	KubernetesRestConfig() *rest.Config
	GetKubeconfig() string
}

// Runner runs cases, one at a time on each cluster.
type Runner struct {
	Checker *check.Checker
	// AllowExec lets a suite start the command of its operator.
	AllowExec bool
	// Operator, if set, runs in the place of that command.
	Operator operator.Func

	mu      sync.Mutex
	clients map[Cluster]clients
}

// clients serve a cluster until it is created anew, with another address or token.
type clients struct {
	api         *cluster.API
	host, token string
}

// Run installs a case on the cluster and judges it. The report holds that one case.
func (r *Runner) Run(ctx context.Context, cluster Cluster, p *Prepared) *result.Report {
	run := &caseRun{Prepared: p, runner: r, cluster: cluster, outcome: caseOf(p.Case), skipped: slices.Clone(p.skipped)}
	defer run.closeSite() // a panic must not leave an operator running
	run.judgeFindings()
	err := untilFailure(ctx, cluster, run.place)

	report := &result.Report{Findings: p.findings}
	unsupported, isUnsupported := errors.AsType[*cluster.UnsupportedError](err)
	switch {
	case isUnsupported:
		run.skip(result.Skip{What: "placement", Reason: unsupported.Reason})
	case result.IsBadInput(err):
		report.Errors = result.InputErrors(inCase(p.Case, err))
		run.skip(result.Skip{What: "placement", Reason: err.Error()})
	case err != nil:
		run.outcome.Status, run.outcome.Reason = result.Errored, err.Error()
	}
	if p.ruleErr != nil {
		report.Errors = append(report.Errors, result.InputErrors(inCase(p.Case, p.ruleErr))...)
		run.skip(result.Skip{What: "rules", Reason: p.ruleErr.Error()})
	}
	if len(run.outcome.Failures) > 0 && run.outcome.Status != result.Errored {
		run.outcome.Status, run.outcome.Reason = result.Failed, ""
	}
	run.closeSite()
	for _, skip := range run.skipped {
		report.Skipped = append(report.Skipped, result.Skip{What: fmt.Sprintf("%s: %s: %s", p.Suite, p.Title(), skip.What), Reason: skip.Reason})
	}
	report.Cases, report.Summary.Workloads = []result.Case{run.outcome}, run.workloads()
	return report
}

// caseRun is one case under way.
type caseRun struct {
	*Prepared
	runner   *Runner
	cluster  Cluster
	site     *deploy.Site
	running  *operator.Operator
	follower *operator.Follower
	outcome  result.Case
	skipped  []result.Skip
}

// skip records something that the case asks for and that was not checked, so the case has not passed.
func (c *caseRun) skip(skip result.Skip) {
	c.skipped = append(c.skipped, skip)
	if skip.Unproven {
		c.outcome.Unproven = append(c.outcome.Unproven, skip.What+": "+skip.Reason)
	}
	if c.outcome.Status == result.Passed {
		c.outcome.Status, c.outcome.Reason = result.Skipped, skip.What+": "+skip.Reason
	}
}

func (c *caseRun) fail(failures ...result.Failure) {
	c.outcome.Failures = append(c.outcome.Failures, failures...)
}

func (c *caseRun) judgeFindings() {
	for _, finding := range c.findings {
		if finding.Fails(result.Error) {
			c.fail(finding.Failure())
		}
	}
	for _, id := range c.Findings {
		if !slices.ContainsFunc(c.findings, func(finding result.Finding) bool { return finding.Rule == id }) {
			c.fail(result.Failure{Check: result.CheckFindings, Message: fmt.Sprintf("the case expects the rule %s to fire, and it did not", id)})
		}
	}
}

func (c *caseRun) place(ctx context.Context) error {
	if c.Operator != nil && !c.runner.AllowExec && c.runner.Operator == nil {
		return cluster.Unsupported("the suite starts the program %q, which needs --allow-exec", c.Operator.Command[0])
	}
	if err := c.install(ctx); err != nil {
		return err
	}
	c.fail(c.lostFields()...)
	record, uninstalled, err := c.site.RunLaterHooks(ctx)
	if err != nil {
		return err
	}
	c.judgeRefusals(record)
	c.describe(record)
	for _, skip := range c.site.NotModelled() {
		c.skip(skip)
	}
	failures, skips, err := expect.Install(ctx, record, c.Expect)
	c.fail(failures...)
	for _, skip := range skips {
		c.skip(skip)
	}
	if err != nil {
		return err
	}
	return c.playScenarios(ctx, record, !uninstalled)
}

// install makes a fresh deployment of the case.
func (c *caseRun) install(ctx context.Context) error {
	c.closeSite()
	if err := c.cluster.Reset(ctx, c.nodes()); err != nil {
		return err
	}
	api, err := c.runner.connect(c.cluster)
	if err != nil {
		return err
	}
	c.site, err = deploy.Open(ctx, deploy.Options{
		API: api, Pools: c.Pools, StandInImage: c.cluster.StandInImage(), Operated: operator.Kinds(c.crds), IsWorkload: c.isWorkload,
		Input: slices.Concat(c.given, c.release), Installer: c.Installer, Namespace: c.Namespace, IsChart: c.isChart(),
		Given: c.given,
	})
	if err != nil {
		return err
	}
	if err := c.startOperator(ctx); err != nil {
		return err
	}
	if err := c.site.Give(ctx, c.given); err != nil {
		return err
	}
	return c.site.Install(ctx, c.release)
}

func (c *caseRun) isChart() bool {
	sources, _ := render.Discover(c.Source) // it has been rendered
	return len(sources) == 1 && sources[0].Kind == render.HelmChart
}

func (c *caseRun) closeSite() {
	c.stopOperator()
	if c.site != nil {
		c.site.Close()
		c.site = nil
	}
}

// connect keeps a cluster's clients from case to case, as each new one has to discover the API.
func (r *Runner) connect(cluster Cluster) (*cluster.API, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	config := cluster.KubernetesRestConfig()
	if known := r.clients[cluster]; known.api != nil && config != nil && known.host == config.Host && known.token == config.BearerToken {
		return known.api, nil
	}
	api, err := cluster.Connect(config)
	if err != nil {
		return nil, err
	}
	api.Caches, _ = cluster.(cluster.Caches)
	if r.clients == nil {
		r.clients = map[Cluster]clients{}
	}
	r.clients[cluster] = clients{api, config.Host, config.BearerToken}
	return api, nil
}

// judgeRefusals fails what Kubernetes would not have, unless the case expects or waives the finding that says so.
func (c *caseRun) judgeRefusals(record *scheduling.Record) {
	for _, item := range c.site.Refused() {
		isExcused := func(finding result.Finding) bool {
			return finding.Object == item.String() && finding.Rule == manifest.InvalidField && !finding.Fails(result.Info)
		}
		if slices.ContainsFunc(c.findings, isExcused) {
			c.skipped = append(c.skipped, result.Skip{What: item.String(), Reason: item.Refusal})
		} else if shortfall, ownsPods := item.Shortfall(); ownsPods {
			record.Shortfalls = append(record.Shortfalls, shortfall)
		} else {
			c.fail(result.Failure{Check: result.CheckScheduled, Workload: item.String(), Message: item.String() + " cannot be installed: " + item.Refusal})
		}
	}
}
