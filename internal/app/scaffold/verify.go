package scaffold

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/source"
)

// maxRuns is how often a draft is run and changed to agree with the run.
const maxRuns = 5

// Verify runs the draft, and changes it until it passes. If it cannot, it says why.
func (d *Draft) Verify(run func([]suite.Case) (*result.Report, error)) (err error) {
	scratch, err := os.MkdirTemp("", "podfit-init-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	for count := 1; ; count++ {
		cases, err := d.readBack(scratch)
		if err != nil {
			return err
		}
		report, err := run(cases)
		if err != nil {
			return err
		}
		if why := whyNotPassed(report); why == nil || count == maxRuns || !d.accept(report) {
			if d.dump != nil && len(report.Errors) == 0 && report.Cases[0].Status != result.Errored {
				return nil // what is left is for `podfit test` to say of the cluster
			}
			return why
		}
	}
}

// readBack reads the draft as `podfit test` would, through a file in a scratch folder.
func (d *Draft) readBack(scratch string) ([]suite.Case, error) {
	text, err := d.yaml(scratch, false)
	if err != nil {
		return nil, err
	}
	file := filepath.Join(scratch, "draft.suite.yaml")
	if err := os.WriteFile(file, text, 0o600); err != nil {
		return nil, err
	}
	loaded, err := suite.Load(file, source.HoldsChart)
	if err != nil {
		return nil, err
	}
	return loaded.Cases, nil
}

// whyNotPassed says why a run of the draft did not pass, or is nil if it did.
func whyNotPassed(report *result.Report) error {
	if len(report.Errors) > 0 {
		return &report.Errors[0]
	}
	for _, c := range report.Cases {
		reason := c.Reason
		if len(c.Failures) > 0 {
			reason = c.Failures[0].Message
		}
		switch {
		case holds(c):
		case c.Status == result.Errored:
			return fmt.Errorf("the drafted case %q errored: %s", c.Name, reason)
		default:
			return result.BadInput("",
				0, "found no suite that passes today, and wrote none; `podfit check` may say more: %s", reason)
		}
	}
	return nil
}

// holds reports whether all of a case that podfit can judge has passed.
func holds(c result.Case) bool { return c.Status == result.Passed || c.PartlyJudged }

// accept changes the draft to agree with a run of it, keeping each fault in sight as a comment.
// It reports whether it changed anything.
func (d *Draft) accept(report *result.Report) bool {
	changed := false
	for _, ran := range report.Cases {
		at := slices.IndexFunc(d.cases, func(c *draftCase) bool { return c.name == ran.Name })
		if at < 0 || holds(ran) {
			continue
		}
		c := d.cases[at]
		for _, f := range report.Findings {
			if ran.Owns(f) && f.Severity == result.Error && !f.Suppressed() && !slices.Contains(c.findings, f.Rule) {
				c.findings, changed = append(c.findings, f.Rule), true
			}
		}
		for _, failure := range ran.Failures {
			changed = d.acceptFailure(c, ran, failure) || changed
		}
		if ran.Status != result.Failed && d.dump == nil {
			changed = disableAll(c.then, ran.Reason, func(*entry) bool { return true }) || changed
		}
	}
	return changed
}

func (d *Draft) acceptFailure(c *draftCase, ran result.Case, failure result.Failure) bool {
	if failure.Check != result.CheckScheduled || failure.Scenario != "" {
		entries := slices.Concat(c.expect, c.then)
		for _, scenario := range c.then {
			entries = append(entries, scenario.expect...)
		}
		return disableAll(entries, failure.Message, func(e *entry) bool {
			return e.check == failure.Check &&
				(e.pods == "" || e.pods == "*" || strings.HasSuffix("/"+failure.Workload, "/"+e.pods))
		})
	}
	if failure.Workload == "" || slices.ContainsFunc(c.expect, func(e *entry) bool {
		return e.check == "pending" && e.pods == failure.Workload
	}) {
		return false
	}
	c.expect = append(c.expect, &entry{
		check: "pending", pods: failure.Workload, comment: "Fix this, then delete the line: " + failure.Message,
		text: fmt.Sprintf("{pods: %s, pending: %d}", scalar(failure.Workload), d.pending(ran, failure.Workload)),
	})
	return true
}

func disableAll(entries []*entry, reason string, matches func(*entry) bool) (changed bool) {
	for _, e := range entries {
		if !e.disabled && matches(e) {
			e.disable(reason)
			changed = true
		}
	}
	return changed
}

// pending counts a workload's pods that are unbound or were never created.
func (d *Draft) pending(ran result.Case, ref string) int {
	bound, unbound, wanted := 0, 0, 0
	for _, pod := range ran.Pods {
		switch {
		case pod.Workload != ref:
		case pod.Node == "":
			unbound++
		default:
			bound++
		}
	}
	for _, w := range d.workloads {
		if w.ref == ref {
			wanted += w.replicas
		}
	}
	return max(unbound, wanted-bound)
}
