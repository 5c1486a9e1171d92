package rules["affinity-selects-nothing_test"]

import data.build
import data.rules["affinity-selects-nothing"] as rule

_found(obj, others) := violations if {
	violations := rule.violation with input as build.review(obj) with data.inventory as build.inventory(others)
}

_apart(term) := build.web(build.required("podAntiAffinity", [term]))

_near(app, changes) := build.web(build.required("podAffinity", [object.union(build.term(app), changes)]))

_db := build.workload("StatefulSet", "db", {})

_db_elsewhere := build.with_metadata(_db, {"namespace": "data"})

test_a_typo if {
	messages := build.messages(_found(_apart(build.term("webb")), []))
	messages == {"pod anti-affinity selector app=webb matches no pod of the input; its own pods have app=web"}
}

test_own_pods_count if count(_found(_apart(build.term("web")), [])) == 0

test_a_siblings_pods_count if count(_found(_near("db", {}), [_db])) == 0

test_preferences_and_spread_are_checked if {
	spread := {"topologySpreadConstraints": [build.term("webb")]}
	build.paths(_found(build.web(object.union(build.preferred("podAffinity", build.term("db")), spread)), [])) == {
		"spec.template.spec.topologySpreadConstraints[0].labelSelector",
		concat(".", [
			"spec.template.spec.affinity.podAffinity",
			"preferredDuringSchedulingIgnoredDuringExecution[0].podAffinityTerm.labelSelector",
		]),
	}
}

test_a_term_without_a_selector if {
	messages := build.messages(_found(_apart({"topologyKey": "rack"}), []))
	messages == {"pod anti-affinity has no labelSelector, so it matches no pod"}
}

test_a_spread_without_a_selector_has_its_own_rule if {
	count(_found(build.web({"topologySpreadConstraints": [{"topologyKey": "rack"}]}), [])) == 0
}

test_labels_that_a_controller_adds_count if {
	first := {"topologyKey": "rack", "labelSelector": {"matchLabels": {"statefulset.kubernetes.io/pod-name": "db-0"}}}
	count(_found(_apart(first), [_db])) == 0
	count(_found(_apart(first), [])) == 1
}

test_match_label_keys_narrow_the_selector if {
	count(_found(_near("db", {"matchLabelKeys": ["pod-template-hash"]}), [build.workload("Deployment", "db", {})])) == 1
}

test_other_tenants_are_never_in_the_input if count(_found(_near("web", {"mismatchLabelKeys": ["app"]}), [])) == 0

test_a_term_looks_in_its_own_namespace_unless_told if {
	count(_found(_near("db", {}), [_db_elsewhere])) == 1
	count(_found(_near("db", {"namespaces": ["data"]}), [_db_elsewhere])) == 0
	count(_found(_near("db", {"namespaceSelector": {}}), [_db_elsewhere])) == 0
}

test_the_right_labels_in_the_wrong_namespace if count(_found(_near("web", {"namespaces": ["prod"]}), [])) == 1

test_a_namespace_outside_the_input_is_not_judged if {
	count(_found(_near("cache", {"namespaces": ["data"]}), [])) == 0
	count(_found(_near("cache", {"namespaces": ["data"]}), [_db_elsewhere])) == 1
}

test_a_namespace_selector_is_held_to_known_labels if {
	web := _near("db", {"namespaceSelector": {"matchLabels": {"team": "a"}}})
	count(_found(web, [_db_elsewhere])) == 0

	namespace := {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "data", "labels": {"team": "b"}}}
	count(_found(web, [_db_elsewhere, namespace])) == 1
}

test_names_that_a_controller_derives[name] if {
	some name, [kind, labels, findings] in {
		"the Job": ["Job", {"job-name": "db"}, 0],
		"another Job": ["Job", {"job-name": "other"}, 1],
		"a CronJob's Job": ["CronJob", {"job-name": "db-1"}, 0],
		"a pod of the set": ["StatefulSet", {"statefulset.kubernetes.io/pod-name": "db-12"}, 0],
		"a pod of another set": ["StatefulSet", {"statefulset.kubernetes.io/pod-name": "db-read-0"}, 1],
	}
	term := {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": labels}}
	count(_found(build.web(build.required("podAffinity", [term])), [build.workload(kind, "db", {})])) == findings
}
