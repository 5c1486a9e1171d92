package fix

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/source/gotemplate"
	"github.com/podfit/podfit/internal/util/atomicfile"
)

// disk reads each of a chart's files once, so that edits are made to what is later compared with the file.
type disk struct {
	dir string
	// read holds nil for a file that does not exist.
	read map[string][]byte
}

func newDisk(dir string) *disk { return &disk{dir: dir, read: map[string][]byte{}} }

// open returns a file with the edits in texts. It refuses one that is not the chart's own.
func (d *disk) open(texts map[string]string, path string) (*file, error) {
	if text, edited := texts[path]; edited {
		return newFile(path, text), nil
	}
	if _, known := d.read[path]; !known {
		if strings.Contains(filepath.ToSlash(strings.TrimPrefix(path, d.dir)), ".tgz/") {
			return nil, refuse("it is in a packaged subchart, which fix never edits")
		}
		if inside, err := filepath.Rel(result.RealPath(d.dir), result.RealPath(path)); err != nil ||
			!filepath.IsLocal(inside) {
			return nil, refuse("%s is a link that leads out of the chart", path)
		}
		data, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, refusal(err.Error())
		}
		if !utf8.Valid(data) {
			return nil, refuse("%s is not UTF-8", path)
		}
		d.read[path] = data
	}
	return newFile(path, string(d.read[path])), nil
}

// apply returns texts with the options' edits and keys.
func (d *disk) apply(texts map[string]string, options []option) (map[string]string, error) {
	edited, byFile := map[string]string{}, map[string][]edit{}
	maps.Copy(edited, texts)
	for _, o := range options {
		for _, e := range o.edits {
			if !slices.ContainsFunc(byFile[e.path], e.equal) { // one helper may bring several fields
				byFile[e.path] = append(byFile[e.path], e)
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		f, err := d.open(texts, path)
		if err != nil {
			return nil, err
		}
		if edited[path], err = f.with(byFile[path]...); err != nil {
			return nil, err
		}
	}
	for _, o := range options {
		for _, key := range o.keys {
			if err := d.declare(edited, key); err != nil {
				return nil, err
			}
		}
	}
	// The edits were rendered in one name of a file only.
	names := map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(edited)) {
		if other := names[result.RealPath(path)]; other != "" {
			return nil, refuse("%s and %s are one file", other, path)
		}
		names[result.RealPath(path)] = path
	}
	return edited, nil
}

func (d *disk) changes(texts map[string]string) (changes []atomicfile.Change) {
	for _, path := range slices.Sorted(maps.Keys(texts)) {
		if texts[path] != string(d.read[path]) {
			changes = append(changes, atomicfile.Change{Path: path, Old: d.read[path], New: []byte(texts[path])})
		}
	}
	return changes
}

// file is a text in lines, which are counted from 0.
type file struct {
	path, text string
	// raw are the lines with their ends.
	raw, lines []string
	scanned    []*gotemplate.Token
}

func newFile(path, text string) *file {
	f := &file{path: path, text: text, raw: slices.Collect(strings.Lines(text))}
	for _, line := range f.raw {
		f.lines = append(f.lines, strings.TrimRight(line, "\r\n"))
	}
	return f
}

func (f *file) lineEnd() string {
	if 2*strings.Count(f.text, "\r\n") > strings.Count(f.text, "\n") {
		return "\r\n"
	}
	return "\n"
}

// edit puts lines in the place of those from from up to to.
type edit struct {
	path     string
	from, to int
	lines    []string
}

func (e edit) equal(other edit) bool {
	return e.from == other.from && e.to == other.to && slices.Equal(e.lines, other.lines)
}

func (f *file) with(edits ...edit) (string, error) {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	var text strings.Builder
	next := 0
	for _, e := range edits {
		if e.from < next || e.to > len(f.raw) {
			return "", refuse("it overlaps another edit")
		}
		text.WriteString(strings.Join(f.raw[next:e.from], ""))
		if text.Len() > 0 && !strings.HasSuffix(text.String(), "\n") {
			text.WriteString(f.lineEnd())
		}
		for _, line := range e.lines {
			text.WriteString(line + f.lineEnd())
		}
		next = e.to
	}
	return text.String() + strings.Join(f.raw[next:], ""), nil
}

func pad(width int) string { return strings.Repeat(" ", max(width, 0)) }
