package fix

import (
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/podfit/podfit/internal/model/result"
)

// WritePatch prints the edits as a unified diff, with paths from the working folder. It has no `diff --git` lines,
// with which git would take them from the top of the repository.
func (r *Result) WritePatch(w io.Writer) error {
	for _, change := range r.Files {
		name := result.RealPath(change.Path) // git does not follow links
		if relative, err := filepath.Rel(result.RealPath("."), name); err == nil {
			name = relative
		}
		diff := difflib.UnifiedDiff{
			A: diffLines(change.Old), B: diffLines(change.New),
			FromFile: diffName("a/" + name), ToFile: diffName("b/" + name), Context: 3,
		}
		if change.Old == nil {
			diff.FromFile = "/dev/null"
		}
		if err := difflib.WriteUnifiedDiff(w, diff); err != nil {
			return err
		}
	}
	return nil
}

func diffName(name string) string {
	name = filepath.ToSlash(name)
	if strings.ContainsAny(name, "\"\\\t\n") {
		return strconv.Quote(name)
	}
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

func diffLines(text []byte) []string {
	lines := slices.Collect(strings.Lines(string(text)))
	if len(lines) > 0 && !strings.HasSuffix(last(lines), "\n") {
		lines[len(lines)-1] += "\n\\ No newline at end of file\n"
	}
	return lines
}
