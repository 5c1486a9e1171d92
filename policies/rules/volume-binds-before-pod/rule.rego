# METADATA
# title: volume-binds-before-pod
# description: >-
#   A StorageClass whose volumeBindingMode is Immediate, the default, makes each volume in a zone of its own choice
#   before the scheduler sees the pod. The pod stays Pending if it may not use that zone, or if its two volumes are in
#   different ones. The class must be in the input. It is not reported if its allowedTopologies rule the fault out, or
#   if its volumes are known to belong to no zone, as those of NFS, Ceph and Longhorn.
# custom:
#   level: warning
#   summary: An Immediate StorageClass serves a pod that is confined to some zones, or two claims of one pod.
#   fix: Use a StorageClass whose volumeBindingMode is WaitForFirstConsumer.
#   inventory: [v1/PersistentVolumeClaim, storage.k8s.io/v1/StorageClass]
#   narrow: storage
#   needs: [storage.k8s.io/v1/StorageClass]
package rules["volume-binds-before-pod"]

import data.lib.claims
import data.lib.inventory
import data.lib.nodes
import data.lib.review
import data.lib.text
import data.lib.workload

violation contains review.finding(claim.path, message, "") if {
	count(_zones) > 0
	some claim in _early
	not _stays_within(claim.class, _zones)

	message := sprintf("StorageClass %s makes the volume of %s in any zone, and the pod may use only %s", [
		claim.class.metadata.name, claim.name,
		text.list(_zones),
	])
}

violation contains review.finding(max({claim.path | some claim in _early}), message, "") if {
	names := {claim.name | some claim in _early}
	count(names) > 1
	not _all_in_one_zone
	count(_zones) != 1

	message := sprintf("StorageClass %s may make the volumes of %s in different zones", [
		text.list({claim.class.metadata.name | some claim in _early}),
		text.list(names),
	])
}

_claims contains {"name": mount.name, "path": workload.path(review.pod, mount.path), "storage": storage} if {
	some mount in claims.mounted(review.pod)
	storage := inventory.claim(review.namespace, mount.name)
}

_claims contains {"name": volume.name, "path": workload.path(review.pod, ["volumes", i]), "storage": storage} if {
	some i, volume in review.pod.spec.volumes
	storage := inventory.storage(volume.ephemeral.volumeClaimTemplate.spec)
}

_claims contains {"name": template.metadata.name, "path": ["spec", "volumeClaimTemplates", i], "storage": storage} if {
	review.pod.object.kind == "StatefulSet"
	some i, template in review.subject.spec.volumeClaimTemplates
	storage := inventory.storage(template.spec)
}

_early contains {"name": claim.name, "path": claim.path, "class": class} if {
	some claim in _claims
	class := claim.storage.class
	object.get(class, "volumeBindingMode", "Immediate") == "Immediate"
	claims.single_mode(claim.storage.spec)
	not claim.storage.spec.volumeName
	not claim.storage.spec.selector
	not claims.is_share(class.provisioner)
	not regex.match(`ceph|rbd|longhorn|portworx|hostpath`, class.provisioner)
	not endswith(object.get(class, ["parameters", "skuName"], ""), "_ZRS")
}

# CSI drivers have zone labels of their own, with the same values.
_is_zone(key) if endswith(key, "/zone")

_zones contains zone if {
	some use in nodes.label_uses(review.pod.spec)
	_is_zone(use.requirement.key)
	some zone in nodes.values(review.pod.spec, use.requirement.key)
}

_class_zones(class) := {zone |
	some term in class.allowedTopologies
	some expression in term.matchLabelExpressions
	_is_zone(expression.key)
	some zone in expression.values
} | {trim_space(zone) | some key in ["zone", "zones"]; some zone in split(class.parameters[key], ",")}

_stays_within(class, zones) if {
	own := _class_zones(class)
	count(own) > 0
	count(own - zones) == 0
}

_all_in_one_zone if {
	choices := {_class_zones(claim.class) | some claim in _early}
	not set() in choices
	count(union(choices)) == 1
}
