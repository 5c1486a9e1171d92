package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/app/gatekeeper"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
)

func plan(t *testing.T, kubeconfig string, r release, prune bool) (*gatekeeper.Plan, error) {
	t.Helper()
	cluster, err := gatekeeper.Connect(kubeconfig, "")
	require.NoError(t, err)
	return cluster.Plan(t.Context(), r.Bundle, prune)
}

// sync returns the plan, and what was done as "create Kind/name".
func (s *site) sync(t *testing.T, r release, prune bool) (p *gatekeeper.Plan, done []string) {
	t.Helper()
	p, err := plan(t, s.kubeconfig, r, prune)
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	require.NoError(t, p.Apply(ctx, nil, func(c gatekeeper.Change) { done = append(done, string(c.Verb)+" "+c.Name) }))
	return p, done
}

func (s *site) exists(t *testing.T, manifest string) bool {
	t.Helper()
	object := parse(t, manifest)
	err := s.Get(t.Context(), client.ObjectKeyFromObject(object), object)
	if !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
		require.NoError(t, err)
	}
	return err == nil
}

// awaitWarning submits a manifest as a dry run until the warning comes, since Gatekeeper's inventory lags.
func (s *site) awaitWarning(t *testing.T, manifest, warning string) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		warnings, err := s.submit(t, manifest, client.DryRunAll)
		assert.NoError(c, err)
		assert.Contains(c, warnings, warning)
	}, patience, interval)
}

func (s *site) admit(t *testing.T, manifest string) {
	t.Helper()
	warnings, err := s.submit(t, manifest)
	require.NoError(t, err)
	assert.Empty(t, warnings)
}

func template(name string) string {
	return "{apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate, metadata: {name: " + name + "}}"
}

func constraint(kind, name string) string {
	return fmt.Sprintf("{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: %s, metadata: {name: %s}, spec: {enforcementAction: dryrun}}", kind, name)
}

func budget(name string, maxUnavailable int) string {
	return fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: default, name: %s},
  spec: {maxUnavailable: %d, selector: {matchLabels: {app: good}}}}`, name, maxUnavailable)
}

const (
	idleSpread = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule}],"
	pinned     = "nodeName: general-1,"
)

// The steps share one cluster, and each builds on those before it.
func TestSyncToTheRealManager(t *testing.T) {
	tool(t, "gatekeeper")
	s, m := newSite(t), newManager(t)
	r := newRelease(t, load(t, userConfig))
	step := func(name string, run func(*testing.T)) {
		if !t.Run(name, run) {
			t.FailNow()
		}
	}
	step("without Gatekeeper, or permission, it says so", func(t *testing.T) { s.refusesEarly(t, r) })
	s.installCRDs(t)
	step("an object of someone else's is a refusal", func(t *testing.T) { s.refusesForeign(t, r) })
	step("with no manager running, time runs out", func(t *testing.T) { s.timesOut(t, r) })
	stop := m.start(t, s.kubeconfig)
	m.register(t, s)
	step("the next sync finishes an interrupted one, and a third changes nothing", func(t *testing.T) { s.resumes(t, r) })
	step("a bad Deployment is denied, unless it is waived or the system's", s.denies)
	step("a good one is admitted with its pods", s.admitsPods)
	step("fits-no-node warns through synced Nodes", func(t *testing.T) {
		s.awaitWarning(t, deployment("default", "db", "nodeSelector: {pool: db},"),
			"[fits-no-node] Deployment/db spec.template.spec.tolerations: every node that it may use (db-1) has a taint")
	})
	step("an update does not collide with its own old copy", s.updates)
	step("a bare pod can be edited once it is bound", s.editsBoundPod)
	step("a mapped resource is reviewed and synced once its CRD is there", func(t *testing.T) { s.reviewsMapped(t, r) })
	step("a dry run shows the difference, and a sync undoes an edit", func(t *testing.T) { s.undoesEdit(t, r) })
	step("a rule that is left over keeps its data until it is pruned", s.keepsData)
	step("a prune removes only what is podfit's", s.prunes)
	step("a template's errors are shown", s.showsTemplateErrors)
	step("the exported SyncSet may name kinds that the cluster lacks", func(st *testing.T) {
		text, err := os.ReadFile(filepath.Join(r.export(st), "templates", "syncset.yaml"))
		require.NoError(st, err)
		s.admit(st, string(text))
		stop()
		m.start(st, s.kubeconfig)
		s.awaitWarning(st, deployment("default", "db", "nodeSelector: {pool: db},"), "[fits-no-node]")
	})
}

func (s *site) refusesEarly(t *testing.T, r release) {
	_, err := plan(t, s.kubeconfig, r, false)
	require.ErrorContains(t, err, "the cluster has no Gatekeeper")
	assert.False(t, result.IsBadInput(err))

	kubeconfig, err := clientcmd.LoadFromFile(s.kubeconfig)
	require.NoError(t, err)
	for _, user := range kubeconfig.AuthInfos {
		user.Impersonate = "nobody"
	}
	text, err := clientcmd.Write(*kubeconfig)
	require.NoError(t, err)
	_, err = plan(t, writeFile(t, "kubeconfig", text), r, false)
	assert.True(t, apierrors.IsForbidden(err), "%v", err)
	require.ErrorContains(t, err, `User "nobody" cannot`)
}

// The exported file has podfit's label, but here Argo CD or kubectl would own it.
func (s *site) refusesForeign(t *testing.T, r release) {
	text, err := os.ReadFile(filepath.Join(r.export(t), "templates", "podfit-node-name-pinned.yaml"))
	require.NoError(t, err)
	s.admit(t, string(text))
	_, err = plan(t, s.kubeconfig, r, true)
	require.EqualError(t, err, "ConstraintTemplate/podfitnodenamepinned exists (written by a-user), and podfit did not apply it; nothing was changed")
	assert.False(t, s.exists(t, template("podfitfitsnonode")))
	require.NoError(t, s.Delete(t.Context(), parse(t, string(text))))
}

func (s *site) timesOut(t *testing.T, r release) {
	p, err := plan(t, s.kubeconfig, r, false)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	applied := 0
	err = p.Apply(ctx, nil, func(gatekeeper.Change) {
		if applied++; applied == len(r.Rules)+1 {
			time.AfterFunc(5*time.Second, cancel)
		}
	})
	require.ErrorContains(t, err, "is Gatekeeper running?")
}

func (s *site) resumes(t *testing.T, r release) {
	p, err := plan(t, s.kubeconfig, r, false)
	require.NoError(t, err)
	require.Len(t, p.Changes(), len(r.Rules), "the constraints are left")
	ctx, interrupt := context.WithTimeout(t.Context(), patience)
	defer interrupt()
	require.Error(t, p.Apply(ctx, nil, func(gatekeeper.Change) { interrupt() }))

	_, done := s.sync(t, r, false)
	assert.Len(t, done, len(r.Rules)-1)
	p, done = s.sync(t, r, true)
	assert.Empty(t, done)
	assert.Contains(t, p.Unserved, "example.com/v1/Queue")
}

func (s *site) denies(t *testing.T) {
	require.EventuallyWithT(t, func(c *assert.CollectT) { // the API server takes up a webhook in its own time
		_, err := s.submit(t, deployment("default", "bad", idleSpread), client.DryRunAll)
		assert.ErrorContains(c, err, "denied the request: [spread-selects-nothing] Deployment/bad spec.template.spec.topologySpreadConstraints[0]")
	}, patience, interval)
	_, err := s.submit(t, deployment("default", "ended", pinned))
	require.ErrorContains(t, err, "[node-name-pinned]", "the config raises it to an error")
	assert.False(t, s.exists(t, deployment("default", "ended", "")))

	s.admit(t, deployment("default", "running", pinned))
	s.awaitPods(t, "running")
	s.admit(t, "{apiVersion: v1, kind: Namespace, metadata: {name: kube-public}}")
	s.admit(t, deployment("kube-public", "bad", idleSpread))
}

func (s *site) awaitPods(t *testing.T, name string) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		var live appsv1.Deployment
		assert.NoError(c, s.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: name}, &live))
		assert.EqualValues(c, 2, live.Status.ReadyReplicas)
	}, patience, interval)
}

func (s *site) admitsPods(t *testing.T) {
	s.admit(t, deployment("default", "good", ""))
	s.awaitPods(t, "good")
}

func (s *site) updates(t *testing.T) {
	s.awaitWarning(t, budget("first", 0), "allows no pod of Deployment/good to be evicted")
	s.admit(t, budget("first", 1))
	s.awaitWarning(t, budget("second", 1), "also covered by PodDisruptionBudget/first")
	s.admit(t, budget("first", 2))
}

// By then the pod has a nodeName that its author never wrote.
func (s *site) editsBoundPod(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: bare, labels: {edit: %s}}, spec: {" + containers + "}}"
	s.admit(t, fmt.Sprintf(pod, "a"))
	live := parse(t, fmt.Sprintf(pod, "a"))
	require.Eventually(t, func() bool {
		return s.Get(t.Context(), client.ObjectKeyFromObject(live), live) == nil && live.Object["spec"].(map[string]any)["nodeName"] != nil
	}, patience, interval)
	s.admit(t, fmt.Sprintf(pod, "b"))
}

func (s *site) reviewsMapped(t *testing.T, r release) {
	s.createCRD(t, parse(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: queues.example.com},
  spec: {group: example.com, scope: Namespaced, names: {kind: Queue, plural: queues}, versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`))
	require.Eventually(t, func() bool {
		p, err := plan(t, s.kubeconfig, r, false)
		return err == nil && len(p.Changes()) > 0
	}, patience, interval)
	_, done := s.sync(t, r, false)
	assert.Equal(t, []string{"update SyncSet/podfit"}, done)

	const queue = "{apiVersion: example.com/v1, kind: Queue, metadata: {namespace: default, name: q}, spec: {placement: {%s}}}"
	s.awaitWarning(t, fmt.Sprintf(queue, "nodeSelector: {pool: db}"), "[fits-no-node] Queue/q spec.placement.tolerations:")
	s.admit(t, fmt.Sprintf(queue, ""))
	s.awaitWarning(t, strings.Replace(budget("queue", 0), "app: good", "queue: q", 1), "allows no pod of Queue/q to be evicted")
}

func (s *site) undoesEdit(t *testing.T, r release) {
	s.admit(t, constraint("PodfitSpreadSelectsNothing", "spread-selects-nothing"))
	for range 2 {
		p, err := plan(t, s.kubeconfig, r, false)
		require.NoError(t, err)
		require.Len(t, p.Changes(), 1)
		assert.Contains(t, p.Changes()[0].Diff, "-  enforcementAction: dryrun\n+  enforcementAction: deny\n")
	}
	_, done := s.sync(t, r, false)
	assert.Equal(t, []string{"update PodfitSpreadSelectsNothing/spread-selects-nothing"}, done)
	_, err := s.submit(t, deployment("default", "bad", idleSpread))
	require.ErrorContains(t, err, "[spread-selects-nothing]", "it is enforced by the time that the sync returns")
}

func (s *site) keepsData(t *testing.T) {
	cfg := load(t, userConfig)
	for _, id := range []string{"fits-no-node", "unknown-topology-key", "deprecated-node-label", "rollout-holds-volume", "claim-shared-across-nodes"} {
		cfg.Rules[id] = rule.Setting{Off: true}
	}
	withoutNodes := newRelease(t, cfg)
	p, err := plan(t, s.kubeconfig, withoutNodes, false)
	require.NoError(t, err)
	assert.Empty(t, p.Changes())
	p, err = plan(t, s.kubeconfig, withoutNodes, true)
	require.NoError(t, err)
	require.NotEmpty(t, p.Changes())
	assert.Contains(t, p.Changes()[0].Diff, "-      kind: Node\n")
}

func (s *site) prunes(t *testing.T) {
	theirs := constraint("PodfitSuspectTopologyKey", "theirs")
	s.admit(t, theirs)
	cfg := load(t, userConfig)
	cfg.Rules["spread-selects-nothing"], cfg.Rules["suspect-topology-key"] = rule.Setting{Off: true}, rule.Setting{Off: true}
	fewer := newRelease(t, cfg)

	p, done := s.sync(t, fewer, false)
	assert.Empty(t, done)
	assert.Len(t, p.Leftovers, 3)
	p, done = s.sync(t, fewer, true)
	assert.Equal(t, []string{
		"remove PodfitSpreadSelectsNothing/spread-selects-nothing", "remove ConstraintTemplate/podfitspreadselectsnothing",
		"remove PodfitSuspectTopologyKey/suspect-topology-key",
	}, done)
	assert.Equal(t, []string{"ConstraintTemplate/podfitsuspecttopologykey"}, p.Kept)
	assert.False(t, s.exists(t, template("podfitspreadselectsnothing")))
	assert.True(t, s.exists(t, theirs))
	require.Eventually(t, func() bool {
		_, err := s.submit(t, deployment("default", "bad", idleSpread), client.DryRunAll)
		return err == nil
	}, patience, interval)
}

// The manager runs without this builtin, which podfit cannot know.
func (s *site) showsTemplateErrors(t *testing.T) {
	file := writeFile(t, "digest.rego", []byte(`# METADATA
# title: digest
# custom: {level: error, summary: s, fix: f}
package digest

violation contains "m" if crypto.md5(input.review.name) == ""
`))
	p, err := plan(t, s.kubeconfig, newRelease(t, load(t, userConfig), file), false)
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	err = p.Apply(ctx, nil, func(gatekeeper.Change) {})
	require.ErrorContains(t, err, "ConstraintTemplate/podfitdigest: refused by Gatekeeper")
	require.ErrorContains(t, err, "undefined function crypto.md5")

	_, done := s.sync(t, newRelease(t, load(t, userConfig)), true)
	assert.Contains(t, done, "create PodfitSpreadSelectsNothing/spread-selects-nothing", "a pruned rule comes back")
	assert.Contains(t, done, "remove ConstraintTemplate/podfitdigest")
}
