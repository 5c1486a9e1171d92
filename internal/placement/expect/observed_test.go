package expect_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/placement/expect"
	"github.com/podfit/podfit/internal/scheduling"
	pt "github.com/podfit/podfit/internal/scheduling/schedulingtest"
)

type (
	pods = []scheduling.Pod
	line = suite.Expectation
)

var idle = scheduling.Workload{Kind: "StatefulSet", Namespace: "default", Name: "idle"}

func twoPools() []scheduling.Node {
	return slices.Concat(pt.Nodes("general", 3, "a", "b", "c"), pt.Tainted(corev1.TaintEffectNoSchedule, pt.Nodes("db", 1, "a")))
}

func record(nodes []scheduling.Node, all pods) *scheduling.Record {
	r := &scheduling.Record{Nodes: nodes, Pods: all, Workloads: []scheduling.Workload{idle}}
	for _, pod := range all {
		if !pod.Given && !slices.Contains(r.Workloads, pod.Workload) {
			r.Workloads = append(r.Workloads, pod.Workload)
		}
	}
	return r
}

func stuck(p *scheduling.Pod) { p.Reason = "pool db: untolerated taint dedicated=db:NoSchedule" }

func summaries(failures []result.Failure) []string {
	var lines []string
	for _, f := range failures {
		lines = append(lines, f.Check+": "+f.Message)
	}
	return lines
}

func TestObserved(t *testing.T) {
	const web, cache = "Deployment/web", "Deployment/cache"
	web0, web1 := pt.Pod("web", 0, pt.On("general-1")), pt.Pod("web", 1, pt.On("general-2"))
	hook := pt.Pod("hook", 0, pt.On("general-1"), pt.Waves(0, 0))
	later := pt.Pod("web", 0, pt.On("general-1"), pt.Waves(1, scheduling.Forever))
	givenCache := pt.Pod("cache", 0, pt.On("general-1"), pt.Given)
	for _, c := range []struct {
		name      string
		pods      pods
		line      line
		want, fix string
	}{
		{name: "all that holds passes", pods: pods{web0, web1}, line: line{
			Pods: "*", OnlyOn: []string{"general"}, NeverOn: []string{"db"}, MaxPerNode: new(1), MinZones: new(2), MinReady: new(2), Pending: new(0),
		}},
		{
			"the wrong pool fails onlyOn", pods{web0}, line{Pods: web, OnlyOn: []string{"db"}},
			"onlyOn: Deployment/web must run only on pool db, but has web-0 on general-1 (pool general)",
			"Set nodeSelector to {pool: db}, and add a toleration for dedicated=db:NoSchedule.",
		},
		{
			"a finished pod fails neverOn", pods{hook}, line{Pods: "*", NeverOn: []string{"general"}},
			"neverOn: Deployment/hook must run on no node of pool general, but has hook-0 on general-1 (pool general)", "nodeSelector",
		},
		{
			"onEvery names the taint", pods{web0}, line{Pods: web, OnEvery: []string{"db"}},
			"onEvery: Deployment/web has no pod on db-1 (pool db): untolerated taint dedicated=db:NoSchedule", "toleration",
		},
		{
			"two on a node fail maxPerNode", pods{web0, pt.Pod("web", 1, pt.On("general-1"))}, line{Pods: web, MaxPerNode: new(1)},
			"maxPerNode: Deployment/web must have at most 1 pod on a node, but has 2 on general-1 (pool general): web-0, web-1", "app=web",
		},
		{name: "pods of different waves share no node", pods: pods{hook, later}, line: line{Pods: "*", MaxPerNode: new(1), ApartFrom: "*"}},
		{
			"too few zones fail minZones", pods{web0, web1}, line{Pods: web, MinZones: new(3)},
			"minZones: Deployment/web must span 3 zones, but has 2 pods in 2 zones (a, b)", "at least 3 pods",
		},
		{
			"a preempted pod covers no zone", pods{pt.Pod("web", 0, pt.On("general-1"), pt.Waves(0, 0)), web1}, line{Pods: web, MinZones: new(2)},
			"minZones: Deployment/web must span 2 zones, but has 1 pod in 1 zone (b)", "at least 2 pods",
		},
		{
			"minReady says why pods are missing", pods{web0, pt.Pod("web", 1, stuck)}, line{Pods: web, MinReady: new(2)},
			"minReady: Deployment/web has 1 pod Ready, fewer than 2; Deployment/web has 1 pod Pending (web-1): pool db: " +
				"untolerated taint dedicated=db:NoSchedule", "replicas",
		},
		{
			"pending is exact", pods{web0}, line{Pods: web, Pending: new(1)},
			"pending: Deployment/web has 0 pods unbound, uncreated or not running, not 1", "pending: 0",
		},
		{
			"a given pod is the other side of apartFrom", pods{givenCache, web0, web1}, line{Pods: web, ApartFrom: cache},
			"apartFrom: Deployment/web must share no node with Deployment/cache, but has web-0 with cache-0 on general-1 (pool general)", "podAntiAffinity",
		},
		{
			"every pod needs company for alongside", pods{givenCache, web0, web1}, line{Pods: web, Alongside: cache},
			"alongside: Deployment/web must share its nodes with Deployment/cache, but has web-1 on general-2 (pool general) without it", "app=cache",
		},
		{name: "the company needs none itself", pods: pods{pt.Pod("cache", 0, pt.On("general-1")), web0}, line: line{Pods: "*", Alongside: cache}},
		{name: "given pods are not judged", pods: pods{pt.Pod("cache", 0, pt.On("db-1"), pt.Given), web0}, line: line{Pods: "*", NeverOn: []string{"db"}}},
		{
			"a pattern for given pods matches nothing", pods{givenCache}, line{Pods: cache, MinReady: new(1)},
			"pods: pods: Deployment/cache matches no workload; the workloads are StatefulSet/idle", "`given`",
		},
		{
			"a misspelt other side fails", pods{web0}, line{Pods: web, ApartFrom: "Deployment/webb"},
			"pods: apartFrom: Deployment/webb matches no workload; the workloads are Deployment/web, StatefulSet/idle", "Kind/name",
		},
		{
			"a workload without pods passes nothing", pods{web0}, line{Pods: "StatefulSet/*", OnlyOn: []string{"db"}},
			"onlyOn: StatefulSet/idle has no pod on any node, so onlyOn has nothing to judge", "at least one pod",
		},
		{
			"Pending pods pass nothing", pods{pt.Pod("web", 0)}, line{Pods: web, MaxPerNode: new(1)},
			"maxPerNode: Deployment/web has no pod on any node, so maxPerNode has nothing to judge: Deployment/web has 1 pod Pending (web-0)", "`pending`",
		},
		{name: "pods expected to be Pending are on no pool", pods: pods{pt.Pod("web", 0)}, line: line{Pods: web, Pending: new(1), NeverOn: []string{"db"}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			failures := expect.Observed(record(twoPools(), c.pods), []line{c.line})
			if c.want == "" {
				assert.Empty(t, failures)
				return
			}
			require.Equal(t, []string{c.want}, summaries(failures))
			assert.Contains(t, failures[0].Fix, c.fix)
		})
	}
}

func TestScheduled(t *testing.T) {
	r := record(twoPools(), pods{pt.Pod("web", 0, stuck), pt.Pod("web", 1, stuck), pt.Pod("old", 0, pt.Given)})
	r.MissingReplicas = []scheduling.MissingReplicas{{Workload: idle, Count: 3, Reason: "no PriorityClass with name high was found"}}

	failures, _, err := install(t.Context(), r, []line{{Pods: "*", OnlyOn: []string{"db"}, Observed: true}})
	require.NoError(t, err)
	assert.Equal(t, []string{
		"scheduled: StatefulSet/idle has 3 pods never created: no PriorityClass with name high was found",
		"scheduled: Deployment/web has 2 pods Pending (web-0, web-1): pool db: untolerated taint dedicated=db:NoSchedule",
	}, summaries(failures))

	failures, _, err = install(t.Context(), r, []line{{Pods: "*", Pending: new(5)}})
	require.NoError(t, err)
	assert.Empty(t, failures)
}

func TestMatches(t *testing.T) {
	w := scheduling.Workload{Kind: "Job", Name: "rel.migrate"}
	for pattern, want := range map[string]bool{
		"*": true, "Job/*": true, "*/rel.migrate": true, "Job/*mig*": true,
		"Job/rel": false, "ob/*": false, "Job/rel?migrate": false, "Job/r.l.migrate": false, "[": false, "\xff": false,
	} {
		assert.Equal(t, want, expect.Matches(pattern, w), pattern)
	}
}
