package gotemplate

import (
	"slices"
	"strings"
)

// Place is a line of a template.
type Place struct {
	File string
	Line int
}

// Line is a line of output.
type Line struct {
	Text string
	// Places ends with the template line that writes or prints it. Before that come the calls that led there.
	Places []Place
	// Printed says that an action printed its start, and ValuePrinted that one printed any of it.
	Printed, ValuePrinted bool
	// Reads joins the actions that decide what was printed.
	Reads string
}

// Place is the line that someone would change. A helper that only prints its argument is not that.
func (l Line) Place() Place {
	if l.Printed && !strings.Contains(l.Reads[strings.LastIndex(l.Reads, "\x00")+1:], ".Values") {
		return l.Places[max(len(l.Places)-2, 0)]
	}
	return l.Places[len(l.Places)-1]
}

// Indent counts the spaces that a line starts with.
func Indent(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// output is what one run of a template wrote.
type output struct {
	pieces []piece
	// called are the outputs of the templates that this one included, and used counts those before its last piece.
	called []*output
	used   int
	lines  []Line
}

// piece is what one token wrote.
type piece struct {
	token *Token
	text  string
	// own are the outputs that the token included itself. It may also print an earlier one, from a variable.
	own, earlier []*output
}

func (o *output) write(t *Token, text string) {
	o.pieces = append(o.pieces, piece{t, text, o.called[o.used:], o.called[:o.used]})
	o.used = len(o.called)
}

func (o *output) String() string {
	var text strings.Builder
	for _, p := range o.pieces {
		text.WriteString(p.text)
	}
	return text.String()
}

// Set holds the templates of a chart.
type Set struct {
	// assignments are the tokens of each file that set a variable.
	tokens, assignments map[string][]*Token
	sketches            map[string]*output
	definitions         map[string][]*Token
	// defined counts the actions that open each definition.
	defined map[string]int

	marked  []*Token
	running []*output
	ran     map[string]*output
}

// NewSet scans templates, which are given by file.
func NewSet(texts map[string]string) *Set {
	s := &Set{
		tokens: map[string][]*Token{}, assignments: map[string][]*Token{},
		sketches: map[string]*output{}, ran: map[string]*output{}, defined: map[string]int{},
	}
	for file, text := range texts {
		s.tokens[file] = Scan(file, text)
		for _, t := range s.tokens[file] {
			if t.IsDefinition() {
				s.defined[calledName.FindString(t.Body)]++
			}
			if t.Kind == Control && assignment.MatchString(t.Body) {
				s.assignments[file] = append(s.assignments[file], t)
			}
		}
	}
	return s
}

// linesOf gives each line of an output the place of its first character that is not a space.
func (s *Set) linesOf(o *output) []Line {
	if o.lines != nil {
		return o.lines
	}
	lines := []Line{{}}
	for _, p := range o.pieces {
		for i, part := range s.split(p) {
			if i > 0 {
				lines = append(lines, Line{})
			}
			line := &lines[len(lines)-1]
			part.Text = line.Text + part.Text
			if strings.TrimSpace(line.Text) == "" {
				*line = part
			} else if line.Text = part.Text; part.ValuePrinted {
				line.ValuePrinted, line.Reads = true, line.Reads+" "+part.Reads
			}
		}
	}
	o.lines = lines
	return lines
}

func (s *Set) split(p piece) []Line {
	texts := strings.Split(p.text, "\n")
	lines := make([]Line, len(texts))
	if p.token.Kind == Text {
		for i, text := range texts {
			lines[i] = Line{Text: text, Places: []Place{{p.token.File, p.token.Line + i}}}
		}
		return lines
	}
	here, read := []Place{{p.token.File, p.token.Line}}, reads(p.token, s.assignments[p.token.File])
	included := s.includedLines(p, texts)
	for i, text := range texts {
		lines[i] = Line{Text: text, Places: here}
		if inner := included[i]; inner != nil {
			lines[i] = *inner
			lines[i].Text, lines[i].Places = text, slices.Concat(here, inner.Places)
			lines[i].Reads = read + "\x00" + inner.Reads
		} else if strings.TrimSpace(text) != "" {
			lines[i].Printed, lines[i].ValuePrinted, lines[i].Reads = true, true, read
		}
	}
	return lines
}

// includedLines finds the printed lines in the output of included templates. On the way they may have been indented,
// or parsed and printed in another order.
func (s *Set) includedLines(p piece, texts []string) []*Line {
	found := make([]*Line, len(texts))
	for _, o := range slices.Backward(slices.Concat(p.earlier, p.own)) {
		if pair(texts, s.linesOf(o), found) {
			return found
		}
	}
	clear(found)
	unique := map[string]*Line{}
	for _, o := range p.own {
		for i, line := range s.linesOf(o) {
			text := strings.TrimSpace(line.Text)
			if _, repeated := unique[text]; repeated || text == "" {
				unique[text] = nil
			} else {
				unique[text] = &o.lines[i]
			}
		}
	}
	for i, text := range texts {
		found[i] = unique[strings.TrimSpace(text)]
	}
	return found
}

// pair reports whether texts and lines differ only in space, and if so leaves the line of each text in found.
func pair(texts []string, lines []Line, found []*Line) bool {
	next := 0
	skipBlank := func() {
		for next < len(lines) && strings.TrimSpace(lines[next].Text) == "" {
			next++
		}
	}
	for i, text := range texts {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		if skipBlank(); next == len(lines) || strings.TrimSpace(lines[next].Text) != text {
			return false
		}
		found[i] = &lines[next]
		next++
	}
	skipBlank()
	return next == len(lines)
}
