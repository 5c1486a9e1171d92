package result

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func checked(findings ...Finding) Report {
	return Report{Summary: Summary{Workloads: 1}, Findings: findings}
}

func tested(statuses ...Status) Report {
	var r Report
	for _, status := range statuses {
		r.Cases = append(r.Cases, Case{Status: status})
	}
	return r
}

func withUnreadableInput(r Report) Report {
	r.Errors = []InputError{{File: "a.yaml", Message: "not YAML"}}
	return r
}

func withUnproven(r Report) Report {
	r.Cases = append(r.Cases, Case{Status: Skipped, Unproven: []string{"minZones"}})
	return r
}

func TestExitStatus(t *testing.T) {
	for name, tc := range map[string]struct {
		report Report
		failOn Severity
		want   int
	}{
		"a workload without findings is clean":    {checked(), Error, 0},
		"a warning is clean by default":           {checked(Finding{Severity: Warning}), Error, 0},
		"a warning fails at its level":            {checked(Finding{Severity: Warning}), Warning, 1},
		"an error fails":                          {checked(Finding{Severity: Error}), Error, 1},
		"an expected finding fails nothing":       {checked(Finding{Severity: Error, Expected: true}), Info, 0},
		"a waived finding fails nothing":          {checked(Finding{Severity: Error, Waiver: "known"}), Info, 0},
		"a baselined finding fails nothing":       {checked(Finding{Severity: Error, Baselined: true}), Info, 0},
		"no workload is bad input":                {Report{}, Error, 2},
		"unreadable input outranks a finding":     {withUnreadableInput(checked(Finding{Severity: Error})), Error, 2},
		"a skipped case beside a pass is clean":   {tested(Passed, Skipped), Error, 0},
		"only skipped cases are bad input":        {tested(Skipped, Skipped), Error, 2},
		"an unproven guarantee is not clean":      {withUnproven(tested(Passed)), Error, 2},
		"a failed case outranks an unproven one":  {withUnproven(tested(Failed)), Error, 1},
		"a failed case fails":                     {tested(Passed, Failed), Error, 1},
		"an errored case outranks a failed one":   {tested(Failed, Errored), Error, 3},
		"an errored case outranks the bad inputs": {withUnreadableInput(tested(Errored)), Error, 3},
	} {
		t.Run(name, func(t *testing.T) {
			tc.report.Finish(tc.failOn)
			assert.Equal(t, tc.want, tc.report.ExitStatus(tc.failOn))
		})
	}
}

func TestFinishLeavesNoNull(t *testing.T) {
	r := tested(Passed)
	r.Probes = []Probe{{}, {Pods: []ProbedPod{{}}}}
	r.Finish(Error)
	encoded, err := json.Marshal(r)
	require.NoError(t, err)
	assert.NotContains(t, string(encoded), "null")
}

func TestFinishCountsObjectsInACheck(t *testing.T) {
	r := Report{
		Summary: Summary{Workloads: 4},
		Checked: []Checked{
			{Object: "Job/a", Namespace: "default", File: "prod.yaml"}, {Object: "Job/a", Namespace: "default", File: "test.yaml"},
			{Object: "Job/b", Namespace: "default", File: "b.yaml"}, {Object: "Job/c", Namespace: "default", File: "c.yaml"},
		},
		Findings: []Finding{
			{Object: "Job/a", Namespace: "default", File: "prod.yaml", Severity: Error, Line: 9},
			{Object: "Job/a", Namespace: "default", File: "prod.yaml", Severity: Error, Line: 3},
			{Object: "Job/b", File: "values.yaml", Severity: Error},
			{Object: "PodDisruptionBudget/p", File: "b.yaml", Severity: Error},
			{Object: "Job/c", Namespace: "default", File: "c.yaml", Severity: Error, Waiver: "known"},
			{Object: "Job/c", Namespace: "default", File: "c.yaml", Severity: Error, Baselined: true},
		},
		Skipped: []Skip{{What: "probe", Reason: "too slow"}, {What: "probe", Reason: "too slow"}},
	}
	for range 2 {
		r.Finish(Error)
		assert.Equal(t, Summary{Workloads: 4, Passed: 2, Failed: 3, Skipped: 1, Waived: 1, Baselined: 1}, r.Summary)
		require.Len(t, r.Findings, 4)
		assert.Equal(t, []int{3, 9}, []int{r.Findings[1].Line, r.Findings[2].Line})
		assert.Len(t, r.Suppressed, 2)
	}
}

func TestFinishFailsTheCaseOfAFindingAtTheThreshold(t *testing.T) {
	r := Report{
		Cases: []Case{
			{Suite: "s", Name: "c", Matrix: map[string]any{"tls": true}, Status: Passed},
			{Suite: "s", Name: "c", Matrix: map[string]any{"tls": false}, Status: Passed},
		},
		Findings: []Finding{{Suite: "s", Case: "c [tls=true]", Rule: "r", Object: "Job/a", Message: "m", Severity: Warning}},
	}
	r.Finish(Warning)
	r.Finish(Warning)
	assert.Equal(t, Summary{Passed: 1, Failed: 1}, r.Summary)
	assert.Equal(t, []Failure{{Check: CheckFindings, Workload: "Job/a", Message: "r: m"}}, r.Cases[0].Failures)
}

func TestInputErrorsFindsEveryLeaf(t *testing.T) {
	err := fmt.Errorf("reading: %w", errors.Join(BadInput("a", 1, "x"), errors.New("disk"), BadInput("b", 2, "y")))
	assert.Equal(t, []InputError{{File: "a", Line: 1, Message: "x"}, {File: "b", Line: 2, Message: "y"}}, InputErrors(err))
}
