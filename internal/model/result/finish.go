package result

import (
	"cmp"
	"fmt"
	"slices"
)

// Finish puts the report in its final form: sorted, free of nil lists, and with every count of Summary but Workloads.
// Cases keep their order, which is that of the suite files. Calling it again changes nothing.
func (r *Report) Finish(failOn Severity) {
	r.SchemaVersion = SchemaVersion
	r.finishFindings()
	r.finishChanges()
	r.Skipped = sortedSet(orEmpty(r.Skipped), func(a, b Skip) int {
		return cmp.Or(cmp.Compare(a.What, b.What), cmp.Compare(a.Reason, b.Reason))
	})
	r.Errors = sortedSet(r.Errors, func(a, b InputError) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	slices.SortFunc(r.Checked, func(a, b Checked) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Object, b.Object), cmp.Compare(a.Release, b.Release))
	})
	r.Cases = orEmpty(r.Cases)
	for i := range r.Cases {
		r.Cases[i].finish(r.Findings, failOn)
	}
	for i := range r.Probes {
		r.Probes[i].Finish()
	}
	r.summarize(failOn)
}

func (r *Report) finishFindings() {
	open := make([]Finding, 0, len(r.Findings))
	for _, f := range r.Findings {
		if f.Suppressed() {
			r.Suppressed = append(r.Suppressed, f)
		} else {
			open = append(open, f)
		}
	}
	r.Findings = open
	slices.SortStableFunc(r.Findings, CompareFindings)
	slices.SortStableFunc(r.Suppressed, CompareFindings)
}

// finish also fails a passed case that has a finding at the run's threshold, so that the verdicts agree with the exit
// status.
func (c *Case) finish(findings []Finding, failOn Severity) {
	if c.Matrix == nil {
		c.Matrix = map[string]any{}
	}
	c.Failures, c.Pods = orEmpty(c.Failures), orEmpty(c.Pods)
	if c.Status != Passed {
		return
	}
	for _, f := range findings {
		if f.Fails(failOn) && c.Owns(f) {
			c.Status = Failed
			c.Failures = append(c.Failures, f.Failure())
		}
	}
}

// Failure is the finding as a failure of its case.
func (f Finding) Failure() Failure {
	return Failure{
		Check: CheckFindings, Workload: f.Object, Message: fmt.Sprintf("%s: %s", f.Rule, f.Message), Fix: f.Fix,
	}
}

// Finish frees the table of nil lists.
func (p *Probe) Finish() {
	p.Pods = orEmpty(p.Pods)
	for i := range p.Pods {
		pod := &p.Pods[i]
		for _, steering := range []*Steering{&pod.NodeSelector, &pod.Tolerations, &pod.Affinity, &pod.Spread} {
			steering.Keys = orEmpty(steering.Keys)
		}
	}
}

func (r *Report) summarize(failOn Severity) {
	s := Summary{Workloads: r.Summary.Workloads}
	for _, f := range r.Suppressed {
		if f.Baselined {
			s.Baselined++
		} else {
			s.Waived++
		}
	}
	if len(r.Cases) > 0 {
		count := map[Status]int{}
		for _, c := range r.Cases {
			count[c.Status]++
		}
		s.Passed, s.Failed, s.Skipped, s.Errored = count[Passed], count[Failed], count[Skipped], count[Errored]
	} else {
		s.Skipped, s.Errored = len(r.Skipped), len(r.Errors)
		for _, subject := range r.Subjects() {
			if slices.ContainsFunc(subject.Findings, func(f Finding) bool { return f.Fails(failOn) }) {
				s.Failed++
			} else if subject.Workload {
				s.Passed++
			}
		}
	}
	r.Summary = s
}

// Subject is a workload that `check` examined, or another object that has a finding.
type Subject struct {
	Checked
	Workload bool
	Findings []Finding
}

// Subjects groups the findings by object, and includes the workloads that have none.
func (r *Report) Subjects() []Subject {
	var subjects []Subject
	index := map[Checked]int{}
	byName := map[string][]int{}
	for _, workload := range r.Checked {
		index[workload] = len(subjects)
		byName[workload.Object] = append(byName[workload.Object], len(subjects))
		subjects = append(subjects, Subject{Checked: workload, Workload: true})
	}
	for _, f := range r.Findings {
		key := Checked{Object: f.Object, Namespace: f.Namespace, File: f.ObjectFile(), Release: f.Release}
		i, found := index[key]
		// The probe may point at a chart's values instead of the workload's template.
		if namesakes := byName[f.Object]; !found && len(namesakes) == 1 {
			i = namesakes[0]
			found = (f.Namespace == "" || f.Namespace == subjects[i].Namespace) && f.Release == subjects[i].Release
		}
		if !found {
			i = len(subjects)
			index[key] = i
			subjects = append(subjects, Subject{Checked: key})
		}
		subjects[i].Findings = append(subjects[i].Findings, f)
	}
	return subjects
}

// NothingChecked reports whether the run judged nothing: it found no workload, or skipped every case.
func (r *Report) NothingChecked() bool {
	if len(r.Cases) == 0 {
		return r.Summary.Workloads == 0
	}
	return !slices.ContainsFunc(r.Cases, func(c Case) bool { return c.Status != Skipped || c.PartlyJudged })
}

// WhyNothingChecked is the message for a report of which NothingChecked is true.
func (r *Report) WhyNothingChecked() string {
	if len(r.Cases) == 0 {
		return "nothing to check: no workload was found"
	}
	return "nothing was checked: every case was skipped"
}

// ExitStatus is the status of the process. An errored case or an outage outranks bad input, which outranks a
// failure, which outranks an unproven guarantee.
func (r *Report) ExitStatus(failOn Severity) int {
	hasCase := func(status Status) bool {
		return slices.ContainsFunc(r.Cases, func(c Case) bool { return c.Status == status })
	}
	switch {
	case hasCase(Errored) || slices.ContainsFunc(r.Errors, func(e InputError) bool { return e.Outage }):
		return ExitEnvironment
	case len(r.Errors) > 0 || r.NothingChecked():
		return ExitBadInput
	case hasCase(Failed) || slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Fails(failOn) }):
		return ExitFailed
	case slices.ContainsFunc(r.Cases, Case.IsInconclusive):
		return ExitBadInput
	}
	return ExitClean
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func sortedSet[T comparable](list []T, compare func(a, b T) int) []T {
	slices.SortFunc(list, compare)
	return slices.Compact(list)
}
