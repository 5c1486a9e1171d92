package fix

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/podfit/podfit/internal/source/gotemplate"
	"github.com/podfit/podfit/internal/source/locate"
)

func (f *file) tokens() []*gotemplate.Token {
	if f.scanned == nil {
		f.scanned = gotemplate.Scan(f.path, f.text)
	}
	return f.scanned
}

func (f *file) offset(line int) int { return len(strings.Join(f.raw[:line], "")) }

// blockAt opens the innermost block at the start of a line. It is nil at the top of the file.
func (f *file) blockAt(line int) *gotemplate.Token {
	offset := f.offset(line)
	for _, t := range f.tokens() {
		if t.End > offset {
			return t.Parent
		}
	}
	return nil
}

// movesDot reports whether the dot in a block differs from that of its template.
func movesDot(block *gotemplate.Token) bool {
	for ; block != nil && !block.IsDefinition(); block = block.Parent {
		if block.Keyword() == "with" || block.Keyword() == "range" || strings.HasPrefix(block.Body, "else with") {
			return true
		}
	}
	return false
}

var valuesRoot = regexp.MustCompile(`(\$\w*|)((?:\.\w+)*?)\.Values\b`)

// rootAt is how a line names the scope that holds .Values. A named template shows that by its own use of them.
func (f *file) rootAt(line int) string {
	block := f.blockAt(line)
	definition := block
	for definition != nil && !definition.IsDefinition() {
		definition = definition.Parent
	}
	root := ""
	if definition != nil && definition.Closer != nil {
		if m := valuesRoot.FindStringSubmatch(f.text[definition.Start:definition.Closer.Start]); m != nil {
			root = m[1] + m[2]
		}
	}
	switch {
	case movesDot(block) && !strings.HasPrefix(root, "$"):
		return "$" + root
	case root == "":
		return "."
	}
	return root
}

// fieldLines gives the lines of the field whose key is on a line, with an if or with that is about it alone.
func (f *file) fieldLines(line int) (from, to int) {
	key, indent := locate.Key(f.lines[line]), gotemplate.Indent(f.lines[line])
	if block := f.blockAt(line); block != nil && block.Closer != nil && !block.IsDefinition() && block.Line == line {
		from, to = block.Line-1, block.Closer.Line
		alone := !slices.ContainsFunc(f.lines[line+1:to], func(text string) bool {
			return locate.Key(text) != "" && gotemplate.Indent(text) <= indent && !isItem(text)
		})
		if alone && key != "" && isBalanced(f.lines[from:to]) {
			return from, to
		}
	}
	to = line + 1
	for end := to; end < len(f.lines); end++ {
		text := f.lines[end]
		if depth := depthOf(text); depth <= indent && (depth < indent || !isItem(text)) {
			break
		}
		if isBalanced(f.lines[line : end+1]) {
			to = end + 1
		}
	}
	return line, to
}

func isItem(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "- ") }

var indentCall = regexp.MustCompile(`\b(n?indent\s+)(\d{1,3})\b`)

// depthOf is the indentation of a line's output.
func depthOf(line string) int {
	if m := indentCall.FindStringSubmatch(line); m != nil && strings.HasPrefix(strings.TrimSpace(line), "{{") {
		depth, _ := strconv.Atoi(m[2]) // the pattern admits only digits
		return depth
	}
	return gotemplate.Indent(line)
}

// isBalanced reports whether the lines end every block that they open, and no other.
func isBalanced(lines []string) bool {
	return !slices.ContainsFunc(gotemplate.Scan("", strings.Join(lines, "\n")), func(t *gotemplate.Token) bool {
		return t.Kind == gotemplate.Open && t.Closer == nil ||
			(t.Kind == gotemplate.End || t.Kind == gotemplate.Else) && t.Parent == nil
	})
}

// shifted moves the output of lines to the right. An action in the first column stays there.
func shifted(lines []string, by int) []string {
	moved := make([]string, len(lines))
	for i, line := range lines {
		if text := strings.TrimLeft(line, " "); text != "" && !strings.HasPrefix(line, "{{") {
			line = pad(gotemplate.Indent(line)+by) + text
		}
		moved[i] = indentCall.ReplaceAllStringFunc(line, func(call string) string {
			m := indentCall.FindStringSubmatch(call)
			width, _ := strconv.Atoi(m[2]) // the pattern admits only digits
			return m[1] + strconv.Itoa(max(width+by, 0))
		})
	}
	return moved
}

// podSpec is where a template writes the fields of a pod spec.
type podSpec struct {
	*file
	// line has the key spec, and insertAt is where a new field goes.
	line, insertAt int
	// indent is that of the fields, and step that of one level.
	indent, step int
}

// podSpecAt takes the line of a pod spec's key. New fields go before the containers, if no block lies between.
func podSpecAt(f *file, line int) (podSpec, error) {
	if text, _, _ := strings.Cut(f.lines[line], "#"); !strings.HasSuffix(strings.TrimSpace(text), ":") {
		return podSpec{}, refuse("its spec is not written as lines of the template")
	}
	own := gotemplate.Indent(f.lines[line])
	s := podSpec{file: f, line: line, insertAt: line + 1}
	for i := line + 1; i < len(f.lines); i++ {
		text, key := f.lines[i], locate.Key(f.lines[i])
		if key != "" && gotemplate.Indent(text) <= own || strings.HasPrefix(text, "---") {
			break
		}
		if depth := depthOf(text); (key != "" || indentCall.MatchString(text)) && depth > own && s.indent == 0 {
			s.indent = depth
		}
		if key == "containers" && f.blockAt(i) == f.blockAt(line+1) {
			s.indent = gotemplate.Indent(text)
			for s.insertAt = i; strings.HasPrefix(strings.TrimSpace(f.lines[s.insertAt-1]), "#"); {
				s.insertAt--
			}
			break
		}
	}
	if s.indent == 0 {
		s.indent = own + 2
	}
	s.step = s.indent - own
	return s, nil
}

func (s podSpec) insert(lines []string) edit { return edit{s.path, s.insertAt, s.insertAt, lines} }
