package policy

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
	"github.com/podfit/podfit/internal/model/yamldoc"
)

func documents(stream string) []yamldoc.Document {
	var docs []yamldoc.Document
	line := 1
	for _, text := range strings.Split(stream, "---\n") {
		docs = append(docs, yamldoc.Document{File: "input.yaml", Line: line, YAML: []byte(text)})
		line += strings.Count(text, "\n") + 1
	}
	return docs
}

func decodeAll(t require.TestingT, stream string) ([]*manifest.Object, []result.Finding) {
	objects, findings, err := manifest.Decode(documents(stream), manifest.Options{})
	require.NoError(t, err)
	return objects, findings
}

// decode is for input that the API server would accept.
func decode(t require.TestingT, stream string) []*manifest.Object {
	objects, findings := decodeAll(t, stream)
	require.Empty(t, findings)
	return objects
}

func newEngine(t testing.TB, opts Options) *Engine {
	t.Helper()
	engine, err := New(t.Context(), opts)
	require.NoError(t, err)
	return engine
}

func evaluate(t *testing.T, engine *Engine, stream string) []result.Finding {
	t.Helper()
	findings, err := engine.Evaluate(t.Context(), Input{Objects: decode(t, stream)})
	require.NoError(t, err)
	return findings
}

func failingExample(t *testing.T, id string) string {
	t.Helper()
	return rule.Find(newEngine(t, Options{}).Rules(), id).Fail
}

func TestGivenObjectsAreInventoryOnly(t *testing.T) {
	objects := decode(t, failingExample(t, "sibling-lacks-toleration"))
	job, database := objects[:1], objects[1:]
	engine := newEngine(t, Options{})

	findings, err := engine.Evaluate(t.Context(), Input{Objects: job, Given: database})
	require.NoError(t, err)
	assert.Len(t, findings, 1)

	findings, err = engine.Evaluate(t.Context(), Input{Objects: database, Given: job})
	require.NoError(t, err)
	assert.Empty(t, findings)
}

func TestConcurrentEvaluationsAgree(t *testing.T) {
	engine := newEngine(t, Options{})
	in := Input{Objects: decode(t, failingExample(t, "selector-too-wide"))}
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			findings, err := engine.Evaluate(t.Context(), in)
			assert.Len(t, findings, 1)
			return err
		})
	}
	require.NoError(t, group.Wait())
}

func TestACancelledEvaluationIsNoPass(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := newEngine(t, Options{}).Evaluate(ctx, Input{Objects: decode(t, failingExample(t, "selector-too-wide"))})
	assert.ErrorIs(t, err, context.Canceled)
}
