// Package check is the pipeline behind `podfit check`: render, decode, evaluate the rules.
package check

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/podfit/podfit/internal/manifest"
	"github.com/podfit/podfit/internal/policy"
	"github.com/podfit/podfit/internal/render"
	"github.com/podfit/podfit/internal/result"
	"github.com/podfit/podfit/internal/rule"
)

// Options are what stays the same from one input to the next.
type Options struct {
	// PolicyDirs hold the user's own rules.
	PolicyDirs []string
}

// Checker holds the compiled rules. It is safe for concurrent use.
type Checker struct {
	engine *policy.Engine
}

// New compiles the rules.
func New(ctx context.Context, opts Options) (*Checker, error) {
	engine, err := policy.New(ctx, policy.Options{Dirs: opts.PolicyDirs})
	if err != nil {
		return nil, err
	}
	return &Checker{engine: engine}, nil
}

// Rules lists every rule by id, those written in Go too.
func (c *Checker) Rules() []rule.Rule {
	rules := slices.Concat(manifest.Rules(), c.engine.Rules())
	slices.SortFunc(rules, func(a, b rule.Rule) int { return cmp.Compare(a.ID, b.ID) })
	return rules
}

// Examined is one release and what was found in it.
type Examined struct {
	Objects  []*manifest.Object
	Findings []result.Finding
	Skipped  []result.Skip
}

// Load renders and decodes the paths as one release. Its findings are those of the decoding rules.
func (c *Checker) Load(ctx context.Context, paths []string, r render.Options) (Examined, error) {
	docs, renderErr := render.Paths(ctx, paths, r)
	examined, decodeErr := c.decode(docs, r)
	return examined, errors.Join(renderErr, decodeErr)
}

// Examine loads the paths as one release and runs the rules on it. The rules see the given objects but do not judge them.
func (c *Checker) Examine(ctx context.Context, paths []string, r render.Options, given []*manifest.Object) (Examined, error) {
	examined, err := c.Load(ctx, paths, r)
	if err != nil {
		return examined, err
	}
	return c.evaluate(ctx, examined, policy.Input{Given: given})
}

func (c *Checker) decode(docs []render.Document, r render.Options) (Examined, error) {
	objects, findings, err := manifest.Decode(docs, manifest.Options{Namespace: r.Namespace, KubeVersion: r.KubeVersion})
	return Examined{Objects: objects, Findings: findings}, err
}

func (c *Checker) evaluate(ctx context.Context, examined Examined, input policy.Input) (Examined, error) {
	input.Objects = examined.Objects
	findings, err := c.engine.Evaluate(ctx, input)
	examined.Findings = append(examined.Findings, findings...)
	return examined, err
}
