package report

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/model/result"
)

type sarifResult struct {
	PartialFingerprints struct{ PrimaryLocationLineHash string }
	Locations           []struct {
		PhysicalLocation struct{ Region struct{ StartLine int } }
	}
}

func sarifResults(t *testing.T, findings ...result.Finding) []sarifResult {
	t.Helper()
	var log struct {
		Runs []struct{ Results []sarifResult }
	}
	text := write(t, "sarif", finished(result.Report{Findings: findings}), Options{})
	require.NoError(t, json.Unmarshal([]byte(text), &log))
	require.Len(t, log.Runs[0].Results, len(findings))
	return log.Runs[0].Results
}

func TestAFingerprintFollowsItsFinding(t *testing.T) {
	base := result.Finding{Rule: "r", Object: "Job/a", Namespace: "n", File: "a.yaml", Line: 3, Path: "tolerations[0]"}
	moved, namesake := base, base
	moved.Line, moved.Path, moved.Message = 9, "tolerations[2]", "reworded"
	namesake.Namespace = "other"

	want := sarifResults(t, base)[0].PartialFingerprints
	assert.Equal(t, want, sarifResults(t, moved)[0].PartialFingerprints)
	assert.NotEqual(t, want, sarifResults(t, namesake)[0].PartialFingerprints)
	both := sarifResults(t, base, moved)
	assert.NotEqual(t, both[0].PartialFingerprints, both[1].PartialFingerprints, "like findings stay two alerts")
}

func TestEveryResultHasALine(t *testing.T) {
	for _, file := range []string{"chart/templates/a.yaml", "oci://registry.test/chart", "<stdin>", ""} {
		locations := sarifResults(t, result.Finding{Rule: "r", File: file})[0].Locations
		require.Len(t, locations, 1, file)
		assert.Equal(t, 1, locations[0].PhysicalLocation.Region.StartLine, file)
	}
}
