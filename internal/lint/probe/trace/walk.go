package trace

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
)

// maxSteps bounds the work on one template, as both arms of every branch are followed.
const maxSteps = 60_000

var (
	objectStart   = regexp.MustCompile(`(?m)^kind: *["']?(\w+)`)
	containerList = regexp.MustCompile(`(?m)^ +containers:`)
	checksums     = []string{"sha1sum", "sha256sum", "sha512sum", "adler32sum"}
)

type walker struct {
	file   *File
	trees  map[string]*parse.Tree
	values map[string]any
	// active counts the named templates being followed, to cut recursion short.
	active map[string]int
	steps  int
	// label is the YAML key that the text so far ends with.
	label string
	block block
	// hashing is set within a pipeline that ends in a checksum. What that prints or makes is not in the output.
	hashing bool
}

// frame is a position in a template.
type frame struct {
	dot  value
	vars map[string]*value
	// guard is when the position is reached, and local the part of that within the named template.
	guard, local *Condition
	output       *value
}

func (f frame) under(test *Condition) frame {
	f.guard, f.local, f.vars = all(f.guard, test), all(f.local, test), maps.Clone(f.vars)
	return f
}

// include follows a named template, and returns what it may print.
func (w *walker) include(name string, dot value, guard *Condition) value {
	tree := w.trees[name]
	if tree == nil || w.steps > maxSteps {
		w.file.Partial = w.file.Partial || tree != nil
		return opaque
	}
	if w.active[name] > 0 {
		return opaque
	}
	if tree.ParseName == name && !slices.Contains(w.file.Includes, name) {
		w.file.Includes = append(w.file.Includes, name)
	}
	w.active[name]++
	defer func() { w.active[name]-- }()
	var output value
	w.walk(tree.Root, frame{dot: dot, vars: map[string]*value{"$": &dot}, guard: guard, local: always, output: &output})
	return output
}

func (w *walker) walk(nodes *parse.ListNode, f frame) {
	if nodes == nil || f.guard == never {
		return
	}
	for _, node := range nodes.Nodes {
		w.steps++
		switch node := node.(type) {
		case *parse.TextNode:
			w.text(string(node.Text), f)
		case *parse.ActionNode:
			w.action(node.Pipe, f)
		case *parse.TemplateNode:
			w.print(w.include(node.Name, w.pipeline(node.Pipe, f), f.guard), "", f)
		case *parse.IfNode:
			w.branch(&node.BranchNode, f)
		case *parse.WithNode:
			w.branch(&node.BranchNode, f)
		case *parse.RangeNode:
			w.branch(&node.BranchNode, f)
		}
	}
}

func (w *walker) action(pipe *parse.PipeNode, f frame) {
	label := w.label
	w.label = ""
	printed := w.pipeline(pipe, f)
	w.label = label
	if len(printed.paths()) < len(printed) { // the label may belong to text that comes with the paths
		label = ""
	}
	if len(pipe.Decl) == 0 {
		w.print(printed, label, f)
	}
}

func (w *walker) branch(node *parse.BranchNode, f frame) {
	f = f.under(always)
	subject := w.pipeline(node.Pipe, f)
	test := subject.truth()
	for _, path := range subject.paths() {
		w.file.Tested[path] = true
	}
	body := f.under(test)
	switch node.NodeType {
	case parse.NodeWith:
		body.dot = subject
	case parse.NodeRange:
		names, entries := w.entries(subject)
		body.dot = entries
		if declared := node.Pipe.Decl; len(declared) > 0 {
			body.vars[declared[0].Ident[0]] = &names
			body.vars[declared[len(declared)-1].Ident[0]] = &entries
		}
	}
	w.walk(node.List, body)
	w.walk(node.ElseList, f.under(not(test)))
}

// entries gives the keys and the values that ranging over v meets.
func (w *walker) entries(v value) (names, entries value) {
	for _, o := range v {
		switch is := o.is.(type) {
		case list:
			entries = entries.plus(union(is), o.when)
		case dict:
			for _, name := range slices.Sorted(maps.Keys(is)) {
				names, entries = names.plus(literalOf(name), o.when), entries.plus(is[name], o.when)
			}
		case keypath.Path:
			for _, path := range w.children(is) {
				names, entries = names.plus(literalOf(path.Name()), unknown), entries.plus(pathOf(path), o.when)
			}
		}
	}
	return names, entries
}

func (w *walker) children(parent keypath.Path) []keypath.Path {
	var children []keypath.Path
	current, _ := parent.Get(w.values)
	switch current := current.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(current)) {
			children = append(children, parent.Child(name))
		}
	case []any:
		for i := range current {
			children = append(children, parent.Item(i))
		}
	}
	if len(children) == 0 {
		return []keypath.Path{parent.Child(keypath.AnyEntry)}
	}
	return children
}

func (w *walker) text(text string, f frame) {
	trimmed := strings.TrimSpace(text)
	if trimmed == "" {
		return
	}
	*f.output = f.output.plus(literalOf(trimmed), f.local)
	if w.hashing {
		return
	}
	w.block.read(text)
	w.label = ""
	if key, isKey := strings.CutSuffix(strings.TrimSuffix(trimmed, ` "`), ":"); isKey {
		w.label = key[strings.LastIndexAny(key, " \n{")+1:]
	}
	if strings.Contains(text, "kind:") {
		for _, match := range objectStart.FindAllStringSubmatch(text, -1) {
			w.file.Sites = append(w.file.Sites, Site{Kind: match[1], When: f.guard})
		}
	}
	if strings.Contains(text, " containers:") && containerList.MatchString(text) {
		w.file.Sites = append(w.file.Sites, Site{When: f.guard})
	}
}

func (w *walker) print(printed value, label string, f frame) {
	if len(printed) == 0 {
		printed = opaque
	}
	*f.output = f.output.plus(printed, f.local)
	for _, o := range printed {
		path, isPath := o.is.(keypath.Path)
		if !isPath || w.hashing {
			continue
		}
		if path.Name() == keypath.AnyEntry {
			path = path.Parent()
		}
		when := all(f.guard, o.when)
		w.file.Prints[path] = some(w.file.Prints[path], when)
		w.file.Printings[path] = append(w.file.Printings[path], when)
		if w.block.name != "" && len(printed.paths()) == len(printed) && !slices.Contains(w.file.Blocks[path],
			w.block.name) {
			w.file.Blocks[path] = append(w.file.Blocks[path], w.block.name)
		}
		if label != "" {
			w.file.Labels[path] = label
		}
	}
}

func (w *walker) pipeline(pipe *parse.PipeNode, f frame) value {
	if pipe == nil {
		return nil
	}
	var piped []value
	outer := w.hashing
	w.hashing = outer || slices.ContainsFunc(pipe.Cmds, isChecksum)
	for _, command := range pipe.Cmds {
		piped = []value{w.command(command, piped, f)}
	}
	w.hashing = outer
	result := piped[0]
	for _, declared := range pipe.Decl {
		if existing := f.vars[declared.Ident[0]]; pipe.IsAssign && existing != nil {
			*existing = value{}.plus(result, f.local).plus(*existing, not(f.local))
		} else {
			f.vars[declared.Ident[0]] = new(result)
		}
	}
	return result
}

func isChecksum(command *parse.CommandNode) bool {
	function, isCall := command.Args[0].(*parse.IdentifierNode)
	return isCall && slices.Contains(checksums, function.Ident)
}

func (w *walker) command(command *parse.CommandNode, piped []value, f frame) value {
	w.steps++
	var args []value
	for _, arg := range command.Args[1:] {
		args = append(args, w.operand(arg, f))
	}
	if function, isCall := command.Args[0].(*parse.IdentifierNode); isCall {
		return w.call(function.Ident, append(args, piped...), f)
	}
	return w.operand(command.Args[0], f)
}

func (w *walker) operand(node parse.Node, f frame) value {
	switch node := node.(type) {
	case *parse.DotNode:
		return f.dot
	case *parse.FieldNode:
		return w.fields(f.dot, node.Ident, f)
	case *parse.VariableNode:
		if variable := f.vars[node.Ident[0]]; variable != nil {
			return w.fields(*variable, node.Ident[1:], f)
		}
	case *parse.ChainNode:
		return w.fields(w.operand(node.Node, f), node.Field, f)
	case *parse.PipeNode:
		return w.pipeline(node, f)
	case *parse.IdentifierNode:
		return w.call(node.Ident, nil, f)
	case *parse.StringNode:
		return literalOf(node.Text)
	case *parse.BoolNode:
		return literalOf(node.True)
	case *parse.NumberNode:
		return literalOf(node.Float64)
	}
	return opaque
}

// fields follows names down from v, and records the read.
func (w *walker) fields(v value, names []string, f frame) value {
	if len(names) == 0 {
		return v
	}
	for _, name := range names {
		v = w.field(v, name)
	}
	for _, path := range v.paths() {
		if w.file.Reads[path] == nil {
			w.file.Reads[path] = f.guard
		}
	}
	return v
}

func (w *walker) field(v value, name string) value {
	var result value
	for _, o := range v {
		switch is := o.is.(type) {
		case dict:
			result = result.plus(is[name], o.when)
		case keypath.Path:
			result = result.plus(w.member(is, name), o.when)
		case nil:
			result = result.plus(opaque, o.when)
		}
	}
	return result
}

func (w *walker) member(path keypath.Path, name string) value {
	switch name {
	case "AsMap":
		return pathOf(path)
	case "Values", "Release", "Chart", "Capabilities", "Template", "Files":
		return opaque // meant for the top context, but written inside `with` or `range`
	case "global":
		if path == w.file.Scope {
			return pathOf(keypath.Global)
		}
	}
	return pathOf(path.Child(name))
}
