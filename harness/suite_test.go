package harness

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnUnprovenGuaranteeFailsTheTestThatASkipOnlySkips(t *testing.T) {
	judge := func(outcome Outcome) *testing.T {
		inner, done := new(testing.T), make(chan struct{})
		go func() { // a skip ends its goroutine
			defer close(done)
			Passes(t.Context(), inner, Result{Outcome: outcome})
		}()
		<-done
		return inner
	}
	assert.True(t, judge(Outcome{Status: Skipped, Unproven: []string{"minZones"}}).Failed())
	skipped := judge(Outcome{Status: Skipped})
	assert.True(t, skipped.Skipped())
	assert.False(t, skipped.Failed())
}
