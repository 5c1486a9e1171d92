package filter

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/storage/volume"
	v1helper "k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/scheduling/storage"
)

// ZoneLabels are the labels by which the VolumeZone filter ties a volume to nodes.
var ZoneLabels = []string{
	corev1.LabelTopologyZone, corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaZone,
	corev1.LabelFailureDomainBetaRegion,
}

// unusableClaims names the claims that no node could mount.
func (e *explainer) unusableClaims() []string {
	var reasons []string
	for _, name := range ClaimNames(e.pod) {
		if problem := e.problemWith(e.Objects.Claim(e.pod.Namespace, name)); problem != "" {
			reasons = append(reasons, "PersistentVolumeClaim "+name+" "+problem)
		}
	}
	return reasons
}

func (e *explainer) problemWith(claim *corev1.PersistentVolumeClaim) string {
	if claim == nil {
		return "does not exist"
	}
	class, volumeName := volume.GetPersistentVolumeClaimClass(claim), claim.Spec.VolumeName
	switch {
	case claim.DeletionTimestamp != nil:
		return "is being deleted"
	case volumeName != "" && e.Objects.volume(volumeName) == nil:
		return "names PersistentVolume " + volumeName + ", which does not exist"
	case volumeName != "" && claim.Annotations[volume.AnnBindCompleted] == "":
		return "is not bound to its PersistentVolume " + volumeName
	case volumeName != "" || e.Objects.WaitsForConsumer(claim):
		return ""
	case class == "":
		return "has no StorageClass, and no PersistentVolume matches it"
	case e.Objects.Class(class) == nil:
		return "names StorageClass " + class + ", which does not exist"
	}
	return "has got no PersistentVolume from StorageClass " + class
}

func (e *explainer) claimsInUse() []cause {
	var causes []cause
	for _, name := range ClaimNames(e.pod) {
		if claim := e.Objects.Claim(e.pod.Namespace, name); claim == nil ||
			!slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) {
			continue
		}
		if e.users == nil {
			e.users = e.claimUsers()
		}
		if user := e.users[name]; user != "" {
			causes = append(causes, cause{"PersistentVolumeClaim " + name + " is ReadWriteOncePod and in use by", user})
		}
	}
	return causes
}

func (e *explainer) claimUsers() map[string]string {
	users := map[string]string{}
	for _, node := range e.Snapshot.Nodes {
		for _, info := range node.GetPods() {
			if pod := info.GetPod(); pod.Namespace == e.pod.Namespace {
				for _, name := range ClaimNames(pod) {
					users[name] = pod.Name
				}
			}
		}
	}
	return users
}

func (e *explainer) distantVolumes(node *corev1.Node) []cause {
	var causes []cause
	for _, name := range ClaimNames(e.pod) {
		claim := e.Objects.Claim(e.pod.Namespace, name)
		if claim == nil {
			continue
		}
		if bound := e.Objects.volume(claim.Spec.VolumeName); bound != nil {
			causes = append(causes, outOfReach(name, bound, node)...)
		} else if what := e.whyUnprovisioned(claim, node); what != "" {
			causes = append(causes, cause{what: "PersistentVolumeClaim " + name + " " + what})
		}
	}
	return causes
}

func outOfReach(claim string, bound *corev1.PersistentVolume, node *corev1.Node) []cause {
	what := fmt.Sprintf("PersistentVolume %s of PersistentVolumeClaim %s is in ", bound.Name, claim)
	if _, provisioned := bound.Annotations[storage.ProvisionerKey]; provisioned { // its name is new in every run
		what = "the PersistentVolume of PersistentVolumeClaim " + claim + " is in "
	}
	if affinity := bound.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
		if matches, err := corev1helpers.MatchNodeSelectorTerms(node, affinity.Required); err != nil || !matches {
			wanted, has := unmet(affinity.Required.NodeSelectorTerms, node)
			return []cause{{what + wanted + " but it has", has}}
		}
	}
	for _, key := range ZoneLabels {
		if zone, has := bound.Labels[key]; has && node.Labels[key] != zone {
			return []cause{{what + key + "=" + zone + " but it has", labelOf(node, key)}}
		}
	}
	return nil
}

func (e *explainer) whyUnprovisioned(claim *corev1.PersistentVolumeClaim, node *corev1.Node) string {
	class := e.Objects.Class(volume.GetPersistentVolumeClaimClass(claim))
	switch selected := claim.Annotations[volume.AnnSelectedNode]; {
	case class == nil:
		return ""
	case selected != "" && selected != node.Name:
		return "is getting its volume on " + selected
	case class.Provisioner == volume.NotSupportedProvisioner:
		return "finds no free PersistentVolume of StorageClass " + class.Name + ", which makes none"
	case !v1helper.MatchTopologySelectorTerms(class.AllowedTopologies, node.Labels):
		return "has StorageClass " + class.Name + ", whose allowedTopologies leave the node out"
	}
	return ""
}
