# METADATA
# title: suspect-topology-key
# description: >-
#   No node has a misspelt label, and Kubernetes does not report one. Anti-affinity over it forbids nothing, and a
#   required topology spread constraint or a nodeSelector leaves the pod Pending. A key is suspect if it differs from
#   a well-known one by case, by up to two characters on either side of the slash, or by its kubernetes.io prefix. A
#   cluster's own keys are not reported.
# custom:
#   level: warning
#   summary: A topology key or node label looks like a misspelling of a well-known one.
#   fix: Use the well-known label.
#   fields: [nodeSelector, affinity, topologySpreadConstraints]
#   onlyWith: [uncommonNodeLabel]
package rules["suspect-topology-key"]

import data.lib.review

violation contains review.pod_finding(use.path, message, sprintf("Use %s.", [meant])) if {
	some use in review.node_keys
	not use.key in _well_known
	not use.key in _also_real
	regex.match(`(?i)k8s|kub|netes|^topology`, use.key)

	near := {known | some known in _well_known; _near(lower(use.key), known)}
	count(near) > 0
	meant := min(near)
	message := sprintf("%s is not a well-known node label, but is very like %s", [use.key, meant])
}

_well_known := {
	"kubernetes.io/arch", "kubernetes.io/hostname", "kubernetes.io/os", "node-role.kubernetes.io/control-plane",
	"node.kubernetes.io/instance-type", "topology.kubernetes.io/region", "topology.kubernetes.io/zone",
}

# The deprecated labels have a rule of their own, and RKE sets the last.
_also_real := {
	"beta.kubernetes.io/arch", "beta.kubernetes.io/instance-type", "beta.kubernetes.io/os",
	"failure-domain.beta.kubernetes.io/region", "failure-domain.beta.kubernetes.io/zone",
	"node-role.kubernetes.io/controlplane",
}

_near(key, known) if {
	_difference(key, known) <= _tolerance(known)
} else if {
	[prefix, name] := split(key, "/")
	[known_prefix, known_name] := split(known, "/")
	prefix != known_prefix
	abs(count(prefix) - count(known_prefix)) <= 2
	_difference(name, known_name) <= _tolerance(known)
	_difference(prefix, known_prefix) <= 2
} else if {
	parts := regex.find_all_string_submatch_n(_wrong_prefix, key, 1)[0]
	object.get(_synonyms, parts[1], parts[1]) == split(known, "/")[1]
}

_wrong_prefix := `^(?:(?:topology|node|failure-domain|beta)\.)*(?:kubernetes|k8s|topology)(?:\.io|\.com)?[/.](.+)$`

_synonyms := {"host": "hostname", "availability-zone": "zone", "architecture": "arch"}

# Two characters are the whole of the name os.
_tolerance(known) := 1 if {
	endswith(known, "/os")
} else := 2

# How many characters of the longer key lie between what the two have in common at either end.
_difference(key, known) := max([count(key), count(known)]) - min([shared, count(key), count(known)]) if {
	abs(count(key) - count(known)) <= 2
	shared := _common_start(key, known) + _common_start(strings.reverse(key), strings.reverse(known))
}

_common_start(one, other) := count([i |
	some i in numbers.range(1, count(one))
	startswith(other, substring(one, 0, i))
])
