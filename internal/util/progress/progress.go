// Package progress shows one line of status on a terminal, and nothing anywhere else.
package progress

import (
	"cmp"
	"io"
	"os"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/term"
)

const (
	eraseLine    = "\r\x1b[K"
	defaultWidth = 80
)

// Line is a status line that each Set overwrites. It is safe for concurrent use, and a nil *Line is silent.
type Line struct {
	mu    sync.Mutex
	out   io.Writer
	width func() int
	shown bool
}

// New returns a Line on w. It is silent unless w is a terminal.
func New(w io.Writer) *Line {
	if !Terminal(w) {
		return nil
	}
	return &Line{out: w, width: func() int { return cmp.Or(Width(w), defaultWidth) }}
}

// Width is the number of columns of w, or 0 if it is no terminal or does not say.
func Width(w io.Writer) int {
	if file, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			return width
		}
	}
	return 0
}

// Terminal reports whether w is a terminal that takes escape sequences.
func Terminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && enableEscapes(file)
}

// Set replaces the line's text.
func (l *Line) Set(text string) {
	if l == nil {
		return
	}
	runes := []rune(strings.Map(printableOrSpace, text))
	// A line that wraps cannot be erased.
	l.draw(string(runes[:min(len(runes), l.width()-1)]))
}

// Clear erases the line, so that other output can follow.
func (l *Line) Clear() {
	if l != nil {
		l.draw("")
	}
}

func (l *Line) draw(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if text == "" && !l.shown {
		return
	}
	l.shown = text != ""
	_, _ = io.WriteString(l.out, eraseLine+text) // A run does not fail for want of its progress line.
}

func printableOrSpace(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}
