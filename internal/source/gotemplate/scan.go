// Package gotemplate tells which line of a Go template wrote which line of its output. Helm keeps no such map.
package gotemplate

import (
	"regexp"
	"slices"
	"strings"
)

// Kind says what a Token does.
type Kind int

// The kinds of token.
const (
	Text    Kind = iota
	Print        // an action that prints its pipeline
	Call         // template
	Open         // if, with, range, define or block
	Else         // else, else if or else with
	End          // end
	Control      // a comment, an assignment, break or continue
)

// Token is an action, or the text between two. text/template's own tree does not say where either ends.
type Token struct {
	Kind Kind
	File string
	// Start and End are offsets in the file, and Line is the line of Start.
	Start, End, Line int
	// Body is the text less the space that its neighbours trim, or the action less its delimiters.
	Body                string
	TrimLeft, TrimRight bool
	// Parent opens the block that the token is in, or is its last else. An Else and an End are in the block they end.
	Parent *Token
	// Closer is the End of an Open.
	Closer *Token
}

const space = " \t\r\n"

var (
	action = regexp.MustCompile(`(?s)\{\{(-[ \t\r\n])?` +
		`(/\*.*?\*/|(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`|[^\"'`])*?)" + `([ \t\r\n]-)?\}\}`)
	assignment = regexp.MustCompile(`^(\$[\pL\d_]*)\s*:?=`)
	keyword    = regexp.MustCompile(`^[a-z]+\b`)
	kinds      = map[string]Kind{
		"if": Open, "with": Open, "range": Open, "define": Open, "block": Open,
		"else": Else, "end": End, "template": Call, "break": Control, "continue": Control,
	}
)

// Scan cuts a template into tokens. They mean little unless the template parses.
func Scan(file, text string) []*Token {
	s := scanner{file: file, text: text, line: 1}
	from, trim := 0, false
	for _, m := range action.FindAllStringSubmatchIndex(text, -1) {
		s.addText(from, m[0], trim, m[2] >= 0)
		from, trim = m[1], m[6] >= 0
		t := &Token{
			Kind: Print, Start: m[0], End: m[1], Body: strings.Trim(text[m[4]:m[5]], space),
			TrimLeft: m[2] >= 0, TrimRight: trim,
		}
		if kind, known := kinds[t.Keyword()]; known {
			t.Kind = kind
		} else if strings.HasPrefix(t.Body, "/*") || assignment.MatchString(t.Body) {
			t.Kind = Control
		}
		s.add(t)
	}
	s.addText(from, len(text), trim, false)
	return s.tokens
}

type scanner struct {
	file, text   string
	offset, line int
	tokens, open []*Token
	parent       *Token
}

func (s *scanner) addText(start, end int, trimStart, trimEnd bool) {
	if trimStart {
		start = end - len(strings.TrimLeft(s.text[start:end], space))
	}
	if trimEnd {
		end = start + len(strings.TrimRight(s.text[start:end], space))
	}
	if start < end {
		s.add(&Token{Kind: Text, Start: start, End: end, Body: s.text[start:end]})
	}
}

func (s *scanner) add(t *Token) {
	s.line += strings.Count(s.text[s.offset:t.Start], "\n")
	s.offset = t.Start
	t.File, t.Line, t.Parent = s.file, s.line, s.parent
	s.tokens = append(s.tokens, t)
	switch last := len(s.open) - 1; {
	case t.Kind == Open:
		s.open, s.parent = append(s.open, t), t
	case t.Kind == Else:
		s.parent = t
	case t.Kind == End && last >= 0:
		s.open[last].Closer = t
		s.open, s.parent = s.open[:last], s.open[last].Parent
	}
}

// Keyword is the first word of an action.
func (t *Token) Keyword() string { return keyword.FindString(t.Body) }

// IsDefinition reports whether the token opens a named template.
func (t *Token) IsDefinition() bool {
	return t.Kind == Open && (t.Keyword() == "define" || t.Keyword() == "block")
}

var variable = regexp.MustCompile(`\$[\pL\d_]+`)

// reads joins the actions that decide what a token prints: itself, the blocks that it is in, and the assignments to
// their variables.
func reads(t *Token, assignments []*Token) string {
	var bodies []string
	for block := t; block != nil && !block.IsDefinition(); block = block.Parent {
		bodies = append(bodies, block.Body)
	}
	used := variable.FindAllString(strings.Join(bodies, " "), -1)
	for _, a := range slices.Backward(assignments) {
		if a.Start < t.Start && slices.Contains(used, assignment.FindStringSubmatch(a.Body)[1]) {
			bodies, used = append(bodies, a.Body), append(used, variable.FindAllString(a.Body, -1)...)
		}
	}
	return strings.Join(bodies, " ")
}
