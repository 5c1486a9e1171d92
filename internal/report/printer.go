package report

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/podfit/podfit/internal/model/result"
)

// style is the parameter of an ANSI colour sequence.
type style string

const (
	normal style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
	cyan   style = "1;36"
)

var (
	severityStyle = map[result.Severity]style{result.Error: red, result.Warning: yellow, result.Info: cyan}
	statusStyle   = map[result.Status]style{
		result.Passed: green, result.Failed: red, result.Skipped: yellow, result.Errored: red,
	}
)

// span is a piece of a line.
type span struct {
	style style
	text  string
}

// printer builds the text report. All text passes through write, which makes it plain.
type printer struct {
	out   strings.Builder
	color bool
	width int
	// brief leaves out the flags that would fill a terminal's screen.
	brief bool
	// gap is set when a blank line should precede the next one.
	gap bool
}

// line writes the spans that have text, two spaces apart. What does not fit goes on in the next line.
func (p *printer) line(indent int, spans ...span) {
	const leastRoom = 10
	hanging := indent + 2
	if p.width-hanging < leastRoom {
		p.write(indent, spans)
		return
	}
	var row []span
	used := indent
	for _, s := range spans {
		s.text = PlainLine(s.text)
		for s.text != "" {
			text := []rune(s.text)
			fits := len([]rune(strings.TrimRight(s.text, " "))) <= p.width-used
			switch {
			case fits:
				row, used, s.text = append(row, s), used+len(text)+2, ""
				continue
			case len(row) == 0:
				end := breakAt(text, p.width-used)
				row, s.text = []span{
					{s.style, string(text[:end])},
				}, PlainLine(strings.TrimLeft(string(text[end:]), " "))
			}
			p.write(indent, row)
			row, indent, used = nil, hanging, hanging
		}
	}
	p.write(indent, row)
}

// breakAt is where to break text that is longer than room: after a word or a step of a path, or else at the edge.
func breakAt(text []rune, room int) int {
	for end := room; end > room/2; end-- {
		if strings.ContainsRune(" ,./", text[end-1]) {
			return end
		}
	}
	return room
}

func (p *printer) write(indent int, spans []span) {
	var parts []string
	for _, s := range spans {
		text := PlainLine(s.text)
		if p.color && s.style != normal && text != "" {
			text = "\x1b[" + string(s.style) + "m" + text + "\x1b[0m"
		}
		parts = append(parts, text)
	}
	text := strings.TrimRight(join("  ", parts...), " ")
	if text == "" {
		return
	}
	if p.gap && p.out.Len() > 0 {
		p.out.WriteByte('\n')
	}
	p.gap = false
	p.out.WriteString(strings.Repeat(" ", indent) + text + "\n")
}

// paragraph writes text of any number of lines, the later ones aligned under the first. Without text it writes nothing.
func (p *printer) paragraph(indent int, s style, label, text string) {
	for line := range strings.Lines(text) {
		for _, piece := range fold(strings.TrimRight(line, "\r\n"), p.width-indent-len(label)) {
			p.line(indent, span{s, label + piece})
			label = strings.Repeat(" ", len(label))
		}
	}
}

// fold breaks a line between words, and keeps its indentation. It leaves the line whole if there is too little room.
func fold(line string, room int) []string {
	const leastRoom = 30
	text := strings.TrimLeft(line, " ")
	margin := line[:len(line)-len(text)]
	if room -= len(margin); room < leastRoom {
		return []string{line}
	}
	var pieces []string
	for word := range strings.SplitSeq(text, " ") {
		if n := len(pieces); n > 0 && utf8.RuneCountInString(pieces[n-1]+word)-len(margin) < room {
			pieces[n-1] += " " + word
		} else {
			pieces = append(pieces, margin+word)
		}
	}
	return pieces
}

// table writes rows with their columns aligned, and leaves out a column that is empty below the first row.
func (p *printer) table(indent int, rows [][]span) {
	widths := make([]int, len(rows[0]))
	used := make([]bool, len(widths))
	for r, row := range rows {
		for c, cell := range row {
			widths[c] = max(widths[c], utf8.RuneCountInString(PlainLine(cell.text)))
			used[c] = used[c] || r > 0 && cell.text != ""
		}
	}
	for _, row := range rows {
		var cells []span
		for c, cell := range row {
			if c < len(row)-1 {
				cell.text = fmt.Sprintf("%-*s", widths[c], PlainLine(cell.text))
			}
			if used[c] {
				cells = append(cells, cell)
			}
		}
		p.line(indent, cells...)
	}
}

func (p *printer) flush(w io.Writer) error {
	_, err := io.WriteString(w, p.out.String())
	return err
}
