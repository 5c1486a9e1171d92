package probe

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
	"github.com/podfit/podfit/internal/lint/probe/trace"
)

// hasPlaceholder reports whether the settings hold text that the probe made up.
func hasPlaceholder(settings keypath.Settings) bool {
	return strings.Contains(fmt.Sprint(slices.Collect(maps.Values(settings))), trace.Placeholder)
}

// isEntry reports whether a path is that of an entry which the probe adds to an empty list or map.
func isEntry(path keypath.Path) bool {
	return path == path.Parent().Added(trace.Placeholder) || path.Name() == trace.Placeholder
}

// withEntries gives the entries that a way adds the members that the template reads of them: first only those that
// an entry surely needs, and then all that it does more with than test.
func (t *template) withEntries(way keypath.Settings) []keypath.Settings {
	least, most := way.With(nil), way.With(nil)
	structured := false
	for path := range way {
		if members := t.membersOf(path.Parent()); isEntry(path) && len(members) > 0 {
			least[path], most[path] = t.entry(path.Parent(), members, false), t.entry(path.Parent(), members, true)
			structured = true
		}
	}
	if !structured {
		return []keypath.Settings{way}
	}
	return []keypath.Settings{least, most}
}

// membersOf lists what the template reads of each entry of an empty list or map, as paths within the entry.
func (t *template) membersOf(container keypath.Path) []keypath.Path {
	var members []keypath.Path
	entry := container.Child(keypath.AnyEntry)
	for _, path := range t.ReadOrder {
		if member := keypath.Path(strings.TrimPrefix(string(path), string(entry))); path.Within(entry) && member != "" {
			members = append(members, member)
		}
	}
	return members
}

func (t *template) entry(container keypath.Path, members []keypath.Path, allUsed bool) map[string]any {
	settings := keypath.Settings{}
	for _, member := range members {
		if !member.Concrete() {
			continue
		}
		path := container.Child(keypath.AnyEntry) + member
		hasMembers := slices.ContainsFunc(members, func(m keypath.Path) bool { return m != member && m.Within(member) })
		if parent := member.Parent(); parent != keypath.Root && !namesScheduling(parent) {
			settings[parent] = map[string]any{}
		}
		switch {
		case hasMembers || namesScheduling(member):
		case member.Depth() == 1 && trace.IsSwitchName(member) && t.Prints[path] == nil:
			settings[member] = true
		case member == keypath.Root.Child("name"), t.Required[path],
			allUsed && (t.Prints[path] != nil || !t.Tested[path]):
			settings[member] = trace.Placeholder
		}
	}
	entry := settings.Values(nil)
	if len(entry) == 0 { // templates take an empty entry for none
		entry["name"] = trace.Placeholder
	}
	return entry
}

// entryPath is where the keys of an entry that the probe added can be set.
func entryPath(added keypath.Path) keypath.Path {
	if keypath.IsPosition(added.Name()) {
		return added.Parent().Item(0)
	}
	return added
}

// inAddedEntry reports whether a key exists only because the probe added an entry.
func (v *variant) inAddedEntry(k *key) bool {
	for path := range v.switches {
		if isEntry(path) && k.path.Within(entryPath(path)) {
			return true
		}
	}
	return false
}

// entryScopes lists the places in the entries that turn a pod on where its template may find a field, or a patch.
func (p *pod) entryScopes() (patches, others []keypath.Path) {
	for added, value := range p.enabledBy {
		if _, isMap := value.(map[string]any); !isMap || !isEntry(added) {
			continue
		}
		entry := entryPath(added)
		others = append(others, entry)
		for _, member := range p.template.membersOf(added.Parent()) {
			switch s, _ := shapeOf(member); {
			case !member.Concrete():
			case s != nil:
				others = append(others, entry+member.Parent())
			case patchName.MatchString(member.Name()):
				patches = append(patches, entry+member)
			}
		}
	}
	return patches, others
}

// doubtEntries keeps a pod from being called unsteerable while its entry has a key that the probe could not drive.
func (p *pod) doubtEntries() {
	for added := range p.enabledBy {
		if !isEntry(added) {
			continue
		}
		if p.template.Partial {
			p.doubtAll(fmt.Sprintf("an entry of %s may set it, in a way that the probe cannot follow", added.Parent()))
		}
		for _, member := range p.template.membersOf(added.Parent()) {
			for _, step := range member.Lineage() {
				if s, _ := shapeOf(step); s != nil {
					p.fields[s.field].doubt = fmt.Sprintf(
						"the probe does not know what form %s takes in an entry of %s",
						step, added.Parent())
				}
			}
		}
	}
}
