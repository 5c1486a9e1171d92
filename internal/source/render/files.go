package render

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/podfit/podfit/internal/model/result"
)

// StdinPath is the path that stands for standard input, and StdinName is its name in reports.
const (
	StdinPath = "-"
	StdinName = "<stdin>"
)

func readFiles(ctx context.Context, paths []string, stdin io.Reader) ([]Document, error) {
	var docs []Document
	var errs []error
	for _, path := range paths {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		name, text, err := readPath(path, stdin)
		docs = append(docs, Split(name, text)...)
		errs = append(errs, err)
	}
	return docs, errors.Join(errs...)
}

// readPath reads a file or standard input, and returns its name for reports.
func readPath(path string, stdin io.Reader) (name string, text []byte, err error) {
	if path != StdinPath {
		text, err = ReadText(path)
		return path, text, err
	}
	if stdin == nil {
		return StdinName, nil, result.BadInput(StdinName, 0, "standard input cannot be read here: name a file")
	}
	text, err = decodeText(StdinName, stdin)
	return StdinName, text, err
}

// ReadText reads a file within the size limit, as UTF-8 without a byte order mark.
func ReadText(path string) ([]byte, error) { return readFile(path, decodeText) }

func readBytes(path string) ([]byte, error) { return readFile(path, readAll) }

func readFile(path string, read func(string, io.Reader) ([]byte, error)) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
		return nil, tooLarge(path)
	}
	return read(path, file)
}

func readAll(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if err != nil {
		return nil, unreadable(name, err)
	}
	if len(data) > maxFileBytes {
		return nil, tooLarge(name)
	}
	return data, nil
}

func decodeText(name string, r io.Reader) ([]byte, error) {
	text, err := readAll(name, transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	if !bytes.Contains(text, []byte("\n")) { // YAML takes a lone CR for a line break too
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return text, nil
}

func tooLarge(name string) error {
	return result.BadInput(name, 0, "larger than the limit of %d MiB for one file", maxFileBytes>>20)
}

func unreadable(path string, err error) error {
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) { // no fault of the file
		return err
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return result.BadInput(path, 0, "%v", err)
}

// Split cuts a file's text into its documents. It parses no YAML, so one broken document does not hide the others.
func Split(file string, text []byte) []Document {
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
