package trace

import "strings"

var blockNames = []string{"nodeSelector", "nodeAffinity", "tolerations"}

// block is the scheduling field, if any, that a template's text is in the middle of.
type block struct {
	name   string
	indent int
}

// read moves past text, going by its indentation.
func (b *block) read(text string) {
	if b.name == "" && !strings.Contains(text, "node") && !strings.Contains(text, "tolerations") {
		return
	}
	// The first line of text continues one that an action began.
	continues := true
	for line := range strings.Lines(text) {
		content := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " "))
		if !continues && content != "" && (indent < b.indent || indent == b.indent && content[0] != '-') {
			*b = block{}
		}
		for _, name := range blockNames {
			if rest, starts := strings.CutPrefix(content, name+":"); starts && (rest == "" || leavesOpen(rest)) {
				*b = block{name, indent}
			}
		}
		continues = false
	}
}

// leavesOpen reports whether text starts a map or list in flow style and does not end it.
func leavesOpen(text string) bool {
	return strings.Count(text, "{")+strings.Count(text, "[") > strings.Count(text, "}")+strings.Count(text, "]")
}
