package trace

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
)

// Condition is a test on a chart's values that guards part of a template.
type Condition struct {
	op       operator
	parts    []*Condition
	path     keypath.Path
	constant any
}

type operator int

const (
	opUnknown operator = iota
	opAll
	opSome
	opNot
	opSet
	opEquals
	opExceeds
)

var (
	always  = &Condition{op: opAll}
	never   = &Condition{op: opSome}
	unknown = &Condition{op: opUnknown}
)

func known(holds bool) *Condition {
	if holds {
		return always
	}
	return never
}

func all(parts ...*Condition) *Condition  { return combine(always, never, parts) }
func some(parts ...*Condition) *Condition { return combine(never, always, parts) }

func combine(neutral, decisive *Condition, parts []*Condition) *Condition {
	var kept []*Condition
	for _, part := range parts {
		if part == decisive {
			return decisive
		}
		if part != neutral && part != nil && !slices.Contains(kept, part) {
			kept = append(kept, part)
		}
	}
	switch len(kept) {
	case 0:
		return neutral
	case 1:
		return kept[0]
	}
	return &Condition{op: neutral.op, parts: kept}
}

func not(c *Condition) *Condition {
	if c == always || c == never {
		return known(c == never)
	}
	return &Condition{op: opNot, parts: []*Condition{c}}
}

// Placeholder stands for text that a chart needs and the probe cannot know.
const Placeholder = "podfit"

var switchName = regexp.MustCompile(`(?i)enable|create|install|deploy|^use`)

// IsSwitchName reports whether a key's name suggests a boolean.
func IsSwitchName(path keypath.Path) bool { return switchName.MatchString(path.Name()) }

// maxWays is how many ways of meeting a condition are kept, the shortest first.
const maxWays = 4

// Solver finds the values that make conditions hold.
type Solver struct {
	Values map[string]any
	// Choices holds, for a path, the constants that the chart knows it by.
	Choices map[keypath.Path][]any
	// Fixed, if given, says which paths must keep their value.
	Fixed func(keypath.Path) bool
	// Fills allows values to be made up: an entry for an empty list or map, or a word unlike the one compared with.
	Fills bool
	memo  map[goal][]keypath.Settings
}

type goal struct {
	condition *Condition
	want      bool
}

// Ways lists changes to the values that may make c hold, the smallest first. A part of c that is not understood
// is taken to hold, so the first way is empty unless c is known to fail now.
func (s *Solver) Ways(c *Condition) []keypath.Settings {
	var ways []keypath.Settings
	for _, way := range s.solve(c, true) {
		ways = append(ways, s.changes(way))
	}
	return ways
}

func (s *Solver) changes(way keypath.Settings) keypath.Settings {
	changes := keypath.Settings{}
	for path, wanted := range way {
		current, _ := path.Get(s.Values)
		if on, isSwitch := wanted.(bool); !isSwitch || on != IsSet(current) || isText(current) {
			changes[path] = wanted
		}
	}
	return changes
}

func isText(v any) bool {
	_, is := v.(string)
	return is
}

func (s *Solver) solve(c *Condition, want bool) []keypath.Settings {
	if ways, done := s.memo[goal{c, want}]; done {
		return ways
	}
	var ways []keypath.Settings
	switch c.op {
	case opUnknown:
		ways = []keypath.Settings{{}}
	case opNot:
		ways = s.solve(c.parts[0], !want)
	case opAll, opSome:
		ways = s.solveParts(c.parts, want, (c.op == opAll) == want)
	default:
		ways = s.solveTest(c, want)
	}
	if s.memo == nil {
		s.memo = map[goal][]keypath.Settings{}
	}
	s.memo[goal{c, want}] = ways
	return ways
}

func (s *Solver) solveParts(parts []*Condition, want, needsEvery bool) []keypath.Settings {
	var ways []keypath.Settings
	if needsEvery {
		ways = []keypath.Settings{{}}
	}
	for _, part := range parts {
		if needsEvery {
			ways = product(ways, s.solve(part, want))
		} else {
			ways = append(ways, s.solve(part, want)...)
		}
		ways = s.shortest(ways)
	}
	return ways
}

func (s *Solver) shortest(ways []keypath.Settings) []keypath.Settings {
	if len(ways) < 2 {
		return ways
	}
	slices.SortStableFunc(ways, func(a, b keypath.Settings) int {
		return cmp.Compare(len(s.changes(a)), len(s.changes(b)))
	})
	var kept []keypath.Settings
	for _, way := range ways {
		same := func(other keypath.Settings) bool {
			return len(other) == len(way) && Agree(way, other) && len(way.With(other)) == len(way)
		}
		if len(kept) < maxWays && !slices.ContainsFunc(kept, same) {
			kept = append(kept, way)
		}
	}
	return kept
}

func product(left, right []keypath.Settings) []keypath.Settings {
	var ways []keypath.Settings
	for _, a := range left {
		for _, b := range right {
			if Agree(a, b) {
				ways = append(ways, a.With(b))
			}
		}
	}
	return ways
}

// Agree reports whether two ways can be taken together.
func Agree(a, b keypath.Settings) bool {
	for path, value := range a {
		if other, both := b[path]; both && !reflect.DeepEqual(other, value) {
			return false
		}
	}
	return true
}

func (s *Solver) solveTest(c *Condition, want bool) []keypath.Settings {
	current, _ := c.path.Get(s.Values)
	if c.path == keypath.Upgrade {
		current = IsSet(current)
	}
	_, isSwitch := current.(bool)
	switch {
	case c.passes(current) == want && isSwitch:
		// Recorded although nothing changes, so that no other part of the condition flips it.
		return []keypath.Settings{{c.path: current}}
	case c.passes(current) == want:
		return []keypath.Settings{{}}
	case s.Fixed != nil && s.Fixed(c.path), !c.path.Concrete():
		return nil
	}
	if entry, found := c.firstEntry(current); found && want && s.Fills {
		return []keypath.Settings{{entry: Placeholder}}
	}
	if wanted, found := c.flip(current, want); found {
		return []keypath.Settings{{c.path: wanted}}
	}
	var ways []keypath.Settings
	for _, choice := range s.Choices[c.path] {
		if c.passes(choice) == want {
			ways = append(ways, keypath.Settings{c.path: choice})
		}
	}
	if len(ways) == 0 && s.Fills && c.op == opEquals && isText(current) {
		ways = append(ways, keypath.Settings{c.path: Placeholder})
	}
	return ways
}

func (c *Condition) passes(current any) bool {
	switch c.op {
	case opEquals:
		return fmt.Sprint(current) == fmt.Sprint(c.constant) || current == nil && c.constant == ""
	case opExceeds:
		number, err := strconv.ParseFloat(fmt.Sprint(current), 64)
		if entries, isList := current.([]any); isList {
			number, err = float64(len(entries)), nil
		}
		floor, _ := c.constant.(float64)
		return err == nil && number > floor
	}
	return IsSet(current)
}

// firstEntry is where one entry would make a test pass that asks a list or map to hold something.
func (c *Condition) firstEntry(current any) (keypath.Path, bool) {
	asksForAny := c.op == opSet || c.op == opExceeds && c.constant == 0.0
	switch current.(type) {
	case map[string]any:
		return c.path.Child(Placeholder), asksForAny
	case []any:
		return c.path.Added(Placeholder), asksForAny
	}
	return "", false
}

// flip gives the scalar that changes the test's outcome.
func (c *Condition) flip(current any, want bool) (any, bool) {
	switch current := current.(type) {
	case map[string]any, []any:
		return nil, false
	case bool:
		return !current, true
	}
	switch {
	case c.op == opExceeds:
		floor, _ := c.constant.(float64)
		return floor + 1, want
	case c.op == opEquals && !want:
		return Placeholder, c.constant == ""
	case c.op == opEquals && c.constant == "true" && (current == nil || current == "-"):
		return true, true
	case c.op == opEquals:
		return c.constant, true
	case isText(current):
		return Placeholder, want
	case current == nil && IsSwitchName(c.path):
		return true, true
	case current == nil:
		return Placeholder, true
	}
	return float64(1), want
}
