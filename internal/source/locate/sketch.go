package locate

import (
	"regexp"
	"strings"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/source/gotemplate"
)

var keyOfLine = regexp.MustCompile(`^[ -]*["']?([\w./-]+)["']?:(\s|$)`)

// Key is the key that a line of YAML starts with, or "".
func Key(line string) string {
	if m := keyOfLine.FindStringSubmatch(line); m != nil {
		return m[1]
	}
	return ""
}

// InSketch follows a path of an object through the sketch of its template. It returns the index of the last line
// that it reaches, or -1, and the rest of the path. It stops at a list, whose items a sketch cannot count.
func InSketch(lines []gotemplate.Line, object, path string) (index int, rest string) {
	kind, name, _ := strings.Cut(object, "/")
	index, rest = -1, path
	best := -1
	for _, span := range spans(lines) {
		from, to := span[0], span[1]
		kindAt, _ := follow(lines, from, to, "kind")
		if kindAt < 0 {
			continue
		}
		score := 0
		if nameAt, left := follow(lines, from, to, "metadata.name"); left == "" {
			score = likeness(lines[nameAt].Text, name)
		}
		if text := lines[kindAt].Text; strings.Contains(text, kind) || strings.Contains(text, gotemplate.Unknown) {
			score += 1 << 16
		}
		if score > best {
			if index, rest = follow(lines, from, to, path); index < 0 {
				index = kindAt
			}
			best = score
		}
	}
	for i := 0; index < 0 && i < len(lines); i++ { // an action prints the whole object
		if text := strings.TrimSpace(lines[i].Text); text != "" && text != "---" && text[0] != '#' {
			index = i
		}
	}
	return index, rest
}

// likeness counts the characters of a name that a line `name: …` has as text. It is 0 if the line has any others.
func likeness(line, name string) (score int) {
	_, value, _ := strings.Cut(line, ":")
	for part := range strings.SplitSeq(strings.Trim(value, " \r\"'"), gotemplate.Unknown) {
		if !strings.Contains(name, part) {
			return 0
		}
		score += len(part)
	}
	return score + 1
}

// follow goes by indentation. Where branches write a key twice, it takes the one that leads furthest.
func follow(lines []gotemplate.Line, from, to int, path string) (index int, rest string) {
	index, rest = -1, path
	depth := -1
	for i := from; i < to; i++ {
		key, indent := Key(lines[i].Text), gotemplate.Indent(lines[i].Text)
		if key == "" || lines[i].Text[indent] == '-' || depth >= 0 && indent > depth {
			continue
		}
		if depth = indent; !manifest.Within(path, key) {
			continue
		}
		end := i + 1
		for end < to && (Key(lines[end].Text) == "" || gotemplate.Indent(lines[end].Text) > indent) {
			end++
		}
		inner, left := follow(lines, i+1, end, strings.TrimPrefix(path[len(key):], "."))
		if len(left) < len(rest) {
			index, rest = max(inner, i), left
		}
	}
	return index, rest
}
