package render

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/podfit/podfit/internal/result"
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
	parserMessage = regexp.MustCompile(`(?s)yaml: (?:unmarshal errors:\s*)?(?:line (\d+): )?(.*)`)
	// countedFromZero matches the errors of the parser proper. Its scanner counts lines from 1.
	countedFromZero = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
	// templateAction finds {{ where it starts a line, a key or a value, so neither in quotes nor in a comment.
	templateAction = regexp.MustCompile(`^\s*(- +)*([^\s#"'][^#"']*: +)?\{\{`)
	tabIndent      = regexp.MustCompile(`^[ -]*\t\s*[^\s#]`)
)

// SyntaxError explains why the document did not parse, with the line and the likely cause.
func (d Document) SyntaxError(err error) error {
	line, cause := 0, err.Error()
	if match := parserMessage.FindStringSubmatch(cause); match != nil {
		line, _ = strconv.Atoi(match[1]) // no number means no line
		cause = match[2]
		if line > 0 && countedFromZero.MatchString(cause) {
			line++
		}
	}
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
	if line == 0 {
		line = unplacedLine(lines, cause)
	}
	return d.BadInput(min(line, len(lines)), "not valid YAML: %s", cause)
}

var unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)

// unplacedLine finds the line of the faults that the parser reports without one.
func unplacedLine(lines []string, cause string) int {
	anchor := unknownAnchor.FindStringSubmatch(cause)
	for i, text := range lines {
		if anchor != nil && strings.Contains(text, "*"+anchor[1]) || strings.ToValidUTF8(text, "") != text ||
			strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' && r != '\r' }) {
			return i + 1
		}
	}
	return 0
}

const maxAliasBytes = 16 << 20

var anchorMark = regexp.MustCompile(`[\s\[{,]&[\w-]`)

// CheckAliases refuses a document whose aliases expand past the limit, without expanding them.
func (d Document) CheckAliases() error {
	if !bytes.Contains(d.YAML, []byte("*")) || !bytes.Contains(d.YAML, []byte("&")) || !anchorMark.Match(d.YAML) {
		return nil
	}
	var root yaml.Node
	// The parser that reads the values reports a document that does not parse.
	if yaml.Unmarshal(d.YAML, &root) == nil && expandedSize(&root, map[*yaml.Node]int{}) > 2*len(d.YAML)+maxAliasBytes {
		return d.BadInput(1, "aliases expand past the limit of %d MiB for one document", maxAliasBytes>>20)
	}
	return nil
}

// checkAliases is CheckAliases for each document of a file.
func checkAliases(file string, text []byte) error {
	for _, doc := range Split(file, text) {
		if err := doc.CheckAliases(); err != nil {
			return err
		}
	}
	return nil
}

func expandedSize(node *yaml.Node, anchored map[*yaml.Node]int) int {
	const ceiling = 1 << 29 // keeps the sum from overflowing
	if node.Kind == yaml.AliasNode {
		return anchored[node.Alias]
	}
	size := len(node.Value) + 1
	for _, child := range node.Content {
		size = min(size+expandedSize(child, anchored), ceiling)
	}
	if node.Anchor != "" {
		anchored[node] = size
	}
	return size
}
