package baseline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/strictyaml"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/util/atomicfile"
)

// Version is the newest baseline format that this podfit reads, and the one that it writes.
const Version = 1

const maxBytes = 64 << 20

// Read reads a baseline. Its error joins every problem, each a result.InputError.
func Read(path string) (*Baseline, error) {
	data, err := yamldoc.ReadFile(path, maxBytes)
	if err != nil {
		return nil, err
	}
	return parse(path, data)
}

func parse(path string, data []byte) (*Baseline, error) {
	file, err := strictyaml.Parse(path, data)
	if err != nil {
		return nil, err
	}
	root := file.Root("the baseline")
	if !root.HasVersion(Version) {
		return nil, file.Err()
	}
	list := root.Fields("version", "findings")["findings"]
	if !list.Present() {
		root.Errorf("findings is missing; write a baseline with --write-baseline")
	}
	b := &Baseline{dir: result.RealPath(filepath.Dir(path)), counts: map[identity]int{}}
	for _, item := range list.Items() {
		id, count := decodeEntry(item)
		b.counts[id] += count
	}
	if err := file.Err(); err != nil {
		return nil, err
	}
	return b, nil
}

func decodeEntry(v strictyaml.Value) (identity, int) {
	f := v.Fields("file", "namespace", "object", "rule", "path", "count")
	text := func(key string) string {
		value, _ := f[key].Text()
		return value
	}
	if v.Empty() || v.IsMapping() && !f["rule"].Present() {
		v.Errorf("%s needs a rule", v.Name)
	}
	count, ok := f["count"].Int(1, math.MaxInt32)
	if !ok {
		count = 1
	}
	return identity{text("file"), text("namespace"), text("object"), text("rule"), text("path")}, count
}

// Write saves the baseline at the path that it was made for, whole or not at all.
func (b *Baseline) Write(path string) error {
	data, err := b.encode()
	if err != nil {
		return err
	}
	if _, err := parse(path, data); err != nil {
		return result.BadInput("", 0, "the baseline was not written, because it could not be read back: %v", err)
	}
	return atomicfile.Write(path, data)
}

// encode gives JSON with one sorted entry to a line, so that a diff shows what was fixed and what was added.
func (b *Baseline) encode() ([]byte, error) {
	var out bytes.Buffer
	fmt.Fprintf(&out, "{\n  \"version\": %d,\n  \"findings\": [", Version)
	for i, id := range b.sorted() {
		line, err := json.Marshal(struct {
			identity
			Count int `json:"count"`
		}{id, b.counts[id]})
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out.WriteByte(',')
		}
		fmt.Fprintf(&out, "\n    %s", line)
	}
	out.WriteString("\n  ]\n}\n")
	return out.Bytes(), nil
}
