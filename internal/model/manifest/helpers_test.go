package manifest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
)

func indent(text string, spaces int) string {
	pad := strings.Repeat(" ", spaces)
	return pad + strings.ReplaceAll(strings.Trim(text, "\n"), "\n", "\n"+pad) + "\n"
}

// workload writes a valid object of a kind, with more lines after the container in its pod spec.
func workload(kind, more string) string {
	spec := "containers:\n  - name: main\n    image: app\n" + strings.Trim(more, "\n")
	head := "apiVersion: " + checkedKinds[kind].apiVersion + "\nkind: " + kind + "\nmetadata:\n  name: web\nspec:\n"
	template := func(spec string) string {
		return "template:\n  metadata:\n    labels: {app: web}\n  spec:\n" + indent(spec, 4)
	}
	switch kind {
	case "Pod":
		return head + indent(spec, 2)
	case "Job":
		return head + indent(template("restartPolicy: Never\n"+spec), 2)
	case "CronJob":
		return head + "  schedule: '@daily'\n  jobTemplate:\n    spec:\n" + indent(template("restartPolicy: Never\n"+spec), 6)
	case "ReplicationController":
		return head + "  selector: {app: web}\n" + indent(template(spec), 2)
	}
	return head + "  selector: {matchLabels: {app: web}}\n" + indent(template(spec), 2)
}

func decodeText(t *testing.T, text string, opts Options) ([]*Object, []result.Finding) {
	t.Helper()
	objects, findings, err := Decode(yamldoc.Split("in.yaml", []byte(text)), opts)
	require.NoError(t, err)
	return objects, findings
}

func decodeOne(t *testing.T, text string) (*Object, []result.Finding) {
	t.Helper()
	objects, findings := decodeText(t, text, Options{})
	require.Len(t, objects, 1)
	return objects[0], findings
}

// brief gives each finding as "rule path", with the path's prefix cut.
func brief(findings []result.Finding, prefix string) []string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, f.Rule+" "+strings.TrimPrefix(f.Path, prefix))
	}
	return lines
}
