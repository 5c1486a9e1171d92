// Package yamlerror finds the line to fix in text that is not YAML. A parser names the line where it gave up, which
// for a missing colon, comma, quote or bracket is a later one.
package yamlerror

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
	yamlv3 "go.yaml.in/yaml/v3"
)

// Locate takes text and the error that a YAML parser gave for it. It returns the line to fix, counted from 1, or 0 if
// there is none to name, and the parser's own words for the cause.
func Locate(text []byte, err error) (line int, cause string) {
	given := read(err)
	lines := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
	stop, start := problem(lines), enclosing(lines)
	// Version 3 reads further ahead, so the two may give different causes for one fault.
	isSyntax := given.cause == stop.cause || given.cause == start.cause
	switch {
	case !isSyntax && given.line > 0: // well-formed, but not what its reader takes
		return given.line, given.cause
	case !isSyntax || stop.line == 0:
		return unplaced(lines, given.cause), given.cause
	}
	if line := unfinished(lines, stop.line); line > 0 {
		return line, given.cause
	}
	if line := unclosed(lines, stop.line); line > 0 {
		return line, given.cause
	}
	if start.cause == "could not find expected ':'" {
		return start.line, given.cause
	}
	return min(stop.line, len(lines)), given.cause
}

// mark is a parser's error. Its cause is empty if there was none.
type mark struct {
	line  int
	cause string
}

var (
	message = regexp.MustCompile(`(?s)yaml: (?:unmarshal errors:\s*)?(?:line (\d+): )?(.*)`)
	// countedFromZero matches the errors of the parser proper. Its scanner counts lines from 1.
	countedFromZero = regexp.MustCompile(
		`^(did not find expected (key|node content|'-' indicator|',' or|<document start>)|found undefined tag handle)`)
)

func read(err error) mark {
	match := message.FindStringSubmatch(err.Error())
	if match == nil {
		return mark{cause: err.Error()}
	}
	line, _ := strconv.Atoi(match[1]) // no number means no line
	if line > 0 && countedFromZero.MatchString(match[2]) {
		line++
	}
	return mark{line, match[2]}
}

// problem is where the parser gave up, which version 2 reports.
func problem(lines []string) mark { return parse(yamlv2.NewDecoder(padded(lines)).Decode) }

// enclosing is the start of what the parser was reading when it gave up, which version 3 reports.
func enclosing(lines []string) mark { return parse(yamlv3.NewDecoder(padded(lines)).Decode) }

// padded puts an empty line first, because the parsers give no number for the first line.
func padded(lines []string) io.Reader {
	return strings.NewReader("\n" + strings.Join(lines, "\n") + "\n")
}

func parse(decode func(any) error) mark {
	for {
		switch err := decode(&unread{}); {
		case errors.Is(err, io.EOF):
			return mark{}
		case err != nil:
			found := read(err)
			return mark{max(found.line-1, 0), found.cause}
		}
	}
}

// unread takes any document, and expands none of its aliases.
type unread struct{}

func (*unread) UnmarshalYAML(func(any) error) error { return nil }

// maxRetried bounds the lines of a text that is parsed again for each possible fix.
const maxRetried = 20_000

// unfinished returns the line before stop, if it only lacks a colon or a comma at its end.
func unfinished(lines []string, stop int) int {
	if stop > len(lines) || len(lines) > maxRetried {
		return 0
	}
	before := stop - 1
	for before > 0 && isBlank(lines[before-1]) {
		before--
	}
	if before == 0 {
		return 0
	}
	fixed := slices.Clone(lines)
	content, _, _ := strings.Cut(lines[before-1], " #")
	for _, ending := range []string{":", ","} {
		fixed[before-1] = strings.TrimRight(content, " \t\r") + ending
		if problem(fixed[:stop]).cause == "" || problem(fixed).cause == "" {
			return before
		}
	}
	return 0
}

// unclosed returns the line of a quote or bracket that is still open at stop, and should not be: the text ends, or a
// line is indented no further than the key that it belongs to.
func unclosed(lines []string, stop int) int {
	// The added word ends a list that is cut off after a comma.
	open := enclosing(append(slices.Clone(lines[:min(stop-1, len(lines))]), "x"))
	isOpen := open.cause == "found unexpected end of stream" ||
		strings.HasPrefix(open.cause, "did not find expected ',' or")
	if !isOpen || open.line == 0 || open.line > len(lines) {
		return 0
	}
	key := indentation(lines[open.line-1], " -")
	if stop > len(lines) || slices.ContainsFunc(lines[open.line:stop], func(line string) bool {
		at := indentation(line, " ")
		return !isBlank(line) && at <= key && line[at] != ']' && line[at] != '}'
	}) {
		return open.line
	}
	return 0
}

func indentation(line, fill string) int { return len(line) - len(strings.TrimLeft(line, fill)) }

func isBlank(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

var unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)

// unplaced finds the line of the faults that the parser reports without one.
func unplaced(lines []string, cause string) int {
	anchor := unknownAnchor.FindStringSubmatch(cause)
	return 1 + slices.IndexFunc(lines, func(line string) bool {
		return anchor != nil && strings.Contains(line, "*"+anchor[1]) || strings.ToValidUTF8(line, "") != line ||
			strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' && r != '\r' })
	})
}
