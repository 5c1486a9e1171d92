package runner

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWorkloadsOfOneNameAreToldApart(t *testing.T) {
	in := func(namespace string, pod ...string) string {
		return withMetadata("namespace: "+namespace, deployment("web", "replicas: 1", pod...))
	}
	nowhere := inZone("none")
	tell(t, []story{
		{
			name: "in a release", release: []string{in("shop", nowhere), in("blog", inZone("b"))},
			fails: []string{"scheduled shop/Deployment/web"}, says: []string{"{pods: shop/Deployment/web, pending: 1}"},
			lands: map[string][]string{"blog/Deployment/web": {"general-2"}},
		},
		{
			name: "from one that is given", given: []string{in("blog")}, release: []string{in("shop", nowhere)},
			fails: []string{"scheduled shop/Deployment/web"},
		},
		{
			name: "when both block an upgrade", release: []string{in("shop"), in("blog")}, next: []string{in("shop", nowhere), in("blog", nowhere)},
			rest: "then: [{upgrade: next.yaml}]", fails: []string{"upgrade shop/Deployment/web", "upgrade blog/Deployment/web"},
		},
		{
			name: "when an upgrade adds one", release: []string{in("shop")}, next: []string{in("shop"), in("blog", nowhere)},
			rest: "then: [{upgrade: next.yaml}]", fails: []string{"upgrade blog/Deployment/web"},
		},
		{
			name: "when an upgrade drops one", release: []string{in("shop"), in("blog")}, next: []string{in("shop")},
			rest:  "then: [{upgrade: next.yaml, expect: [{pods: Deployment/web, minReady: 2}]}]",
			fails: []string{"minReady shop/Deployment/web"},
		},
	})
}

func TestAFixSuitsTheCause(t *testing.T) {
	quota := []string{object("v1 ResourceQuota", "q", "spec: {hard: {pods: 2}}"), deployment("web", "replicas: 2")}
	const drain = "then: [{drain: each, expect: [{pods: Deployment/web, alwaysReady: 1}]}]"
	tell(t, []story{
		{
			name: "a quota blocks a rollout", release: quota, rest: `then: [{rollout: "*"}]`,
			fails: []string{"rollout Deployment/web"}, says: []string{"Raise the ResourceQuota, or let an old pod go first"},
		},
		{
			name: "a quota blocks a scale", release: quota, rest: `then: [{scale: {pods: "*", replicas: 3}}]`,
			fails: []string{"scale Deployment/web"}, says: []string{"Raise the ResourceQuota, or ask for less"},
		},
		{
			name: "evicted pods have no other node", release: []string{deployment("web", "replicas: 2", inZone("a"))}, rest: drain,
			fails: []string{"alwaysReady Deployment/web"}, says: []string{"run on another node"},
		},
		{
			name: "no replica is spare", release: []string{deployment("web", "replicas: 1")}, rest: drain,
			fails: []string{"alwaysReady Deployment/web"}, says: []string{"Run more than 1 replica,"},
		},
		{
			name: "all replicas may go at once", release: []string{deployment("web", "replicas: 2")}, rest: drain,
			fails: []string{"alwaysReady Deployment/web"}, says: []string{"a PodDisruptionBudget limits a drain"},
		},
	})
}

func TestAFailureReadsTheSameInEveryRun(t *testing.T) {
	db := func(zone string) []string { return []string{statefulSet("db", claimTemplate(""), inZone(zone))} }
	tell(t, []story{
		{
			name: "a provisioned volume has no name", release: db("a"), next: db("b"), rest: "then: [{upgrade: next.yaml}]",
			fails: []string{"upgrade StatefulSet/db"}, says: []string{"the PersistentVolume of PersistentVolumeClaim data-db-0 is in"},
		},
		{
			name: "Pending pods are in order", release: []string{statefulSet("db", "replicas: 12, podManagementPolicy: Parallel", inZone("none"))},
			fails: []string{"scheduled StatefulSet/db"}, says: []string{"12 pods Pending (db-0, db-1, db-2"},
		},
	})
}

func TestPodsThatShareANewClaimLandAlikeInEveryRun(t *testing.T) {
	s := story{release: []string{claim("c", "storageClassName: nfs-client"), deployment("web", "replicas: 3", mounts("c"))}}
	first := s.run(t).Cases[0].Pods
	require.Len(t, first, 3)
	for range 8 {
		require.Equal(t, first, s.run(t).Cases[0].Pods)
	}
}
