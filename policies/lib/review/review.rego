# METADATA
# description: The object under review, and the findings made of it.
package lib.review

import data.lib.nodes
import data.lib.terms
import data.lib.text
import data.lib.workload

# METADATA
# description: |
#   The object, unless the rule skips it. Anyone can write an owner reference, so the object does not decide that:
#   input.review.podfit comes from podfit, or in Gatekeeper from the template's entry module.
subject := input.review.object if {
	not input.review.podfit.passOver
	not input.review.operation == "DELETE"
}

# METADATA
# description: The kind of the workload that the object is known to be made from, or "".
# scope: document
default made_by := ""

made_by := input.review.podfit.madeBy

# METADATA
# description: The subject's namespace.
namespace := workload.namespace(subject)

# METADATA
# description: The subject's pod, as lib.workload has it. Undefined if the subject is no workload.
pod := workload.pod(subject)

# METADATA
# description: The pod's affinity terms, anti-affinity terms and spread constraints, as lib.terms has them.
pod_terms := terms.of(pod.spec)

# METADATA
# description: Every node label that the pod names, topology keys included, as {key, path}.
node_keys := nodes.key_uses(pod.spec, pod_terms)

# METADATA
# description: The label selector of the subject, if it is a PodDisruptionBudget or a Service that has one.
pod_selector := terms.pod_selector(subject)

# METADATA
# description: A violation at a path in the subject, such as ["spec", "selector"]. An empty fix means the rule's own.
finding(steps, message, fix) := {"msg": message, "details": {"path": text.path(steps), "fix": fix}}

# METADATA
# description: A violation at a path within the pod spec, such as ["tolerations", 0].
pod_finding(steps, message, fix) := finding(workload.path(pod, steps), message, fix)

# METADATA
# description: |
#   Adds to a violation the requirements that no pod meets. podfit lowers it to info if they may be meant for the
#   pods of a custom resource that has no mapping.
unmatched(violation, wanted) := object.union(violation, {"details": {"unmatched": wanted}})

# METADATA
# description: Marks a violation that few would act on. podfit lowers a shipped rule's warning to info.
minor(violation) := object.union(violation, {"details": {"minor": true}})

# METADATA
# description: A violation, which is `minor` if the other pods that it is about are all tests.
about(violation, pods) := minor(violation) if {
	every other in pods {
		workload.is_test(other)
	}
} else := violation
