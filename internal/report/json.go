package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"
)

// JSON writes a report, or any other value, as indented JSON that is safe to show on a terminal or in a CI log.
func JSON(w io.Writer, value any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// These characters occur only inside strings, where an escape means the same to a parser.
	safe := replaceUnprintable(encoded.String(), func(r rune) string {
		var escape strings.Builder
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escape, `\u%04x`, unit)
		}
		return escape.String()
	})
	_, err := io.WriteString(w, logCommand.ReplaceAllString(safe, `#\u0023$1[`))
	return err
}

// compactJSON is a value on one line, in a form that both a values file and --set-json take.
func compactJSON(value any) string {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSpace(encoded.String())
}
