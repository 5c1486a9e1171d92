package helm

import (
	"slices"

	"sigs.k8s.io/yaml"
)

// maxNamingRenders bounds the search for the calls that name objects. Those that it does not reach stay frozen.
const maxNamingRenders = 24

// renderRevision renders with each call of a random function giving a result of its own, as under Helm.
//
// In the first revision, the calls that name objects are frozen, unless two objects would share a name. Baselines
// store those names, so they must not change when a chart gains or loses another call.
func renderRevision(revision int, render func(*randomness) (map[string]string, error)) (map[string]string, error) {
	distinct := &randomness{revision: revision, isFrozen: func(int) bool { return false }}
	if revision > 1 {
		return render(distinct)
	}
	first := frozen()
	named, err := render(first)
	switch {
	case first.calls < 2:
		return named, err
	case err != nil: // a chart may refuse two passwords that are the same
		return render(distinct)
	}

	files, names := named, objectNames{}
	isFree := make([]bool, first.calls)
	// Each span of calls is set free if that loses no name, and is halved otherwise.
	spans := [][2]int{{0, first.calls}}
	for renders := 0; len(spans) > 0 && renders < maxNamingRenders; renders++ {
		from, to := spans[0][0], spans[0][1]
		spans = spans[1:]
		tried, err := render(&randomness{revision: 1, isFrozen: func(call int) bool {
			return call < len(isFree) && !isFree[call] && (call < from || call >= to)
		}})
		if err == nil && names.allKept(named, tried) {
			files = tried
			copy(isFree[from:to], slices.Repeat([]bool{true}, to-from))
		} else if middle := (from + to) / 2; middle > from {
			spans = append(spans, [2]int{middle, to}, [2]int{from, middle})
		}
	}
	return files, nil
}

type objectName struct {
	Kind     string `json:"kind"`
	Metadata struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"metadata"`
}

// objectNames holds the names in each output of a template that has been parsed.
type objectNames map[string]map[objectName]bool

func (o objectNames) in(text string) map[objectName]bool {
	if o[text] == nil {
		o[text] = map[objectName]bool{}
		for _, doc := range splitOutput("", text) {
			var name objectName
			if doc.CheckAliases() == nil && yaml.Unmarshal(doc.YAML, &name) == nil {
				o[text][name] = true
			}
		}
	}
	return o[text]
}

// allKept reports whether every name of one render is also in another. It parses as few outputs as it can.
func (o objectNames) allKept(before, after map[string]string) bool {
	isAnywhere := func(name objectName) bool {
		for _, text := range after {
			if o.in(text)[name] {
				return true
			}
		}
		return false
	}
	for file, text := range before {
		if after[file] == text {
			continue
		}
		for name := range o.in(text) {
			if !o.in(after[file])[name] && !isAnywhere(name) {
				return false
			}
		}
	}
	return true
}
