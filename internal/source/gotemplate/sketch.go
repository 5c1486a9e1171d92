package gotemplate

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Unknown stands in a sketch for what an action prints.
const Unknown = "…"

// maxSketch bounds the text that one call adds, since helpers that each call others grow exponentially.
const maxSketch = 64 << 10

var (
	calledName  = regexp.MustCompile(`\b(?:include|template|define|block)\s+"([^"]+)"`)
	indentation = regexp.MustCompile(`\b(n?)indent\s+(\d{1,3})\b`)
)

// Sketch gives the lines that a file would write if every branch were taken once. It runs nothing.
func (s *Set) Sketch(file string) []Line {
	if s.definitions == nil {
		s.definitions = map[string][]*Token{}
		for _, name := range slices.Sorted(maps.Keys(s.tokens)) {
			for i, t := range s.tokens[name] {
				if m := calledName.FindStringSubmatch(t.Body); t.IsDefinition() && m != nil && t.Closer != nil {
					body := s.tokens[name][i+1:]
					s.definitions[m[1]] = body[:slices.Index(body, t.Closer)]
				}
			}
		}
	}
	return s.linesOf(s.sketch(s.tokens[file]))
}

func (s *Set) sketch(tokens []*Token) *output {
	o := &output{}
	var skipTo *Token
	for _, t := range tokens {
		switch {
		case skipTo != nil:
			if t == skipTo {
				skipTo = nil
			}
		case t.Kind == Open && t.Keyword() == "define":
			skipTo = t.Closer
		case t.Kind == Text:
			o.write(t, t.Body)
		case t.Kind == Print || t.Kind == Call:
			text := Unknown
			if called := s.sketchCalled(t); called != nil {
				o.called, text = append(o.called, called), called.String()
			}
			o.write(t, indented(t.Body, text))
		}
	}
	return o
}

// sketchCalled sketches the template that an action names, if that writes keys.
func (s *Set) sketchCalled(t *Token) *output {
	m := calledName.FindStringSubmatch(t.Body)
	if m == nil {
		return nil
	}
	if _, begun := s.sketches[m[1]]; !begun {
		s.sketches[m[1]] = nil // ends a recursion
		o := s.sketch(s.definitions[m[1]])
		if text := o.String(); len(text) <= maxSketch &&
			(strings.Contains(text, ": ") || strings.Contains(text, ":\n")) {
			s.sketches[m[1]] = o
		}
	}
	return s.sketches[m[1]]
}

// indented does to a text what the indent, nindent and trim of an action would.
func indented(action, text string) string {
	m := indentation.FindStringSubmatchIndex(action)
	if m == nil {
		return text
	}
	width, _ := strconv.Atoi(action[m[4]:m[5]]) // the pattern admits only digits
	margin := strings.Repeat(" ", width)
	text = margin + strings.ReplaceAll(text, "\n", "\n"+margin)
	switch {
	case strings.Contains(action[m[1]:], "trim"):
		return strings.TrimSpace(text)
	case m[3] > m[2]:
		return "\n" + text
	}
	return text
}
