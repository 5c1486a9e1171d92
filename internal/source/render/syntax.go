package render

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamlerror"
)

// BadInput makes an error at a line of the document, counted from 1. A rendered line is never given as the file's.
func (d Document) BadInput(line int, format string, args ...any) error {
	return result.BadInput(d.File, d.FileLine(line), format, args...)
}

// FileLine turns a line of the document into a line of its file, or 0 if the document was rendered.
func (d Document) FileLine(line int) int {
	if d.Line == 0 {
		return 0
	}
	return d.Line + max(line, 1) - 1
}

var (
	// templateAction finds {{ where it starts a line, a key or a value, so neither in quotes nor in a comment.
	templateAction = regexp.MustCompile(`^\s*(- +)*([^\s#"'][^#"']*: +)?\{\{`)
	tabIndent      = regexp.MustCompile(`^[ -]*\t\s*[^\s#]`)
)

// SyntaxError explains why the document did not parse, with the line and the likely cause.
func (d Document) SyntaxError(err error) error {
	line, cause := yamlerror.Locate(d.YAML, err)
	lines := strings.Split(string(d.YAML), "\n")
	for i, text := range lines {
		nearError := line == 0 || i+1 >= line-1 && i+1 <= line+1
		switch {
		case templateAction.MatchString(text) && (nearError || i+1 < line && !bytes.Contains(d.YAML, []byte(": |"))):
			return d.BadInput(i+1, "not valid YAML: {{ }} is an unrendered template; check the chart's folder, or render it first")
		case tabIndent.MatchString(text) && nearError && line > 0:
			return d.BadInput(i+1, "not valid YAML: a tab is used to indent; YAML takes only spaces")
		case strings.ContainsRune(text, '\u00a0') && nearError && line > 0:
			return d.BadInput(i+1, "not valid YAML: the line has a no-break space, as text copied from a web page often does")
		case strings.HasPrefix(text, "```") && nearError:
			return d.BadInput(i+1, "not valid YAML: the line is a Markdown code fence")
		}
	}
	return d.BadInput(line, "not valid YAML: %s", cause)
}
