package manifest

import (
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
)

// The ids of the decoding rules.
const (
	DuplicateKey   = "duplicate-key"
	MisplacedField = "misplaced-field"
	InvalidField   = "invalid-field"
)

// Rules describes the decoding rules.
func Rules() []rule.Rule {
	return []rule.Rule{
		{
			ID: DuplicateKey, Level: result.Error, Origin: rule.Decoding,
			Summary: "A scheduling key is written twice in one mapping.",
			Reason: "Helm and kubectl keep the last value and drop the first without a word, so part of what was " +
				"written never reaches the pod. Overriding a key from a `<<` merge is not a duplicate.",
			Fix: "Write the key once, with the entries of both.",
		},
		{
			ID: InvalidField, Level: result.Error, Origin: rule.Decoding,
			Summary: "The API server would reject the type or value of a scheduling field.",
			Reason: "The object is never created. Besides scheduling fields, this covers what stops a workload from " +
				"being read at all: a field of the wrong type, an apiVersion that is not served, and a selector that " +
				"does not match the pod's labels.",
			Fix: "Give the field a value that Kubernetes accepts. Quote label values such as \"true\" and \"1\".",
		},
		{
			ID: MisplacedField, Level: result.Error, Origin: rule.Decoding,
			Summary: "A scheduling field is at the wrong depth or misspelt, or its entries spill into the pod spec.",
			Reason: "The API server drops a field that it does not know, or rejects the object under strict " +
				"validation. Either way the constraint never reaches the scheduler.",
			Fix: "Move or rename the field. In a template, check the number given to indent or nindent.",
		},
	}
}
