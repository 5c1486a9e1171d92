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

	"github.com/podfit/podfit/internal/model/result"
)

// reviewer evaluates rules on one object after another. Each goroutine has its own.
type reviewer struct {
	timeout time.Duration
	cancel  topdown.Cancel
}

func newReviewer(timeout time.Duration) *reviewer {
	return &reviewer{timeout: timeout, cancel: topdown.NewCancel()}
}

// libCache lets the shipped rules share what lib's rules have worked out about one object. What lib.inventory works
// out stays with one rule, since each sees its own part of the inventory. What functions return is not kept: it takes
// longer to look up than to work out.
type libCache struct {
	topdown.VirtualCache
	own topdown.VirtualCache
}

var inventoryLib = ast.MustParseRef("data.lib.inventory")

func (c *libCache) cacheFor(ref ast.Ref) topdown.VirtualCache {
	if _, isCall := ref[0].Value.(ast.Ref); isCall {
		return nil
	}
	if !ref.HasPrefix(inventoryLib) {
		return c.VirtualCache
	}
	if c.own == nil {
		c.own = topdown.NewVirtualCache()
	}
	return c.own
}

func (c *libCache) Get(ref ast.Ref) (*ast.Term, bool) {
	if cache := c.cacheFor(ref); cache != nil {
		return cache.Get(ref)
	}
	return nil, false
}

func (c *libCache) Put(ref ast.Ref, value *ast.Term) {
	if cache := c.cacheFor(ref); cache != nil {
		cache.Put(ref, value)
	}
}

// review runs every rule on an object. A user's rule that fails is recorded in its plan, and the others go on.
func (r *reviewer) review(ctx context.Context, index int, subject *item, plans []*plan) ([]result.Finding, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var findings []result.Finding
	inputs := inputs{subject: subject}
	shared := &libCache{VirtualCache: topdown.NewVirtualCache()}
	for _, p := range plans {
		if p.skips(subject) || !p.applies(subject) {
			continue
		}
		if p.failures.timedOut.Load() {
			p.failures.add(index, nil)
			continue
		}
		input, err := inputs.of(p)
		if err != nil {
			return nil, err
		}
		var cache topdown.VirtualCache
		if p.program.shipped && !p.exhaustive {
			cache, shared.own = shared, nil
		}
		found, err := r.evaluate(ctx, p, subject, input, cache)
		switch {
		case err == nil:
			findings = append(findings, found...)
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case p.program.shipped:
			return nil, fmt.Errorf("rule %s failed on %s: %w", p.ID, subject.Ref(), err)
		default:
			p.failures.add(index, p.failure(subject, err))
		}
	}
	return findings, nil
}

func (r *reviewer) evaluate(
	ctx context.Context, p *plan, subject *item, input *ast.Term, cache topdown.VirtualCache,
) ([]result.Finding, error) {
	cancel := r.cancel
	if !p.program.shipped { // running out of time must not cancel the rules that follow
		limited, stop := context.WithTimeout(ctx, r.timeout)
		defer stop()
		cancel = topdown.NewCancel()
		defer context.AfterFunc(limited, cancel.Cancel)()
	}
	store := p.store(subject)
	run := func(query ast.Body) (topdown.QueryResultSet, error) {
		// A builtin's error fails a user's rule. The shipped rules run as in Gatekeeper, where a value
		// of the wrong type, in a sibling that the API server would refuse, only leaves a term undefined.
		answers, err := topdown.NewQuery(query).WithCompiler(p.program.compiler).WithStore(store).WithInput(input).
			WithVirtualCache(cache).WithCancel(cancel).WithMetrics(metrics.NoOp()).
			WithStrictBuiltinErrors(!p.program.shipped || p.exhaustive).Run(ctx)
		if err != nil && cancel.Cancelled() {
			p.failures.timedOut.Store(true)
			err = fmt.Errorf("it did not finish in %v", r.timeout)
		}
		return answers, err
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

func (p *plan) failure(subject *item, err error) error {
	file, line, cause := p.module.file, p.module.line(), err.Error()
	if fault, ok := errors.AsType[*topdown.Error](err); ok {
		cause = fault.Message
		if fault.Location != nil && !strings.HasPrefix(fault.Location.File, shippedPrefix) {
			file, line = fault.Location.File, fault.Location.Row
		}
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
		if p.isMinor(subject, at(found, "details")) {
			findings[i].Severity = result.Info
		}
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
	review := ast.NewObject(
		entry("object", object), entry("kind", kind), entry("operation", ast.StringTerm("CREATE")),
		entry("name", ast.StringTerm(subject.name)), entry("namespace", ast.StringTerm(subject.namespace)),
	)
	if subject.isCopy() {
		madeBy := ast.StringTerm(subject.owner.Owner.GetKind())
		review.Insert(ast.StringTerm("podfit"), ast.ObjectTerm(entry("madeBy", madeBy)))
	}
	return ast.NewTerm(review), nil
}

func entry(key string, value *ast.Term) [2]*ast.Term { return ast.Item(ast.InternedTerm(key), value) }

func term(value any) (*ast.Term, error) {
	converted, err := ast.InterfaceToValue(value)
	return ast.NewTerm(converted), err
}
