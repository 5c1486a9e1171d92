package gotemplate

import (
	"fmt"
	"reflect"
	"strings"
	"text/template"
)

// Mark rewrites a file so that running it with Funcs records what each token writes. The marks are calls that add
// nothing to the output, which a chart may hash, compare or parse.
func (s *Set) Mark(file string) string {
	var out strings.Builder
	tokens := s.tokens[file]
	out.WriteString("{{podfitEnter}}")
	leaves := map[*Token]bool{}
	for i, t := range tokens {
		id := len(s.marked)
		s.marked = append(s.marked, t)
		switch {
		case t.Kind == Text && t.Parent != nil && t.Parent.IsDefinition() && !leaves[t.Parent.Closer]:
			out.WriteString(t.Body)
		case t.Kind == Text:
			fmt.Fprintf(&out, "{{podfitText %d}}", id)
		case t.Kind == Print:
			fmt.Fprintf(&out, "{{%s | podfitPrint %d}}", t.Body, id)
		case t.Kind == Call:
			fmt.Fprintf(&out, "{{%s}}{{podfitCalled %d}}", t.Body, id)
		// An empty definition does not replace another, but with marks it would.
		case t.IsDefinition() && (s.defined[calledName.FindString(t.Body)] < 2 || !isEmpty(tokens[i+1:])):
			leaves[t.Closer] = true
			fmt.Fprintf(&out, "{{%s}}{{podfitEnter}}", t.Body)
		case leaves[t] && t.Parent.Keyword() == "block":
			fmt.Fprintf(&out, "{{podfitLeave ``}}{{end}}{{podfitCalled %d}}", id)
		case leaves[t]:
			out.WriteString("{{podfitLeave ``}}{{end}}")
		default:
			fmt.Fprintf(&out, "{{%s}}", t.Body)
		}
	}
	fmt.Fprintf(&out, "{{podfitLeave %q}}", file)
	return out.String()
}

// isEmpty reports whether only space and comments come before the first End.
func isEmpty(tokens []*Token) bool {
	for _, t := range tokens {
		if strings.TrimSpace(t.Body) != "" && (t.Kind != Control || !strings.HasPrefix(t.Body, "/*")) {
			return t.Kind == End
		}
	}
	return true
}

// printer prints a value as an action does.
var printer = template.Must(template.New("").Parse("{{.}}"))

// Funcs are the functions that the marks call.
func (s *Set) Funcs() template.FuncMap {
	s.running = []*output{{}}
	current := func() *output { return s.running[len(s.running)-1] }
	return template.FuncMap{
		"podfitEnter": func() string {
			s.running = append(s.running, &output{})
			return ""
		},
		"podfitLeave": func(file string) string {
			done := current()
			s.running = s.running[:len(s.running)-1]
			if len(s.running) > 1 {
				current().called = append(current().called, done)
			} else {
				s.ran[file+"\x00"+done.String()] = done
			}
			return ""
		},
		"podfitText": func(id int) string {
			current().write(s.marked[id], s.marked[id].Body)
			return s.marked[id].Body
		},
		"podfitPrint": func(id int, value reflect.Value) (string, error) {
			var text strings.Builder
			err := printer.Execute(&text, value)
			current().write(s.marked[id], text.String())
			return text.String(), err
		},
		"podfitCalled": func(id int) string {
			if o := current(); len(o.called) > o.used {
				o.write(s.marked[id], o.called[len(o.called)-1].String())
			}
			return ""
		},
	}
}

// Lines gives the lines of what a marked file rendered to. It is nil unless the record has exactly that text.
func (s *Set) Lines(file, rendered string) []Line {
	const missing = "<no value>" // which Helm removes
	for key, o := range s.ran {
		if text, isFile := strings.CutPrefix(key, file+"\x00"); isFile && strings.ReplaceAll(text, missing,
			"") == rendered {
			lines := s.linesOf(o)
			for i := range lines {
				lines[i].Text = strings.ReplaceAll(lines[i].Text, missing, "")
			}
			return lines
		}
	}
	return nil
}
