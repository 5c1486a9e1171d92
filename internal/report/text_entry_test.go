package report

import (
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/model/result"
)

func twoJobs() *result.Report {
	findings := []result.Finding{
		{Rule: "w", Severity: result.Warning, Object: "Job/a", File: "0.yaml", Message: "beware"},
		{Rule: "i", Severity: result.Info, Object: "Job/a", File: "0.yaml", Message: "by the way"},
	}
	for _, name := range []string{"a", "b"} {
		for _, field := range []string{"nodeSelector", "tolerations"} {
			findings = append(findings, result.Finding{
				Rule: "e", Severity: result.Error, Object: "Job/" + name, File: name + ".yaml", Path: "spec." + field,
				Message: "no " + field, Fix: "Add it.",
			})
		}
	}
	return finished(result.Report{Summary: result.Summary{Workloads: 2}, Findings: findings})
}

func TestOneCauseIsOneEntryAndErrorsComeFirst(t *testing.T) {
	assert.Equal(t, `error  2 objects  [e]
  no nodeSelector
  no tolerations
    Job/a  a.yaml
    Job/b  b.yaml
  at: spec.nodeSelector, spec.tolerations
  fix: Add it.

warning  Job/a  0.yaml  [w]
  beware

2 workloads checked: 4 errors, 1 warning, 1 info; -v lists the info
`, write(t, "text", twoJobs(), Options{}))
}

func TestInfoIsListedOnRequestAndWhenItFailsTheRun(t *testing.T) {
	assert.Contains(t, write(t, "text", twoJobs(), Options{Text: TextOptions{Verbose: true}}), "by the way")
	assert.Contains(t, write(t, "text", twoJobs(), Options{FailOn: result.Info}), "by the way")
}

func TestNoLineIsWiderThanTheTerminal(t *testing.T) {
	long := strings.Repeat("abcdefghi", 20)
	r := finished(result.Report{Summary: result.Summary{Workloads: 1}, Findings: []result.Finding{{
		Rule: "r", Severity: result.Error, Object: "Job/" + long, File: long, Path: long, Message: long,
		Values: map[string]any{long: long}, Excerpt: []result.SourceLine{{Number: 1, Text: long}},
	}}, Skipped: []result.Skip{{What: long, Reason: long}}})
	for _, report := range []*result.Report{r, checkSample(), testSample(3)} {
		for line := range strings.Lines(write(t, "text", report,
			Options{Text: TextOptions{Width: 60, Verbose: true}})) {
			assert.LessOrEqual(t, utf8.RuneCountInString(strings.TrimSuffix(line, "\n")), 60, line)
		}
	}
}

func TestWrappedFlagsCanBePasted(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no shell")
	}
	f := result.Finding{ValuesFile: "ci/my values.yaml", Values: map[string]any{"a": strings.Repeat(`it's "b", `, 20)}}
	for width := 30; width < 45; width++ {
		p := &printer{width: width}
		p.command(0, "", reproduction(f))
		require.Greater(t, strings.Count(p.out.String(), "\n"), 2)
		words, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\n' `+p.out.String()).Output()
		require.NoError(t, err)
		assert.Equal(t, "-f\nci/my values.yaml\n--set-json\n"+compactJSON(f.Values)+"\n", string(words))
	}
}

func TestAnEntryNamesAReleaseOnlyForItsOwnObjects(t *testing.T) {
	for second, want := range map[string]string{
		"Application/a": "    Job/a  a.yaml\n    Job/b  b.yaml\n  release: Application/a\n\n",
		"Application/b": "    Job/a  a.yaml  release: Application/a\n    Job/b  b.yaml  release: Application/b\n\n",
		"":              "    Job/a  a.yaml  release: Application/a\n    Job/b  b.yaml\n\n",
	} {
		r := finished(result.Report{Summary: result.Summary{Workloads: 2}, Findings: []result.Finding{
			{Rule: "e", Severity: result.Error, Object: "Job/a", File: "a.yaml", Message: "no", Release: "Application/a"},
			{Rule: "e", Severity: result.Error, Object: "Job/b", File: "b.yaml", Message: "no", Release: second},
		}})
		assert.Contains(t, write(t, "text", r, Options{}), want)
	}
}
