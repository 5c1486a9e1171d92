package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
	"github.com/podfit/podfit/internal/model/strictyaml"
	"github.com/podfit/podfit/internal/util/wildcard"
)

// The ids of the rules about waivers. policies/rules describes them.
const (
	RuleWaiverExpired = "waiver-expired"
	RuleWaiverUnused  = "waiver-unused"
)

// Waiver accepts the findings of one rule on the objects that it matches.
type Waiver struct {
	Rule string
	// Object is Kind/name. It and Namespace take * as a wildcard, and an empty Namespace is any.
	Object    string
	Namespace string
	Reason    string
	// Until is the last day, in UTC, on which the waiver holds. Zero is no end.
	Until   time.Time
	Expired bool
	Line    int
}

var objectPattern = regexp.MustCompile(`^(\*|[A-Za-z0-9*]+/\S+)$`)

func decodeWaiver(v strictyaml.Value, now time.Time) Waiver {
	w := Waiver{Line: v.Line}
	if !v.IsMapping() {
		v.Want("a mapping with rule, object and reason")
		return w
	}
	f := v.Named("a waiver").Fields("rule", "object", "namespace", "reason", "until")
	required := func(key, what string) string {
		if f[key].Empty() {
			v.Errorf("a waiver needs %s: %s", key, what)
			return ""
		}
		text, ok := f[key].Text()
		if text = strings.TrimSpace(text); ok && text == "" {
			f[key].Errorf("%s is blank; it must be %s", key, what)
		}
		return text
	}
	w.Rule = required("rule", "the id of the rule that it waives")
	w.Reason = required("reason", "why the finding is accepted")
	const pattern = `Kind/name with * as the only wildcard, as in Job/migrate-* or "*"`
	if w.Object = required("object", pattern); w.Object != "" && !objectPattern.MatchString(w.Object) {
		f["object"].Want(pattern)
	}
	w.Namespace, _ = f["namespace"].Text()
	if text, ok := f["until"].Text(); ok {
		var err error
		// A tool that rewrites YAML spells a date as its midnight.
		if w.Until, err = time.Parse(time.DateOnly, strings.TrimSuffix(text, "T00:00:00Z")); err != nil {
			f["until"].Want("a date written YYYY-MM-DD")
		}
		w.Expired = !now.Before(w.Until.AddDate(0, 0, 1))
	}
	return w
}

func (w Waiver) covers(f result.Finding) bool {
	return w.Rule == f.Rule && wildcard.Match(w.Object, f.Object) &&
		(w.Namespace == "" || wildcard.Match(w.Namespace, f.Namespace))
}

// StaleWaivers reports the waivers that have expired, and those that match none of a whole run's findings.
// Of all the rules, ran lists those that the run evaluated in full: a waiver of any other cannot be called unused.
// Levels are already applied.
func (c *Config) StaleWaivers(rules, ran []rule.Rule, findings []result.Finding) []result.Finding {
	if c == nil {
		return nil
	}
	var stale []result.Finding
	for _, w := range c.Waivers {
		judged := slices.ContainsFunc(ran, func(r rule.Rule) bool { return r.ID == w.Rule && r.Origin != rule.Config })
		switch {
		case w.Expired:
			fault := "ended on " + w.Until.Format(time.DateOnly)
			stale = append(stale, c.finding(rule.Find(rules, RuleWaiverExpired), w, fault))
		case judged && !slices.ContainsFunc(findings, w.covers):
			stale = append(stale, c.finding(rule.Find(rules, RuleWaiverUnused), w, "matches no finding"))
		}
	}
	return c.Apply(rules, stale)
}

func (c *Config) finding(r rule.Rule, w Waiver, fault string) result.Finding {
	return result.Finding{
		Rule: r.ID, Severity: r.Level, Object: "Waiver/" + w.Rule, File: c.File, Line: w.Line, Fix: r.Fix,
		Message: fmt.Sprintf("the waiver of %s for %s %s; its reason was: %s", w.Rule, w.Object, fault, w.Reason),
	}
}
