package report

import (
	"fmt"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
)

var sampleOptions = Options{Version: "v1.2.3", Rules: []rule.Rule{{
	ID: "invalid-field", Level: result.Error, Summary: "A scheduling field is invalid.",
	Reason: "The API server would reject it.", Fix: "Correct the value.",
}}}

func finished(r result.Report) *result.Report {
	r.Finish(result.Error)
	return &r
}

func checkSample() *result.Report {
	keys := func(keys ...string) result.Steering { return result.Steering{Keys: keys, Precedence: "replaces"} }
	return finished(result.Report{
		Summary: result.Summary{Workloads: 3},
		Checked: []result.Checked{
			{Object: "StatefulSet/db", Namespace: "storage", File: "my db.yaml"},
			{Object: "Job/migrate", Namespace: "default", File: "chart/templates/job.yaml"},
			{Object: "Deployment/web", Namespace: "default", File: "web.yaml"},
		},
		Findings: []result.Finding{
			{
				Rule: "invalid-field", Severity: result.Error, Object: "StatefulSet/db", Namespace: "storage", File: "my db.yaml", Line: 10,
				Path: "spec.template.spec.nodeSelector.ssd", Message: "true is a boolean, not text", Fix: `Write "true".`,
				Excerpt: []result.SourceLine{{Number: 9, Text: "      nodeSelector:"}, {Number: 10, Text: "        ssd: true"}},
			},
			{
				Rule: "value-misses-pod", Severity: result.Warning, Object: "Job/migrate", Namespace: "default",
				File: "chart/templates/job.yaml", Message: "global.nodeSelector skips this pod", ValuesFile: "chart/ci/ha-values.yaml",
				Values: map[string]any{"global": map[string]any{"nodeSelector": map[string]any{"pool": "a"}}},
			},
			{Rule: "node-name-pinned", Severity: result.Warning, Object: "Deployment/web", Message: "pinned", Waiver: "It reads a local disk."},
			{Rule: "blanket-toleration", Severity: result.Warning, Object: "Deployment/web", Message: "tolerates all", Baselined: true},
		},
		Skipped: []result.Skip{{What: "the probe of sub", Reason: "it does not render with its defaults"}},
		Errors:  []result.InputError{{File: "broken.yaml", Line: 3, Message: "a tab indents this line"}},
		Probes: []result.Probe{{Chart: "chart", Pods: []result.ProbedPod{
			{
				Workload: "StatefulSet/db", File: "chart/templates/db.yaml", NodeSelector: keys("db.nodeSelector", "nodeSelector"),
				Tolerations: keys("tolerations"),
			},
			{Workload: "Job/migrate", File: "chart/templates/job.yaml", EnabledBy: map[string]any{"migrate": true}},
		}}},
	})
}

// cluster has two general nodes, and a tainted pool over three zones with a StatefulSet's pod on most of its nodes.
func cluster(brokers int) (nodes []result.Node, pods []result.Pod) {
	nodes = []result.Node{{Name: "general-1", Pool: "general"}, {Name: "general-2", Pool: "general"}}
	for i := range brokers {
		name := fmt.Sprintf("brokers-%d", i+1)
		nodes = append(nodes, result.Node{Name: name, Pool: "brokers", Zone: string(rune('a' + i%3)), Taints: []string{"dedicated=brokers:NoSchedule"}})
		if i%7 != 6 {
			pods = append(pods, result.Pod{Name: fmt.Sprintf("db-%d", i), Workload: "StatefulSet/db", Node: name, Pool: "brokers"})
		}
	}
	return nodes, append(pods,
		result.Pod{Name: "web-a", Workload: "Deployment/web", Node: "general-1", Pool: "general"},
		result.Pod{Name: "web-b", Workload: "Deployment/web", Node: "general-1", Pool: "general"},
		result.Pod{Name: "setup-x", Workload: "Job/setup", Node: "general-1", Pool: "general", Finished: true},
		result.Pod{Name: "migrate-x", Workload: "Job/migrate", Reason: pendingReason},
	)
}

const pendingReason = "general: lacks the label pool=brokers\nbrokers: the taint dedicated=brokers:NoSchedule is not tolerated"

func testSample(brokers int) *result.Report {
	nodes, pods := cluster(brokers)
	warning := func(title string) result.Finding {
		return result.Finding{
			Rule: "pdb-blocks-drain", Severity: result.Warning, Object: "PodDisruptionBudget/db", File: "pdb.yaml", Line: 6,
			Message: "it allows no eviction", Suite: "broker", Case: title,
		}
	}
	invalid := result.Finding{
		Rule: "invalid-field", Severity: result.Error, Object: "Job/setup", File: "job.yaml", Message: "no such effect", Suite: "broker", Case: "dedicated",
	}
	return finished(result.Report{
		Summary: result.Summary{Workloads: 4},
		Findings: []result.Finding{
			warning("defaults [tls=true]"), warning("dedicated"), invalid,
			{
				Rule: "node-name-pinned", Severity: result.Error, Object: "Pod/p", Message: "pinned", Suite: "broker", Case: "defaults [tls=true]",
				Expected: true,
			},
		},
		Cases: []result.Case{
			{
				Suite: "broker", Name: "defaults", Matrix: map[string]any{"tls": true}, Status: result.Passed, Nodes: nodes[:1],
				Pods: pods[len(pods)-4 : len(pods)-1], Proved: []string{"scheduled"}, Observed: []string{"minReady of Deployment/web"},
			},
			{
				Suite: "broker", Name: "dedicated", File: "broker.suite.yaml", Line: 12, Status: result.Failed, Nodes: nodes, Pods: pods,
				NotApplied: []string{"Service/db"}, Notes: []string{"the CronJob was run once"},
				Failures: []result.Failure{
					invalid.Failure(),
					{Check: "scheduled", Workload: "Job/migrate", Message: "migrate-x is Pending\n" + pendingReason},
					{
						Check: "maxPerNode", Workload: "StatefulSet/db", Message: "2 pods may share brokers-1", Fix: "Add required anti-affinity.",
						Counterexample: []result.Pod{pods[0], {Name: "db-1", Workload: "StatefulSet/db", Node: "brokers-1", Pool: "brokers"}},
					},
					{Check: "drain", Workload: "StatefulSet/db", Scenario: "drain: each", Message: "the budget db allows no eviction",
						Story: []string{"The scheduler puts 2 pods of StatefulSet/db on brokers-1.", "Node brokers-1 is cordoned."}},
				},
				Scenarios: []result.Scenario{
					{Name: "rollout: *", Status: result.Passed},
					{Name: "drain: each", Status: result.Failed, Blocked: true, Message: "the budget db allows no eviction"},
				},
			},
			{Suite: "gpu", Name: "capacity", File: "gpu.suite.yaml", Line: 5, Status: result.Skipped, Reason: "kind cannot honour a capacity"},
			{Suite: "gpu", Name: "slow", File: "gpu.suite.yaml", Line: 9, Status: result.Errored, Reason: "the cluster did not settle"},
		},
	})
}
