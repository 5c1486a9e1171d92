package policy

import (
	"slices"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
)

func (i *item) isCopy() bool { return i.owner != nil && i.owner.Copy }

// skips leaves out a copy of an owner's template, an old revision, and what is being deleted. Opt-in and users'
// rules judge all three: they may go by any field, and the API server drops a deletionTimestamp on create.
func (p *plan) skips(subject *item) bool {
	if p.OptIn || !p.program.shipped {
		return false
	}
	return subject.isCopy() || subject.owner != nil && subject.owner.Retired || subject.deleting()
}

// withoutRepeats joins the subjects' findings, but for those that an owner has too. Conftest rules keep all of theirs.
func withoutRepeats(subjects []*item, found [][]result.Finding, plans []*plan) []result.Finding {
	index := make(map[*manifest.Object]int, len(subjects))
	for i, subject := range subjects {
		index[subject.Object] = i
	}
	isRepeat := func(subject *item, f result.Finding) bool {
		for link := subject.owner; link != nil; link = subjects[index[link.Owner]].owner {
			if slices.ContainsFunc(found[index[link.Owner]], func(above result.Finding) bool {
				return above.Rule == f.Rule && above.Message == f.Message
			}) {
				return !slices.ContainsFunc(plans, func(p *plan) bool { return p.conftest && p.ID == f.Rule })
			}
		}
		return false
	}
	var findings []result.Finding
	for i, subject := range subjects {
		for _, f := range found[i] {
			if !isRepeat(subject, f) {
				findings = append(findings, f)
			}
		}
	}
	return findings
}
