package policy

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/internal/model/rule"
)

// made is a workload with a pod spec, whose controller is given as "Kind name uid".
func made(kind, name, owner, fields string) string {
	metadata := "name: " + name + ", uid: u-" + name + ", labels: {app: a}"
	if words := strings.Fields(owner); len(words) > 0 {
		metadata += ", ownerReferences: [{apiVersion: " + apiVersions[words[0]] + ", kind: " + words[0] +
			", name: " + words[1] + ", uid: " + words[2] + ", controller: true}]"
	}
	spec := "{containers: [{name: main, image: app}], " + fields + "}"
	if kind != "Pod" {
		spec = "{selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: " + spec + "}}"
	}
	return "{apiVersion: " + apiVersions[kind] + ", kind: " + kind + ", metadata: {" + metadata +
		"}, spec: " + spec + "}\n---\n"
}

func TestOnlyAJudgedOwnerAnswersForAnObject(t *testing.T) {
	const (
		pinned   = "nodeName: n1"
		tolerant = "tolerations: [{key: dedicated, value: db}]"
		blanket  = "tolerations: [{operator: Exists, effect: NoSchedule}]"
		onNode   = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{"
		byName   = onNode + "matchFields: [{key: metadata.name, operator: In, values: [n1]}]}]}}}"
		byPool   = onNode + "matchExpressions: [{key: pool, operator: In, values: [db]}]}]}}}"
	)
	engine := newEngine(t, Options{Settings: map[string]rule.Setting{
		"allowed-tolerations": {Parameters: object{"taints": []string{"*=*:NoSchedule"}}},
		"required-placement": {Parameters: object{"placements": []object{{
			"workloads": []string{"*/db*"}, "labels": object{"pool": "db"},
		}}}},
	}})
	web, set := made("Deployment", "web", "", pinned), made("ReplicaSet", "set", "Deployment web u-web", pinned)
	both := []string{"node-name-pinned Deployment/web", "node-name-pinned ReplicaSet/set"}
	for name, c := range map[string]struct {
		stream string
		want   []string
	}{
		"a chain":           {web + set + made("Pod", "p", "ReplicaSet set u-set", pinned), both[:1]},
		"a missing owner":   {set, both[1:]},
		"another uid":       {web + made("ReplicaSet", "set", "Deployment web u-other", pinned), both},
		"another namespace": {strings.Replace(web, "uid:", "namespace: other, uid:", 1) + set, both},
		"its own owner":     {made("Deployment", "web", "Deployment web u-web", pinned), both[:1]},
		"a cycle":           {made("Deployment", "web", "ReplicaSet set u-set", pinned) + set, both[:1]},
		"another template":  {made("Deployment", "web", "", "") + set, both[1:]},
		"an old revision": {
			made("Deployment", "web", "", "") + strings.Replace(set, "selector:", "replicas: 0, selector:", 1) +
				made("Pod", "p", "ReplicaSet set u-set", pinned),
			[]string{"node-name-pinned Pod/p"},
		},
		"a toleration that the owner lacks": {
			made("ReplicaSet", "set", "", "") + made("Pod", "p", "ReplicaSet set u-set", tolerant),
			[]string{"allowed-tolerations Pod/p"},
		},
		"a toleration that the owner has": {
			made("ReplicaSet", "set", "", tolerant) + made("Pod", "p", "ReplicaSet set u-set", tolerant),
			[]string{"allowed-tolerations ReplicaSet/set"},
		},
		"a deletionTimestamp": {
			strings.Replace(made("Pod", "p", "", tolerant), "uid:",
				"deletionTimestamp: '2026-01-01T00:00:00Z', uid:", 1),
			[]string{"allowed-tolerations Pod/p"},
		},
		"a DaemonSet's pod": {
			made("DaemonSet", "db", "", blanket+", "+byPool) +
				made("Pod", "db-1", "DaemonSet db u-db", blanket+", "+byName),
			nil,
		},
		"a made-up DaemonSet": {
			made("Pod", "db-1", "DaemonSet db u-db", byName), []string{"required-placement Pod/db-1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, f := range evaluate(t, engine, strings.TrimSuffix(c.stream, "---\n")) {
				got = append(got, f.Rule+" "+f.Object)
			}
			assert.ElementsMatch(t, c.want, got)
		})
	}
}
