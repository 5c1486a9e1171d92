// Package yamldoc reads the YAML and JSON files that users give to podfit. All kinds of file go through it, so they
// take the same encodings and get the same syntax errors.
package yamldoc

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/podfit/podfit/internal/model/result"
)

// Document is one YAML or JSON document, in UTF-8.
type Document struct {
	// File is the file that holds the document, or the template or kustomization that made it.
	File string
	// Line is the document's first line in File, or 0 if it was rendered.
	Line int
	YAML []byte
}

// BadInput makes an error at a line of the document, counted from 1. A rendered line is never given as the file's.
func (d Document) BadInput(line int, format string, args ...any) error {
	return result.BadInput(d.File, d.FileLine(line), format, args...)
}

// FileLine turns a line of the document into a line of its file, or 0 if the document was rendered.
func (d Document) FileLine(line int) int {
	if d.Line == 0 {
		return 0
	}
	return d.Line + max(line, 1) - 1
}

// loneCR is a line break in YAML too.
var loneCR = strings.NewReplacer("\r\n", "\r\n", "\r", "\n")

// Whole takes all of a file as one Document.
func Whole(file string, data []byte) Document {
	return Document{File: file, Line: 1, YAML: []byte(loneCR.Replace(string(UTF8(data))))}
}

// Split cuts a file into its documents. It parses no YAML, so one broken document does not hide the others.
func Split(file string, data []byte) []Document {
	text := Whole(file, data).YAML
	var docs []Document
	start, startLine, hasContent := 0, 1, false
	cut := func(end int) {
		if hasContent {
			docs = append(docs, splitJSONStream(Document{File: file, Line: startLine, YAML: text[start:end:end]})...)
		}
	}
	offset, number := 0, 0
	for line := range bytes.Lines(text) {
		number++
		switch {
		case isMarker(line):
			cut(offset)
			start, startLine, hasContent = offset+len(line), number+1, false
			if !isBlank(line[3:]) { // as in `--- {kind: Pod}`
				start, startLine, hasContent = offset+3, number, true
			}
		case !hasContent && !isBlank(line) && line[0] != '%':
			hasContent = true
		}
		offset += len(line)
	}
	cut(len(text))
	return docs
}

// isMarker reports whether a line starts or ends a document. Like kubectl, it takes `---#` for a marker too.
func isMarker(line []byte) bool {
	if !bytes.HasPrefix(line, []byte("---")) && !bytes.HasPrefix(line, []byte("...")) {
		return false
	}
	return len(line) == 3 || bytes.ContainsAny(line[3:4], " \t\r\n#")
}

func isBlank(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}

// splitJSONStream separates JSON objects that follow one another, as jq prints them and kubectl reads them.
func splitJSONStream(doc Document) []Document {
	if !bytes.HasPrefix(bytes.TrimSpace(doc.YAML), []byte("{")) {
		return []Document{doc}
	}
	var docs []Document
	decoder := json.NewDecoder(bytes.NewReader(doc.YAML))
	start, line := 0, doc.Line
	for {
		err := decoder.Decode(&struct{}{})
		end := int(decoder.InputOffset())
		if err != nil {
			end = len(doc.YAML)
		}
		part := doc.YAML[start:end:end]
		if len(bytes.TrimSpace(part)) > 0 {
			docs = append(docs, Document{File: doc.File, Line: line, YAML: part})
		}
		if err != nil {
			return docs
		}
		start, line = end, line+bytes.Count(part, []byte("\n"))
	}
}
