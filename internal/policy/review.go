package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/podfit/podfit/internal/result"
)

// reviewer evaluates rules on one object after another. Each goroutine has its own.
type reviewer struct {
	timeout time.Duration
	cancel  topdown.Cancel
}

func newReviewer(timeout time.Duration) *reviewer {
	return &reviewer{timeout: timeout, cancel: topdown.NewCancel()}
}

// libCache lets the shipped rules share what lib's rules have worked out about one object. It keeps nothing of
// lib.inventory, the only lib that reads the inventory, since each rule sees its own part of that. Nor does it
// keep what functions return, which takes longer to look up than to work out.
type libCache struct{ topdown.VirtualCache }

var inventoryLib = ast.MustParseRef("data.lib.inventory")

func cacheable(ref ast.Ref) bool {
	_, isCall := ref[0].Value.(ast.Ref)
	return !isCall && !ref.HasPrefix(inventoryLib)
}

func (c libCache) Get(ref ast.Ref) (*ast.Term, bool) {
	if !cacheable(ref) {
		return nil, false
	}
	return c.VirtualCache.Get(ref)
}

func (c libCache) Put(ref ast.Ref, value *ast.Term) {
	if cacheable(ref) {
		c.VirtualCache.Put(ref, value)
	}
}

func (r *reviewer) review(ctx context.Context, subject *item, plans []*plan) ([]result.Finding, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var findings []result.Finding
	inputs := inputs{subject: subject}
	shared := libCache{topdown.NewVirtualCache()}
	for _, p := range plans {
		if !p.applies(subject) {
			continue
		}
		input, err := inputs.of(p)
		if err != nil {
			return nil, err
		}
		var cache topdown.VirtualCache
		if p.program.shipped && !p.exhaustive {
			cache = shared
		}
		found, err := r.evaluate(ctx, p, subject, input, cache)
		if err != nil {
			return nil, cmp.Or(ctx.Err(), r.failure(p, subject, err))
		}
		findings = append(findings, found...)
	}
	return findings, nil
}

func (r *reviewer) evaluate(ctx context.Context, p *plan, subject *item, input *ast.Term, cache topdown.VirtualCache) ([]result.Finding, error) {
	if !p.program.shipped {
		defer time.AfterFunc(r.timeout, r.cancel.Cancel).Stop()
	}
	store := p.store(subject)
	run := func(query ast.Body) (topdown.QueryResultSet, error) {
		// A builtin's error fails a user's rule. The shipped rules run as in Gatekeeper, where a value
		// of the wrong type, in a sibling that the API server would refuse, only leaves a term undefined.
		return topdown.NewQuery(query).WithCompiler(p.program.compiler).WithStore(store).WithInput(input).
			WithVirtualCache(cache).WithCancel(r.cancel).WithMetrics(metrics.NoOp()).
			WithStrictBuiltinErrors(!p.program.shipped || p.exhaustive).Run(ctx)
	}
	if p.exception != nil {
		if excused, err := run(p.exception); err != nil || len(excused) > 0 {
			return nil, err
		}
	}
	answers, err := run(p.query)
	if err != nil || len(answers) == 0 {
		return nil, err
	}
	return p.findings(subject, answers[0][resultVar])
}

func (r *reviewer) failure(p *plan, subject *item, err error) error {
	if p.program.shipped {
		return fmt.Errorf("rule %s failed on %s: %w", p.ID, subject.Ref(), err)
	}
	file, line, cause := p.module.file, p.module.line(), err.Error()
	if fault, ok := errors.AsType[*topdown.Error](err); ok {
		cause = fault.Message
		if fault.Location != nil && !strings.HasPrefix(fault.Location.File, shippedPrefix) {
			file, line = fault.Location.File, fault.Location.Row
		}
	}
	if r.cancel.Cancelled() {
		cause = fmt.Sprintf("it did not finish in %v", r.timeout)
	}
	return result.BadInput(file, line, "rule %s failed on %s: %s", p.ID, subject.Ref(), cause)
}

// findings reads a set of messages, or of {msg, details}.
func (p *plan) findings(subject *item, results *ast.Term) ([]result.Finding, error) {
	if set, ok := results.Value.(ast.Set); ok && set.Len() == 0 {
		return nil, nil
	}
	plain, err := ast.JSON(results.Value)
	if err != nil {
		return nil, err
	}
	entries, ok := plain.([]any)
	if !ok {
		return nil, fmt.Errorf("its results are %s, not a set: write `%s contains msg if`",
			ast.ValueName(results.Value), strings.Trim(p.entry[len(p.entry)-1].String(), `"`))
	}
	findings := make([]result.Finding, len(entries))
	for i, found := range entries {
		message, ok := found.(string)
		if !ok {
			message, ok = at(found, "msg").(string)
		}
		if !ok {
			return nil, fmt.Errorf("the result %v is neither a string nor an object with a string as msg", found)
		}
		path, _ := at(found, "details", "path").(string)
		fix, _ := at(found, "details", "fix").(string)
		findings[i] = subject.Finding(p.ID, p.level, path, message, cmp.Or(fix, p.Fix))
		if unmatched := at(found, "details", "unmatched"); unmatched != nil && p.program.shipped {
			if err := p.inventory.allowForUnmapped(&findings[i], unmatched); err != nil {
				return nil, err
			}
		}
	}
	return findings, nil
}

// inputs makes each form of input for one object, once.
type inputs struct {
	subject      *item
	review, bare *ast.Term
}

func (in *inputs) of(p *plan) (*ast.Term, error) {
	var err error
	if p.conftest {
		if in.bare == nil {
			in.bare, err = term(asWritten(in.subject))
		}
		return in.bare, err
	}
	if in.review == nil {
		if in.review, err = admissionReview(in.subject); err != nil {
			return nil, err
		}
	}
	return ast.ObjectTerm(entry("review", in.review), entry("parameters", p.parameters)), nil
}

func admissionReview(subject *item) (*ast.Term, error) {
	object, err := subject.term()
	if err != nil {
		return nil, err
	}
	kind := ast.ObjectTerm(
		entry("group", ast.StringTerm(subject.kind.Group)), entry("version", ast.StringTerm(subject.version)),
		entry("kind", ast.StringTerm(subject.kind.Kind)),
	)
	return ast.ObjectTerm(
		entry("object", object), entry("kind", kind), entry("operation", ast.StringTerm("CREATE")),
		entry("name", ast.StringTerm(subject.name)), entry("namespace", ast.StringTerm(subject.namespace)),
	), nil
}

func entry(key string, value *ast.Term) [2]*ast.Term { return ast.Item(ast.InternedTerm(key), value) }

func term(value any) (*ast.Term, error) {
	converted, err := ast.InterfaceToValue(value)
	return ast.NewTerm(converted), err
}
