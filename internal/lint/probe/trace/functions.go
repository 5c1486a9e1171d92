package trace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
)

// call gives what a template function may return. One that is not listed returns something unknown.
func (w *walker) call(function string, args []value, f frame) value {
	switch {
	case function == "dict":
		return newDict(args)
	case function == "list" || function == "tuple":
		return value{{always, list(args)}}
	case len(args) == 0:
		return opaque
	}
	last := args[len(args)-1]
	switch function {
	case "toYaml", "toYamlPretty", "mustToYaml", "toJson", "mustToJson", "toPrettyJson", "toRawJson", "fromYaml",
		"fromYamlArray",
		"fromJson", "mustFromJson", "fromJsonArray", "indent", "nindent", "trim", "trimSuffix", "trimPrefix",
		"trimAll", "quote",
		"toString", "lower", "int", "int64", "float64", "len", "deepCopy", "mustDeepCopy", "compact",
		"uniq", "mustUniq",
		"b64enc":
		return last
	case "tpl":
		for _, path := range args[0].paths() {
			w.file.LacksRelease[path] = w.file.LacksRelease[path] || lacksRelease(last, path)
		}
		return args[0]
	case "omit", "pick", "unset":
		return args[0]
	case "fail":
		constant, _ := last.constant()
		text, _ := constant.(string)
		w.file.Failures = append(w.file.Failures, Failure{Text: text, Avoided: not(f.guard)})
		return opaque
	case "merge", "mustMerge", "mergeOverwrite", "mustMergeOverwrite", "concat":
		return union(args)
	case "append", "mustAppend", "prepend":
		return args[0].plus(value{{always, list{last}}}, always)
	case "first", "last":
		_, entries := w.entries(last)
		return entries
	case "required":
		for _, path := range last.paths() {
			w.file.Required[path] = true
		}
		return last
	case "include":
		return w.includeEach(args[0], last, f)
	case "print", "printf":
		return format(function, args)
	case "index", "get", "hasKey", "dig", "pluck", "set":
		return w.access(function, args, f)
	}
	return w.logic(function, args)
}

// lacksRelease reports whether the context for a value's template is that value, or a dict with neither the release
// nor the values.
func lacksRelease(context value, path keypath.Path) bool {
	return slices.ContainsFunc(context, func(o option) bool {
		fields, isDict := o.is.(dict)
		own, isPath := o.is.(keypath.Path)
		return isPath && own == path || isDict && fields["Release"] == nil && fields["Values"] == nil
	})
}

func newDict(args []value) value {
	fields := dict{}
	for i := 0; i+1 < len(args); i += 2 {
		if name, isConstant := args[i].constant(); isConstant {
			fields[fmt.Sprint(name)] = args[i+1]
		}
	}
	return dictOf(fields)
}

func (w *walker) includeEach(names, dot value, f frame) value {
	var output value
	for _, o := range names {
		name, isLiteral := o.is.(literal)
		if !isLiteral {
			w.file.Partial = true
			return opaque
		}
		output = output.plus(w.include(fmt.Sprint(name.constant), dot, f.guard), o.when)
	}
	return output
}

// format works out text made of constants, which is how the names of templates and keys are built.
func format(function string, args []value) value {
	constants := make([]any, len(args))
	for i, arg := range args {
		constant, isConstant := arg.constant()
		if !isConstant {
			return opaque.plus(union(args[1:]), unknown)
		}
		constants[i] = constant
	}
	if layout, isText := constants[0].(string); isText && function == "printf" {
		return literalOf(fmt.Sprintf(layout, constants[1:]...))
	}
	return literalOf(fmt.Sprint(constants...))
}

func (w *walker) access(function string, args []value, f frame) value {
	last := len(args) - 1
	switch {
	case function == "set" && last == 2:
		name, _ := args[1].constant()
		for _, o := range args[0] {
			if fields, isDict := o.is.(dict); isDict {
				fields[fmt.Sprint(name)] = fields[fmt.Sprint(name)].plus(args[2], f.guard)
			}
		}
		return args[0]
	case function == "dig" && last >= 2:
		return firstSet([]value{w.index(args[last], args[:last-1], f), args[last-1]})
	case function == "pluck":
		return value{{always, list{w.index(union(args[1:]), args[:1], f)}}}
	case function == "hasKey":
		w.index(args[0], args[1:], f)
		return opaque
	}
	return w.index(args[0], args[1:], f)
}

func (w *walker) index(v value, steps []value, f frame) value {
	for _, step := range steps {
		var next value
		for _, o := range step {
			next = next.plus(w.step(v, o.is, f), o.when)
		}
		v = next
	}
	return v
}

func (w *walker) step(v value, by any, f frame) value {
	if path, isPath := by.(keypath.Path); isPath {
		current, _ := path.Get(w.values)
		by = literal{current}
	}
	key, _ := by.(literal)
	switch key := key.constant.(type) {
	case string:
		return w.fields(v, []string{key}, f)
	case float64:
		var items value
		for _, o := range v {
			if entries, isList := o.is.(list); isList && key >= 0 && int(key) < len(entries) {
				items = items.plus(entries[int(key)], o.when)
			}
		}
		return items
	}
	return opaque
}

func (w *walker) logic(function string, args []value) value {
	switch function {
	case "default":
		args = slices.Clone(args)
		slices.Reverse(args)
		return firstSet(args)
	case "or", "coalesce":
		return firstSet(args)
	case "and":
		tests := make([]*Condition, len(args))
		for i, arg := range args {
			tests[i] = arg.truth()
		}
		return testOf(all(tests...))
	case "not", "empty":
		return testOf(not(args[0].truth()))
	case "ternary":
		test := args[len(args)-1].truth()
		return value{}.plus(args[0], test).plus(args[min(1, len(args)-1)], not(test))
	}
	if len(args) < 2 {
		return opaque
	}
	return testOf(w.compare(function, args[0], args[1:]))
}

func (w *walker) compare(function string, left value, others []value) *Condition {
	right := others[0]
	bound, _ := right.constant()
	number, isNumber := bound.(float64)
	switch {
	case function == "eq":
		return w.equalsAny(left, others)
	case function == "ne":
		return not(w.equalsAny(left, others))
	case function == "has" && len(right) == 1:
		if choices, isList := right[0].is.(list); isList {
			return w.equalsAny(left, choices)
		}
	case isNumber && function == "gt":
		return left.exceeds(number)
	case isNumber && function == "ge":
		return left.exceeds(number - 1)
	}
	return unknown
}

func (w *walker) equalsAny(left value, others []value) *Condition {
	tests := make([]*Condition, len(others))
	for i, other := range others {
		subject := left
		constant, isConstant := other.constant()
		if !isConstant {
			subject = other
			constant, isConstant = left.constant()
		}
		if !isConstant {
			return unknown
		}
		for _, path := range subject.paths() {
			// Comparing with an empty or null value only asks whether it is set.
			if text := strings.Trim(fmt.Sprint(constant), "{}[]0"); text != "" && text != "null" &&
				!slices.Contains(w.file.Compared[path], constant) {
				w.file.Compared[path] = append(w.file.Compared[path], constant)
			}
		}
		tests[i] = subject.equals(constant)
	}
	return some(tests...)
}

// firstSet is the first of the values that is not empty.
func firstSet(values []value) value {
	var result value
	noneYet := always
	for _, v := range values[:len(values)-1] {
		if len(v) == 0 {
			v = opaque
		}
		set := v.truth()
		result, noneYet = result.plus(v, all(noneYet, set)), all(noneYet, not(set))
	}
	return result.plus(values[len(values)-1], noneYet)
}
