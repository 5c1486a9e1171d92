package scenario

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
)

func TestTheOutcomeOfAScenario(t *testing.T) {
	const completed = "it was expected to be blocked, and it completed"
	type texts = []string
	for name, c := range map[string]struct {
		expectsBlock    bool
		blockers, unmet texts
		status          result.Status
		message         string
		failures        texts
	}{
		"it passes when it completes":              {status: result.Passed},
		"it fails with each thing that blocked it": {blockers: texts{"a", "b"}, status: result.Failed, message: "a\nb", failures: texts{"a", "b"}},
		"it passes when blocked as expected":       {expectsBlock: true, blockers: texts{"a"}, status: result.Passed, message: "a"},
		"it fails when an expected block is not":   {expectsBlock: true, status: result.Failed, failures: texts{completed}},
		"it fails on an expectation":               {unmet: texts{"x"}, status: result.Failed, failures: texts{"x"}},
		"it gives what blocked it first":           {blockers: texts{"a"}, unmet: texts{"x"}, status: result.Failed, message: "a", failures: texts{"a", "x"}},
		"an expected block excuses no expectation": {
			expectsBlock: true, blockers: texts{"a"}, unmet: texts{"x"}, status: result.Failed, message: "a", failures: texts{"x"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			played := &run{Scenario: suite.Scenario{Action: suite.Drain, Target: suite.Each, Blocked: c.expectsBlock}}
			for _, message := range c.blockers {
				played.blockers = append(played.blockers, result.Failure{Message: message})
			}
			for _, message := range c.unmet {
				played.failures = append(played.failures, result.Failure{Message: message})
			}
			outcome := played.outcome()
			assert.Equal(t, c.status, outcome.Status)
			assert.Equal(t, c.message, outcome.Message)
			assert.Equal(t, len(c.blockers) > 0, outcome.Blocked)
			var failures texts
			for _, failure := range outcome.Failures {
				assert.Equal(t, "drain: each", failure.Scenario)
				failures = append(failures, failure.Message)
			}
			assert.Equal(t, c.failures, failures)
		})
	}
}
