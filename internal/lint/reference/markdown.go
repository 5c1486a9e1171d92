package reference

import (
	"fmt"
	"strings"
)

const preface = `# Rules

<!-- Generated from the rules' metadata by: go test ./internal/lint/reference -update -->

An **error** is something that Kubernetes will reject, ignore or never satisfy. A **warning** is very likely a mistake.
An opt-in rule is an opinion, and is off until [podfit.yaml](config.md) names it. ` + "`podfit rules ID`" + ` prints any entry of
this page, and [Policies](policies.md) shows how to add your own.

Rego rules check Pods, Deployments, ReplicaSets, ReplicationControllers, StatefulSets, DaemonSets, Jobs, CronJobs and
mapped custom resources. They skip objects that a controller owns, and those being deleted.

| Rule | Level | Summary |
|---|---|---|
`

// Markdown is the rule reference.
func Markdown(entries []Entry) (string, error) {
	var out strings.Builder
	out.WriteString(preface)
	for _, e := range entries {
		fmt.Fprintf(&out, "| [`%s`](#%[1]s) | %s | %s |\n", e.ID, e.level(), escape(e.Summary))
	}
	for _, e := range entries {
		fmt.Fprintf(&out, "\n## %s\n\n**%s.** %s\n\n%s\n\n**Fix:** %s\n", e.ID, e.level(), escape(e.Summary), escape(e.Reason), escape(e.Fix))
		if err := writeParameters(&out, e); err != nil {
			return "", err
		}
		if e.FailingExample != "" {
			fmt.Fprintf(&out, "\nExamples: [fails](../../policies/rules/%s/fail.yaml), [passes](../../policies/rules/%[1]s/pass.yaml).\n", e.ID)
		}
	}
	return out.String(), nil
}

func writeParameters(out *strings.Builder, e Entry) error {
	if e.Parameters == nil {
		return nil
	}
	out.WriteString("\n| Parameter | Type | Meaning |\n|---|---|---|\n")
	for _, p := range parameters("", e.Parameters) {
		fmt.Fprintf(out, "| `%s` | %s | %s |\n", p.name, p.kind, escape(p.description))
	}
	config, err := e.config()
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
