package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/model/result"
)

// entry is the findings that have one cause.
type entry []result.Finding

// entries puts the gravest first. With merge, the fields that one rule finds on one object are one entry, and so are
// the objects of which it says the same.
func entries(findings []result.Finding, merge bool) []entry {
	var all []entry
	for _, f := range findings {
		all = append(all, entry{f})
	}
	if merge {
		all = mergeBy(all, func(e entry) string {
			f := e[0]
			if len(f.Excerpt) > 0 { // each has its own lines to show
				return fmt.Sprintf("%q", []string{f.Object, f.Namespace, f.File, f.Release, f.Message})
			}
			return fmt.Sprintf("%q", []string{f.Object, f.Namespace, f.File, f.Release})
		})
		all = mergeBy(all, func(e entry) string { return fmt.Sprintf("%q", e.texts(message)) })
	}
	rank := map[result.Severity]int{result.Error: 0, result.Warning: 1, result.Info: 2}
	slices.SortStableFunc(all, func(a, b entry) int {
		return cmp.Or(
			cmp.Compare(min(1, len(acceptance(a[0]))), min(1, len(acceptance(b[0])))),
			cmp.Compare(rank[a[0].Severity], rank[b[0].Severity]),
		)
	})
	return all
}

// mergeBy joins the entries of one rule and level that have the same key, in the place of the first.
func mergeBy(all []entry, keyOf func(entry) string) []entry {
	var merged []entry
	places := map[[4]string]int{}
	for _, e := range all {
		key := [4]string{e[0].Rule, string(e[0].Severity), acceptance(e[0]), keyOf(e)}
		if at, found := places[key]; found {
			merged[at] = append(merged[at], e...)
		} else {
			places[key], merged = len(merged), append(merged, e)
		}
	}
	return merged
}

func message(f result.Finding) string { return f.Message }

// texts lists what the findings say, each text once.
func (e entry) texts(of func(result.Finding) string) []string {
	var texts []string
	seen := map[string]bool{"": true}
	for _, f := range e {
		if text := of(f); !seen[text] {
			texts, seen[text] = append(texts, text), true
		}
	}
	return texts
}

func (e entry) releases() string {
	return strings.Join(slices.Sorted(slices.Values(e.texts(func(f result.Finding) string { return f.Release }))), ", ")
}

func (p *printer) entry(e entry) {
	first := e[0]
	if len(e) == 1 {
		p.finding(0, first)
		return
	}
	name := func(f result.Finding) string { return objectName(f.Object, f.Namespace) }
	place := func(f result.Finding) string { return location(f.File, f.Line) }
	objects, places := e.texts(name), e.texts(place)
	heading, where := name(first), ""
	if len(objects) > 1 {
		heading = count(len(objects), "object")
	}
	if len(places) == 1 {
		where = places[0]
	}
	p.line(0, span{severityStyle[first.Severity], string(first.Severity)}, span{bold, heading}, span{normal, where},
		span{dim, "[" + first.Rule + "]"})
	for _, text := range e.texts(message) {
		p.paragraph(2, normal, "", text)
	}
	rows := mergeBy(entries(e, false), func(e entry) string { return name(e[0]) + "\n" + place(e[0]) })
	shared := e.releases()
	if slices.ContainsFunc(rows, func(row entry) bool { return row.releases() != shared }) {
		shared = ""
	}
	if len(objects) > 1 || len(places) > 1 {
		for _, row := range rows {
			p.line(4, span{bold, name(row[0])}, span{normal, strings.TrimPrefix(place(row[0]), where)},
				span{dim, labelled("release: ", strings.TrimPrefix(row.releases(), shared))})
		}
	}
	p.paragraph(2, dim, "release: ", shared)
	p.paragraph(2, dim, "at: ", strings.Join(e.texts(func(f result.Finding) string { return f.Path }), ", "))
	p.excerpt(4, first.Excerpt)
	if flags := e.texts(reproduction); len(flags) == 1 && reproduction(first) != "" {
		p.command(2, "with: ", flags[0])
	} else if len(flags) > 0 {
		p.paragraph(2, dim, "with: ", "the values that -v shows for each")
	}
	for _, text := range e.texts(func(f result.Finding) string { return f.Fix }) {
		p.paragraph(2, normal, "fix: ", text)
	}
	p.paragraph(2, dim, "", acceptance(first))
}

// skips gives a reason once for all that were skipped for it.
func (p *printer) skips(skips []result.Skip) {
	var reasons []string
	byReason := map[string][]string{}
	for _, skip := range skips {
		if byReason[skip.Reason] == nil {
			reasons = append(reasons, skip.Reason)
		}
		byReason[skip.Reason] = append(byReason[skip.Reason], skip.What)
	}
	for _, reason := range reasons {
		for _, what := range byReason[reason] {
			p.line(0, span{yellow, "skipped"}, span{bold, what})
		}
		p.paragraph(2, normal, "", reason)
	}
}

// command writes flags so that a shell reads them as one line, however many they take. The later lines are not
// indented, as a break may fall within a word.
func (p *printer) command(indent int, label, flags string) {
	const leastRoom, mostLines, ending = 20, 3, `'\`
	if p.brief && p.width > 0 && len(flags) > mostLines*p.width {
		p.paragraph(indent, dim, label, "the values that -v shows")
		return
	}
	rest := []rune(PlainLine(flags))
	var quote rune
	for len(rest) > 0 {
		if quote != 0 {
			label = string(quote)
		}
		room := p.width - indent - len(label)
		if room < leastRoom || len(rest) <= room {
			p.write(indent, []span{{normal, label + string(rest)}})
			return
		}
		end := breakAt(rest, room-len(ending))
		for _, r := range rest[:end] {
			if r == quote {
				quote = 0
			} else if quote == 0 && (r == '\'' || r == '"') {
				quote = r
			}
		}
		closing := `\`
		if quote != 0 {
			closing = string(quote) + closing
		}
		p.write(indent, []span{{normal, label + string(rest[:end]) + closing}})
		rest, indent, label = rest[end:], 0, ""
	}
}
