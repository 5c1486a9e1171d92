package reference

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/podfit/podfit/internal/model/rule"
	"github.com/podfit/podfit/policies"
)

// rulesLink leads from the page to the rules' folders.
const rulesLink = "../../policies/rules/"

const preface = `# Rules

<!-- Generated from the rules' metadata by: go test ./internal/lint/reference -update -->

An **error** is something that Kubernetes will reject, ignore or never satisfy. A **warning** is very likely a mistake.
An opt-in rule is an opinion, and is off until [podfit.yaml](config.md) names it. ` + "`podfit rules ID`" +
	` prints any entry of
this page, and [Policies](policies.md) shows how to add your own.

Rego rules check Pods, Deployments, ReplicaSets, ReplicationControllers, StatefulSets, DaemonSets, Jobs, CronJobs and
mapped custom resources. Those that are on by default pass over an object that is being deleted, and one whose
[controller is in the input](policies.md#objects-that-have-an-owner) and places pods alike. Opt-in rules judge both.

A warning about a Helm test pod is only info, unless the rule is opt-in. A suite installs the release and runs a
scheduler, so it leaves out fits-no-node, host-port-clash, unsatisfiable-spread, hook-needs-later-object,
replicas-do-not-fit, job-needs-spare-node, daemonset-skips-nodes and may-land-on-unfit-node.

| Rule | Level | Summary |
|---|---|---|
`

// Markdown is the rule reference.
func Markdown(rules []rule.Rule) (string, error) {
	var out strings.Builder
	out.WriteString(preface)
	for _, r := range rules {
		fmt.Fprintf(&out, "| [`%s`](#%[1]s) | %s | %s |\n", r.ID, level(r), escape(r.Summary))
	}
	for _, r := range rules {
		fmt.Fprintf(&out, "\n## %s\n\n**%s.** %s\n\n%s\n\n**Fix:** %s\n",
			r.ID, level(r), escape(r.Summary), escape(r.Reason), escape(r.Fix))
		if err := writeParameters(&out, r); err != nil {
			return "", err
		}
		suffix := ".yaml"
		if _, err := fs.Stat(policies.FS, "rules/"+r.ID+"/fail"); err == nil {
			suffix = ""
		}
		fmt.Fprintf(&out, "\nExamples: [fails](%s/fail%s), [passes](%[1]s/pass%[2]s).\n", rulesLink+r.ID, suffix)
	}
	return out.String(), nil
}

func writeParameters(out *strings.Builder, r rule.Rule) error {
	if r.Parameters == nil {
		return nil
	}
	out.WriteString("\n| Parameter | Type | Meaning |\n|---|---|---|\n")
	for _, p := range parameters("", r.Parameters) {
		fmt.Fprintf(out, "| `%s` | %s | %s |\n", p.name, p.kind, escape(p.description))
	}
	config, err := exampleConfig(r)
	if config != "" {
		fmt.Fprintf(out, "\n```yaml\n%s```\n", config)
	}
	return err
}

// escape keeps a wildcard outside code spans from being read as emphasis.
func escape(text string) string {
	spans := strings.Split(oneLine(text), "`")
	for i := 0; i < len(spans); i += 2 {
		spans[i] = strings.NewReplacer("*", `\*`, "|", `\|`, "<", `\<`).Replace(spans[i])
	}
	return strings.Join(spans, "`")
}
