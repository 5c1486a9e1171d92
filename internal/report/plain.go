package report

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var (
	// logCommand is what GitHub, Azure Pipelines and TeamCity obey anywhere in a line of a log.
	logCommand = regexp.MustCompile(`##((?i:vso|teamcity)?)\[`)
	// workflowCommand is what GitHub obeys at the start of a line, however far it is indented.
	workflowCommand = regexp.MustCompile(`(?m)^([\s\p{Z}]*)::`)
)

// Plain makes text safe for a terminal and a CI log. Line breaks stay; other control characters are spelled out, and
// whatever a CI runner would take for a command is broken with a backslash.
func Plain(text string) string {
	text = replaceUnprintable(strings.ReplaceAll(text, "\r\n", "\n"), func(r rune) string {
		return strings.Trim(strconv.QuoteRuneToASCII(r), "'")
	})
	if strings.Contains(text, "##") {
		text = logCommand.ReplaceAllString(text, `##$1\[`)
	}
	if strings.Contains(text, "::") {
		text = workflowCommand.ReplaceAllString(text, `$1\::`)
	}
	return text
}

// PlainLine is Plain for text that must stay on one line, such as a name.
func PlainLine(text string) string {
	return Plain(strings.ReplaceAll(text, "\n", `\n`))
}

// replaceUnprintable spells out every invisible character but the line break and the tab. Invalid UTF-8 becomes U+FFFD.
func replaceUnprintable(text string, spell func(rune) string) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range text {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(spell(r))
		}
	}
	return out.String()
}
