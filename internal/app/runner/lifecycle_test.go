package runner

import (
	"fmt"
	"testing"

	"github.com/podfit/podfit/internal/model/result"
)

const usesHigh = "priorityClassName: high"

func annotated(annotations, manifest string) string {
	return withMetadata("annotations: {"+annotations+"}", manifest)
}

func argoHook(phase, manifest string) string {
	return annotated("argocd.argoproj.io/hook: "+phase, manifest)
}

func inWave(wave int, manifest string) string {
	return annotated(fmt.Sprintf(`argocd.argoproj.io/sync-wave: "%d"`, wave), manifest)
}

func TestHelmsLifeCycle(t *testing.T) {
	const upgrade = `then: [{upgrade: {source: next.yaml}}]`
	web := deployment("web", "")
	runtimeClass := object("node.k8s.io/v1 RuntimeClass", "g", "handler: runsc")
	tell(t, []story{{
		name: "a hook runs at each of its events", nodes: oneNode,
		release: []string{web, hook("pre-install,pre-upgrade", 0, job("j", "", apartFrom("web")))},
		fails:   []string{"scheduled Job/j"}, lands: map[string][]string{"Job/j": {"only-1", ""}},
	}, {
		name:    "one that hangs is counted once",
		release: []string{web, hook("pre-install,pre-upgrade", 0, job("j", "", inZone("z")))},
		rest:    `expect: [{pods: Job/j, pending: 1}]`,
	}, {
		name: "a hook that was deleted on success is made again",
		release: []string{web, hook("pre-upgrade", 1, job("j", "", usesHigh)), annotated(
			`helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: hook-succeeded`, priorityClass("high", 9))},
	}, {
		name: "a delete hook cannot count on an upgrade before it",
		release: []string{web, hook("pre-upgrade", 0, priorityClass("high", 9)), hook("pre-upgrade", 1, job("a", "", usesHigh)),
			hook("pre-delete", 0, job("b", "", usesHigh))},
		fails: []string{"scheduled Job/b"},
	}, {
		name: "the release is gone before a post-delete hook",
		release: []string{web, priorityClass("high", 9), runtimeClass, claim("c", ""),
			hook("post-delete", 0, job("a", "", usesHigh)), hook("post-delete", 0, job("b", "", "runtimeClassName: g")),
			hook("post-delete", 0, job("c", "", mounts("c"))), hook("post-delete", 0, job("d", "", beside("web")))},
		fails: []string{"scheduled Job/a", "scheduled Job/b", "scheduled Job/c", "scheduled Job/d"},
	}, {
		name: "with its quota and its limits, yet it is judged as it stood", nodes: oneNode,
		release: []string{deployment("web", "", asksFor("cpu: 1")), object("v1 ResourceQuota", "one", "spec: {hard: {pods: 1, cpu: 1}}"),
			object("v1 LimitRange", "l", "spec: {limits: [{type: Container, max: {cpu: 1}}]}"),
			hook("post-delete", 0, job("j", "", apartFrom("web"), asksFor("cpu: 2")))},
		rest: `expect: [{pods: Deployment/web, minReady: 1, apartFrom: Job/j}], then: [{scale: {pods: Deployment/web, replicas: 0}}]`,
	}, {
		name: "but for what Helm keeps",
		release: []string{web, annotated("helm.sh/resource-policy: keep", priorityClass("high", 9)),
			hook("post-delete", 0, job("j", "", usesHigh))},
	}, {
		name: "the release's StorageClass comes after a pre-install hook",
		release: []string{storageClass("s", "disk"), hook("pre-install", 0, claim("c", "storageClassName: s")),
			hook("pre-install", 1, job("j", "", mounts("c")))},
		fails: []string{"scheduled Job/j"},
	}, {
		name:    "and so does its Namespace",
		release: []string{object("v1 Namespace", "other", ""), withMetadata("namespace: other", hook("pre-install", 0, job("j", "")))},
		fails:   []string{"scheduled Job/j"}, says: []string{"creates it later"},
	}, {
		name: "and its ServiceAccount, unless that is a hook too",
		release: []string{object("v1 ServiceAccount", "late", ""), hook("pre-install", -1, object("v1 ServiceAccount", "early", "")),
			hook("pre-install", 0, job("a", "", "serviceAccountName: late")), hook("pre-install", 0, job("b", "", "serviceAccountName: early")),
			deployment("web", "", "serviceAccountName: late")},
		fails: []string{"scheduled Job/a"}, says: []string{"ServiceAccount/late"},
	}, {
		name:    "the next revision's delete hook is placed too",
		release: []string{web}, next: []string{web, hook("pre-delete", 0, job("j", "", inZone("z")))},
		rest: upgrade, fails: []string{"scheduled Job/j"},
	}, {
		name:    "a hook without pods is deleted before it is made anew",
		release: []string{hook("pre-install,pre-upgrade", 0, priorityClass("high", 9)), deployment("web", "", usesHigh)},
		next:    []string{hook("pre-install,pre-upgrade", 0, priorityClass("high", 10)), deployment("web", "", usesHigh)}, rest: upgrade,
	}, {
		name:    "which never ends for a claim in use",
		release: []string{hook("pre-install,pre-upgrade", 0, claim("c", "")), deployment("web", "", mounts("c"))},
		next:    []string{hook("pre-install,pre-upgrade", 0, claim("c", "")), deployment("web", "", mounts("c"))}, rest: upgrade,
		fails: []string{"upgrade PersistentVolumeClaim/c"},
	}, {
		name:    "a hook that no policy deletes cannot change its pod",
		release: []string{web, annotated(`helm.sh/hook: "post-install,post-upgrade", helm.sh/hook-delete-policy: hook-failed`, job("j", ""))},
		next:    []string{web, annotated(`helm.sh/hook: post-upgrade, helm.sh/hook-delete-policy: hook-failed`, job("j", "", inZone("a")))},
		rest:    upgrade, fails: []string{"upgrade Job/j"}, says: []string{"immutable"},
	}, {
		name:    "a Job with a time to live is gone by the upgrade",
		release: []string{web, job("j", "ttlSecondsAfterFinished: 60")},
		next:    []string{web, job("j", "ttlSecondsAfterFinished: 60", inZone("a"))}, rest: upgrade,
	}, {
		name:    "Helm does not wait for a hook that is a Deployment",
		release: []string{web, hook("pre-install", 0, deployment("early", "", beside("web")))},
	}})
}

func TestArgoCDsOrder(t *testing.T) {
	web := deployment("web", "")
	lateClass := []string{inWave(1, priorityClass("high", 9)), deployment("web", "", usesHigh)}
	tell(t, []story{{
		name:    "a PreSync hook comes before the rest, and a PostSync hook after",
		release: []string{web, argoHook("PreSync", job("a", "", beside("web"))), argoHook("PostSync", job("b", "", beside("web")))},
		fails:   []string{"scheduled Job/a"},
	}, {
		name:    "a Sync hook goes with its wave, and a skipped object is not made",
		release: []string{web, argoHook("Sync", job("a", "", beside("web"))), argoHook("Skip", job("b", "", inZone("z")))},
		lands:   map[string][]string{"Job/b": nil},
	}, {
		name: "a wave cannot use a later one", release: lateClass, fails: []string{"scheduled Deployment/web"},
	}, {
		name: "unless Helm installs it", release: lateClass, rest: "installer: helm",
	}, {
		name:    "a wave that is not healthy holds up the next",
		release: []string{inWave(-1, deployment("first", "", beside("web"))), web},
		fails:   []string{"scheduled Deployment/first", "scheduled Deployment/web"}, says: []string{"never gets to its wave"},
	}, {
		name:    "so does a claim that waits for its first pod",
		release: []string{inWave(-2, storageClass("s", "disk")), inWave(-1, claim("c", "storageClassName: s")), deployment("web", "", mounts("c"))},
		fails:   []string{"scheduled Deployment/web"}, says: []string{"PersistentVolumeClaim/c"},
	}, {
		name:    "which is not known of a class that the input lacks",
		release: []string{inWave(-1, claim("c", "")), deployment("web", "", mounts("c"))}, status: result.Skipped,
	}, {
		name:    "a Helm hook that Argo CD skips is still placed",
		release: []string{web, annotated("helm.sh/hook: pre-install, argocd.argoproj.io/hook: Skip", job("j", "", inZone("z")))},
		fails:   []string{"scheduled Job/j"},
	}, {
		name: "nothing passes if Argo CD skips it all", release: []string{argoHook("Skip", job("j", ""))}, status: result.Skipped,
	}, {
		name:    "an upgrade hook of Helm's runs at the first sync",
		release: []string{inWave(1, web), hook("pre-upgrade", 0, job("j", "", beside("web")))},
		fails:   []string{"scheduled Job/j"},
	}, {
		name:    "Argo CD's annotation wins over Helm's",
		release: []string{web, annotated("helm.sh/hook: pre-install, argocd.argoproj.io/hook: PostSync", job("j", "", beside("web")))},
	}, {
		name:    "a second sync runs the hooks anew, and prunes",
		release: []string{web, deployment("old", "", hostPort, inZone("a")), argoHook("PreSync", job("j", ""))},
		next: []string{deployment("web", "", hostPort, inZone("a")),
			argoHook("PreSync", job("j", "", inZone("b")))},
		rest: `then: [{upgrade: {source: next.yaml}}]`,
	}})
}
