package reference_test

import (
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/lint/reference"
)

var update = flag.Bool("update", false, "rewrite docs/reference/rules.md")

func entries(t *testing.T) []reference.Entry {
	t.Helper()
	checker, err := check.New(t.Context(), check.Options{})
	require.NoError(t, err)
	return reference.Entries(checker.Rules(), checker.Engine())
}

func TestTheReferenceIsCurrent(t *testing.T) {
	const page = "../../../docs/reference/rules.md"
	want, err := reference.Markdown(entries(t))
	require.NoError(t, err)
	if *update {
		require.NoError(t, os.WriteFile(page, []byte(want), 0o600))
	}
	got, err := os.ReadFile(page)
	require.NoError(t, err)
	assert.Equal(t, want, string(got), "run: go test ./internal/lint/reference -update")
}

func TestEveryRuleGivesItsReasonAndItsFix(t *testing.T) {
	for _, e := range entries(t) {
		assert.NotEmpty(t, e.Summary, e.ID)
		assert.NotEmpty(t, e.Reason, e.ID)
		assert.NotEqual(t, e.Summary, e.Reason, e.ID)
		assert.NotEmpty(t, e.Fix, e.ID)
	}
}

func TestAnExplanationHasNestedParametersAndBothExamples(t *testing.T) {
	all := entries(t)
	text, err := reference.Explain(all[slices.IndexFunc(all, func(e reference.Entry) bool { return e.ID == "required-placement" })])
	require.NoError(t, err)
	for _, part := range []string{
		"required-placement: error, opt-in\n",
		"  placements[].workloads (list of strings, required): Patterns of Kind/name",
		"\nIn podfit.yaml\n  rules:\n    required-placement:\n      parameters:\n",
		"\nFails\n  # The pod is let onto the pool", "\nPasses\n",
	} {
		assert.Contains(t, text, part)
	}
}
