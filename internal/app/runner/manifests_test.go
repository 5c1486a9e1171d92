package runner

import (
	"fmt"
	"strings"
)

// These build manifests in YAML's flow style, so that a story shows only the fields that matter to it.

const plainContainer = `containers: [{name: main, image: app}]`

func podSpec(fields ...string) string {
	if !strings.Contains(strings.Join(fields, " "), "containers:") {
		fields = append(fields, plainContainer)
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

func workload(kind, name, spec string, pod ...string) string {
	return fmt.Sprintf("apiVersion: apps/v1\nkind: %s\nmetadata: {name: %[2]s}\n"+
		"spec: {selector: {matchLabels: {app: %[2]s}}, template: {metadata: {labels: {app: %[2]s}}, spec: %s}, %s}", kind, name, podSpec(pod...), spec)
}

func deployment(name, spec string, pod ...string) string {
	return workload("Deployment", name, spec, pod...)
}

func statefulSet(name, spec string, pod ...string) string {
	return workload("StatefulSet", name, "serviceName: s, "+spec, pod...)
}

func jobSpec(name, spec string, pod ...string) string {
	return fmt.Sprintf("{template: {metadata: {labels: {app: %s}}, spec: %s}, %s}", name, podSpec(append(pod, "restartPolicy: Never")...), spec)
}

func job(name, spec string, pod ...string) string {
	return object("batch/v1 Job", name, "spec: "+jobSpec(name, spec, pod...))
}

func barePod(name string, pod ...string) string {
	return object("v1 Pod", name, "spec: "+podSpec(pod...))
}

func object(versionAndKind, name, body string) string {
	version, kind, _ := strings.Cut(versionAndKind, " ")
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s}\n%s", version, kind, name, body)
}

func withMetadata(fields, manifest string) string {
	return strings.Replace(manifest, "metadata: {", "metadata: {"+fields+", ", 1)
}

func hook(event string, weight int, manifest string) string {
	return withMetadata(fmt.Sprintf(`annotations: {helm.sh/hook: "%s", helm.sh/hook-weight: "%d"}`, event, weight), manifest)
}

func affinity(kind, app, topologyKey string) string {
	return fmt.Sprintf(`affinity: {%s: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: %s, labelSelector: {matchLabels: {app: %s}}}]}}`,
		kind, topologyKey, app)
}

func apartFrom(app string) string { return affinity("podAntiAffinity", app, "kubernetes.io/hostname") }
func beside(app string) string    { return affinity("podAffinity", app, "kubernetes.io/hostname") }
func inZone(zone string) string   { return "nodeSelector: {topology.kubernetes.io/zone: " + zone + "}" }

func asksFor(resources string) string {
	return "containers: [{name: main, image: app, resources: {limits: {" + resources + "}}}]"
}

func claimSpec(fields string) string {
	return "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, " + fields + "}"
}

func claimTemplate(fields string) string {
	return "volumeClaimTemplates: [{metadata: {name: data}, spec: " + claimSpec(fields) + "}]"
}

func mounts(claim string) string {
	return "volumes: [{name: data, persistentVolumeClaim: {claimName: " + claim + "}}]"
}

func priorityClass(name string, value int) string {
	return object("scheduling.k8s.io/v1 PriorityClass", name, fmt.Sprint("value: ", value))
}
