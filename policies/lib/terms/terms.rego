# METADATA
# description: The pod selectors of affinity terms, topology spread constraints, PodDisruptionBudgets and Services.
package lib.terms

import data.lib.selector
import data.lib.workload

# METADATA
# description: |
#   Every term of a pod spec, as {type, required, path, term}. The type is podAffinity, podAntiAffinity or spread.
of(spec) := array.flatten([
	[{
		"type": type,
		"required": true,
		"path": ["affinity", type, "requiredDuringSchedulingIgnoredDuringExecution", i],
		"term": term,
	} |
		some type, i
		term := spec.affinity[type].requiredDuringSchedulingIgnoredDuringExecution[i]
		type != "nodeAffinity"
	],
	[{
		"type": type,
		"required": false,
		"path": ["affinity", type, "preferredDuringSchedulingIgnoredDuringExecution", i, "podAffinityTerm"],
		"term": term,
	} |
		some type, i
		term := spec.affinity[type].preferredDuringSchedulingIgnoredDuringExecution[i].podAffinityTerm
	],
	[{
		"type": "spread",
		"required": object.get(term, "whenUnsatisfiable", "") == "DoNotSchedule",
		"path": ["topologySpreadConstraints", i],
		"term": term,
	} |
		some i, term in spec.topologySpreadConstraints
	],
])

# METADATA
# description: What messages call each type of term.
names := {"podAffinity": "pod affinity", "podAntiAffinity": "pod anti-affinity", "spread": "spread constraint"}

# METADATA
# description: A term's selector with the pod's own values for matchLabelKeys merged in. Undefined if it has none.
label_selector(term, pod) := term.labelSelector if {
	not term.matchLabelKeys
	not term.mismatchLabelKeys
} else := {"matchExpressions": array.concat(selector.requirements(term.labelSelector), merged)} if {
	labels := workload.labels(pod)
	merged := [{"key": key, "operator": operator, "values": [labels[key]]} |
		some field, operator in {"matchLabelKeys": "In", "mismatchLabelKeys": "NotIn"}
		some key in term[field]
	]
}

# METADATA
# description: Holds for a spread constraint without requirements, for which the scheduler counts no pods.
idle_spread(entry, pod) if {
	entry.type == "spread"
	not _has_requirements(entry.term, pod)
}

_has_requirements(term, pod) if count(selector.requirements(label_selector(term, pod))) > 0

# METADATA
# description: Holds if a term looks only in its own pod's namespace.
local(term) if {
	not term.namespaceSelector
	not term.namespaces[0]
}

# METADATA
# description: Holds if a term of a pod in the namespace `own` looks in `namespace`, whatever labels that one is given.
covers(term, own, namespace) if {
	local(term)
	own == namespace
} else if {
	namespace in term.namespaces
} else if {
	every requirement in selector.requirements(term.namespaceSelector) {
		requirement.key == "kubernetes.io/metadata.name"
		selector.allows(requirement, namespace)
	}
}

# METADATA
# description: Holds if a term selects the other pods of its own workload.
selects_own(term, pod) if {
	namespace := workload.namespace(pod.object)
	covers(term, namespace, namespace)
	workload.selected(label_selector(term, pod), pod)
}

# METADATA
# description: The label selector of a PodDisruptionBudget or a Service. Undefined where it stands for no pods.
pod_selector(obj) := obj.spec.selector if {
	obj.kind == "PodDisruptionBudget"
	obj.apiVersion == "policy/v1"
} else := obj.spec.selector if {
	obj.kind == "PodDisruptionBudget"
	obj.apiVersion == "policy/v1beta1"
	count(selector.requirements(obj.spec.selector)) > 0
} else := {"matchLabels": obj.spec.selector} if {
	obj.kind == "Service"
	obj.apiVersion == "v1"
	count(obj.spec.selector) > 0
	not obj.spec.type == "ExternalName"
}

# METADATA
# description: The terms of a pod spec's required pod affinity that ask for the same node.
same_node(spec) := [term |
	some term in spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution
	term.topologyKey == "kubernetes.io/hostname"
]
