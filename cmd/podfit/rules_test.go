package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/model/result"
)

func runRules(t *testing.T, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	status = run(t.Context(), append([]string{"rules"}, args...), strings.NewReader(""), &out, &errs)
	return status, out.String(), errs.String()
}

func TestRulesListsRegoAndGoRulesAlike(t *testing.T) {
	status, stdout, _ := runRules(t)
	assert.Equal(t, result.ExitClean, status)
	assert.Regexp(t, `(?m)^duplicate-key +error +A scheduling key`, stdout)
	assert.Regexp(t, `(?m)^require-spread +warning, opt-in +Replicas`, stdout)
}

func TestRulesExplainsOneAsJSON(t *testing.T) {
	_, stdout, _ := runRules(t, "node-name-pinned", "-o", "json")
	var entry map[string]any
	require.NoError(t, json.Unmarshal([]byte(stdout), &entry))
	assert.Equal(t, "warning", entry["level"])
	assert.Contains(t, entry["fix"], "nodeSelector")
	assert.Contains(t, entry["failingExample"], "nodeName: worker-1")
}

func TestRulesRefusesAnUnknownIDOrFormat(t *testing.T) {
	for _, args := range [][]string{{"no-such-rule"}, {"-o", "sarif"}} {
		status, stdout, stderr := runRules(t, args...)
		assert.Equal(t, result.ExitBadInput, status)
		assert.Empty(t, stdout)
		assert.Contains(t, stderr, args[len(args)-1])
	}
}
