package report

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/internal/model/result"
)

func TestAFileWithSeveralFaultsIsOneInput(t *testing.T) {
	r := &result.Report{Errors: []result.InputError{{File: "a.yaml", Line: 1, Message: "x"}, {File: "a.yaml", Line: 2, Message: "y"}}}
	assert.Equal(t, "nothing was checked; 1 input could not be read", summaryLine(r))
	r.Errors = append(r.Errors, result.InputError{File: "b.yaml", Message: "x"}, result.InputError{Message: "x"}, result.InputError{Message: "y"})
	assert.Equal(t, "nothing was checked; 4 inputs could not be read", summaryLine(r))
}
