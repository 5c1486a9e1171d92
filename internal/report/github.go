package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/podfit/podfit/internal/model/result"
)

var (
	annotationLevel = map[result.Severity]string{
		result.Error: "error", result.Warning: "warning", result.Info: "notice",
	}
	escapeData     = strings.NewReplacer("%", "%25", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// GitHub writes one workflow command for each problem, which GitHub Actions shows on the pull request's lines.
func GitHub(w io.Writer, r *result.Report, opts Options) error {
	var out strings.Builder
	annotate := func(level result.Severity, file string, line int, title, message string) {
		place := ""
		if result.IsLocalFile(file) {
			name, _ := opts.rooted(file)
			place = "file=" + escapeProperty.Replace(PlainLine(name)) + ","
			if line > 0 {
				place += fmt.Sprintf("line=%d,", line)
			}
		}
		fmt.Fprintf(&out, "::%s %stitle=%s::%s\n",
			annotationLevel[level], place, escapeProperty.Replace(PlainLine(title)), escapeData.Replace(Plain(message)))
	}
	for _, f := range problems(r) {
		annotate(f.Severity, f.File, f.Line, f.Rule, describe(f))
	}
	for _, g := range allGaps(r) {
		level := result.Info
		if g.broken {
			level = result.Error
		}
		annotate(level, g.file, g.line, "not checked", g.String())
	}
	_, err := io.WriteString(w, out.String())
	return err
}
