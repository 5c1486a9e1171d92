package trace

import (
	"fmt"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
)

// A value is everything that an expression may turn out to be. With no option, nothing is known of it.
type value []option

type option struct {
	when *Condition
	// is holds a keypath.Path, a literal, a dict, a list, a *Condition, or nil for anything else.
	is any
}

type (
	literal struct{ constant any }
	dict    map[string]value
	list    []value
)

// maxOptions bounds a value. Past it only paths are kept, up to maxPaths, as they are what the probe is after.
const (
	maxOptions = 16
	maxPaths   = 96
)

var opaque = value{{when: always}}

func pathOf(path keypath.Path) value { return value{{always, path}} }
func literalOf(constant any) value   { return value{{always, literal{constant}}} }
func dictOf(fields dict) value       { return value{{always, fields}} }
func testOf(test *Condition) value   { return value{{always, test}} }

// plus is v, or else other where when holds.
func (v value) plus(other value, when *Condition) value {
	v = v[:len(v):len(v)]
	for _, o := range other {
		if _, isPath := o.is.(keypath.Path); len(v) < maxOptions || isPath && len(v) < maxPaths {
			v = append(v, option{all(when, o.when), o.is})
		}
	}
	return v
}

func union(values []value) value {
	var result value
	for _, v := range values {
		result = result.plus(v, always)
	}
	return result
}

func (v value) paths() []keypath.Path {
	var paths []keypath.Path
	for _, o := range v {
		if path, isPath := o.is.(keypath.Path); isPath {
			paths = append(paths, path)
		}
	}
	return paths
}

// constant is v if v is one literal.
func (v value) constant() (any, bool) {
	if len(v) != 1 {
		return nil, false
	}
	only, isLiteral := v[0].is.(literal)
	return only.constant, isLiteral
}

// satisfies is the condition that one of v's options applies and passes test.
func (v value) satisfies(test func(is any) *Condition) *Condition {
	if len(v) == 0 {
		return unknown
	}
	ways := make([]*Condition, len(v))
	for i, o := range v {
		ways[i] = all(o.when, test(o.is))
	}
	return some(ways...)
}

func (v value) truth() *Condition {
	return v.satisfies(func(is any) *Condition {
		switch is := is.(type) {
		case keypath.Path:
			return &Condition{op: opSet, path: is}
		case *Condition:
			return is
		case literal:
			return known(IsSet(is.constant))
		case dict:
			if len(is) > 0 {
				return always
			}
		}
		return unknown
	})
}

func (v value) equals(constant any) *Condition {
	return v.satisfies(func(is any) *Condition {
		switch is := is.(type) {
		case keypath.Path:
			return &Condition{op: opEquals, path: is, constant: constant}
		case literal:
			return known(fmt.Sprint(is.constant) == fmt.Sprint(constant))
		case *Condition:
			if fmt.Sprint(constant) == "true" {
				return is
			}
			return not(is)
		}
		return unknown
	})
}

func (v value) exceeds(floor float64) *Condition {
	return v.satisfies(func(is any) *Condition {
		if path, isPath := is.(keypath.Path); isPath {
			return &Condition{op: opExceeds, path: path, constant: floor}
		}
		return unknown
	})
}

// IsSet reports whether a template's `if` takes the value as true.
func IsSet(v any) bool {
	switch v := v.(type) {
	case nil:
		return false
	case bool:
		return v
	case string:
		return v != ""
	case map[string]any:
		return len(v) > 0
	case []any:
		return len(v) > 0
	}
	return fmt.Sprint(v) != "0"
}
