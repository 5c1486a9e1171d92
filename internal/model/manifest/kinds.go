package manifest

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/registry/apps/daemonset"
	"k8s.io/kubernetes/pkg/registry/apps/deployment"
	"k8s.io/kubernetes/pkg/registry/apps/replicaset"
	"k8s.io/kubernetes/pkg/registry/apps/statefulset"
	"k8s.io/kubernetes/pkg/registry/batch/cronjob"
	"k8s.io/kubernetes/pkg/registry/batch/job"
	"k8s.io/kubernetes/pkg/registry/core/pod"
	"k8s.io/kubernetes/pkg/registry/core/replicationcontroller"
	"k8s.io/kubernetes/pkg/registry/policy/poddisruptionbudget"

	// These add the types, defaults and conversions of the groups that bear on placement to legacyscheme.Scheme.
	_ "k8s.io/kubernetes/pkg/apis/apps/install"
	_ "k8s.io/kubernetes/pkg/apis/autoscaling/install"
	_ "k8s.io/kubernetes/pkg/apis/batch/install"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/extensions/install"
	_ "k8s.io/kubernetes/pkg/apis/node/install"
	_ "k8s.io/kubernetes/pkg/apis/policy/install"
	_ "k8s.io/kubernetes/pkg/apis/scheduling/install"
	_ "k8s.io/kubernetes/pkg/apis/storage/install"
)

// kind is a built-in kind that the decoding rules look at.
type kind struct {
	// apiVersion is the stable version.
	apiVersion string
	// podSpec is the path of the pod spec, or "" if the kind makes no pods.
	podSpec string
	// strategy is what the API server prepares and validates the kind with.
	strategy rest.RESTCreateStrategy
}

const (
	templateSpec = "spec.template.spec"
	pdbKind      = "PodDisruptionBudget"
)

var checkedKinds = map[string]kind{
	"Pod":                   {"v1", "spec", pod.Strategy},
	"ReplicationController": {"v1", templateSpec, replicationcontroller.Strategy},
	"Deployment":            {"apps/v1", templateSpec, deployment.Strategy},
	"ReplicaSet":            {"apps/v1", templateSpec, replicaset.Strategy},
	"StatefulSet":           {"apps/v1", templateSpec, statefulset.Strategy},
	"DaemonSet":             {"apps/v1", templateSpec, daemonset.Strategy},
	"Job":                   {"batch/v1", templateSpec, job.Strategy},
	"CronJob":               {"batch/v1", "spec.jobTemplate.spec.template.spec", cronjob.Strategy},
	pdbKind:                 {"policy/v1", "", poddisruptionbudget.Strategy},
}

// kindOf returns the checked kind, or the zero kind. A custom resource's group always has a dot, so a Deployment
// in any other group is the built-in one with a wrong apiVersion.
func kindOf(gvk schema.GroupVersionKind) kind {
	if strings.Contains(gvk.Group, ".") {
		return kind{}
	}
	return checkedKinds[gvk.Kind]
}

// typedKinds are the other kinds that get a Typed form.
var typedKinds = sets.New(
	"Service", "Namespace", "Node", "PersistentVolume", "PersistentVolumeClaim", "ResourceQuota", "LimitRange",
	"ServiceAccount", "ConfigMap", "Secret", "PriorityClass", "RuntimeClass", "StorageClass", "HorizontalPodAutoscaler",
)

var clusterScopedKinds = sets.New(
	"APIService", "CSIDriver", "CSINode", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding",
	"ClusterTrustBundle", "CustomResourceDefinition", "DeviceClass", "FlowSchema", "IPAddress", "IngressClass",
	"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "Namespace", "Node",
	"PersistentVolume", "PodSecurityPolicy", "PriorityClass", "PriorityLevelConfiguration", "ResourceSlice",
	"RuntimeClass", "ServiceCIDR", "StorageClass", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
	"ValidatingWebhookConfiguration", "VolumeAttachment", "VolumeAttributesClass",
)

func isBuiltIn(group string) bool {
	return !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
}

// isNamespaced takes a custom resource to be namespaced, as most are.
func isNamespaced(gvk schema.GroupVersionKind) bool {
	return !isBuiltIn(gvk.Group) || !clusterScopedKinds.Has(gvk.Kind)
}
