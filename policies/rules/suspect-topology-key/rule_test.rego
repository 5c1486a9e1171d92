package rules["suspect-topology-key_test"]

import data.build
import data.rules["suspect-topology-key"] as rule

_found(obj) := violations if {
	violations := rule.violation with input as build.review(obj)
}

_over(key) := build.web({"topologySpreadConstraints": [{"topologyKey": key}]})

test_a_plural if {
	_found(_over("topology.kubernetes.io/zones")) == {{
		"msg": "topology.kubernetes.io/zones is not a well-known node label, but is very like topology.kubernetes.io/zone",
		"details": {
			"path": "spec.template.spec.topologySpreadConstraints[0].topologyKey",
			"fix": "Use topology.kubernetes.io/zone.",
		},
	}}
}

test_near_misses[key] if {
	some key in {
		"failure-domain.kubernetes.io/zone", "k8s.io/hostname", "kubernetes.io/HostName", "kubernetes.io/host",
		"kubernetes.io/hostnmae", "kubernetes.io/zone", "kubernetes/hostname", "kubernets.io/hostname",
		"topology.k8s.io/region", "topology.kubernetes.io.zone", "topology.kubernetes.io/hostname",
		"kubernets.io/hostnme", "topolgy.kubernetes.io/zones", "kubernetes.com/hostname", "kubernetes.io/architecture",
	}
	count(_found(_over(key))) == 1
}

test_real_and_custom_keys[key] if {
	some key in {
		"example.com/zone", "failure-domain.beta.kubernetes.io/zone", "karpenter.sh/capacity-type", "kubernetes.io/az",
		"kubernetes.io/hostname", "kubernetes.io/role", "node.kubernetes.io/lifecycle", "rack", "topology.gke.io/zone",
		"topology.k8s.aws/zone-id", "topology.kubernetes.io/rack", "topology.nfs.csi.k8s.io/zone", "zone",
	}
	count(_found(_over(key))) == 0
}

test_affinity_terms_and_selectors_are_checked if {
	count(_found(build.web(build.preferred("podAntiAffinity", {"topologyKey": "kubernetes.io/hostnam"})))) == 1
	count(_found(build.web({"nodeSelector": {"kubernetes.io/OS": "linux"}}))) == 1
}
