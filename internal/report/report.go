// Package report writes a finished result.Report, one file for each format. Text from the input stays text in all of them.
package report

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/podfit/podfit/internal/result"
	"github.com/podfit/podfit/internal/rule"
)

// Options are what the formats need besides the report. The zero value is usable.
type Options struct {
	Text TextOptions
	// FailOn is the lowest level that fails the run. Empty means error.
	FailOn result.Severity
	// Rules describe the rules that ran.
	Rules []rule.Rule
	// Version is podfit's own.
	Version string
	// Root is the folder to which SARIF and annotations make files relative. Empty means the working folder.
	Root string
}

func (o Options) failOn() result.Severity { return cmp.Or(o.FailOn, result.Error) }

// rooted gives a file's path from Root, with slashes, or its absolute path if it lies elsewhere.
func (o Options) rooted(file string) string {
	root, rootErr := filepath.Abs(o.Root)
	absolute, err := filepath.Abs(file)
	if rootErr != nil || err != nil {
		return filepath.ToSlash(file)
	}
	if relative, err := filepath.Rel(root, absolute); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return filepath.ToSlash(absolute)
}

// Format is one way to write a report.
type Format struct {
	Name  string
	Write func(io.Writer, *result.Report, Options) error
}

// Formats lists every format, the default first.
func Formats() []Format {
	return []Format{
		{"text", func(w io.Writer, r *result.Report, opts Options) error { return Text(w, r, opts.Text) }},
		{"json", func(w io.Writer, r *result.Report, _ Options) error { return JSON(w, r) }},
		{"junit", JUnit},
		{"sarif", SARIF},
		{"github", GitHub},
		{"html", HTML},
	}
}

// location is file:line, with as much of it as is known.
func location(file string, line int) string {
	if file == "" || line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// count is a number with its noun.
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// labelled is label followed by text, or nothing if there is no text.
func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}
