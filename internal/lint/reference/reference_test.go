package reference_test

import (
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/lint/policy"
	"github.com/podfit/podfit/internal/lint/reference"
	"github.com/podfit/podfit/internal/model/rule"
)

var update = flag.Bool("update", false, "rewrite docs/reference/rules.md")

func rules(t *testing.T) []rule.Rule {
	t.Helper()
	engine, err := policy.New(t.Context(), policy.Options{})
	require.NoError(t, err)
	return engine.Rules()
}

func TestTheReferenceIsCurrent(t *testing.T) {
	const page = "../../../docs/reference/rules.md"
	want, err := reference.Markdown(rules(t))
	require.NoError(t, err)
	if *update {
		require.NoError(t, os.WriteFile(page, []byte(want), 0o600))
	}
	got, err := os.ReadFile(page)
	require.NoError(t, err)
	assert.Equal(t, want, string(got), "run: go test ./internal/lint/reference -update")
}

func TestAnExplanationHasNestedParametersAndBothExamples(t *testing.T) {
	text, err := reference.Explain(rule.Find(rules(t), "required-placement"))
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

func TestAnExampleOfSeveralFilesNamesEach(t *testing.T) {
	text, err := reference.Explain(rule.Find(rules(t), "value-ignored"))
	require.NoError(t, err)
	assert.Contains(t, text, "\nFails\n  # File: Chart.yaml\n  apiVersion: v2\n")
	assert.Contains(t, text, "\n  ---\n  # File: templates/web.yaml\n")
}
