package policy

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/podfit/podfit/internal/model/manifest"
)

// RuleError is the bad input of users' rules that failed.
type RuleError struct {
	// Unjudged are the objects on which a rule gave no verdict.
	Unjudged []*manifest.Object
	// faults has the first fault of each rule.
	faults []error
}

func (e *RuleError) Error() string { return errors.Join(e.faults...).Error() }

func (e *RuleError) Unwrap() []error { return e.faults }

// failures records where one rule failed.
type failures struct {
	// timedOut ends the rule's run, which might otherwise take the time limit for each object.
	timedOut atomic.Bool

	mutex    sync.Mutex
	subjects []int
	first    error
	firstAt  int
}

// add takes a nil fault for an object on which the rule was not run.
func (f *failures) add(subject int, fault error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.subjects = append(f.subjects, subject)
	if fault != nil && (f.first == nil || subject < f.firstAt) {
		f.first, f.firstAt = fault, subject
	}
}

func ruleError(plans []*plan, subjects []*item) error {
	var all RuleError
	for _, p := range plans {
		if p.failures.first != nil {
			all.faults = append(all.faults, p.failures.first)
		}
		for _, i := range p.failures.subjects {
			all.Unjudged = append(all.Unjudged, subjects[i].Object)
		}
	}
	if len(all.faults) == 0 {
		return nil
	}
	return &all
}
