# The mappings that podfit ships. Each comment names the operator's source that the facts were read from.
# The paths are those of the CRD at the same commit.

# etcd-io/etcd-operator 77c7f10: api/v1alpha1/etcdcluster_types.go, internal/controller/utils.go.
# Its pod spec has these three fields and no other.
- apiVersion: operator.etcd.io/v1alpha1
  kind: EtcdCluster
  fields:
    nodeSelector: spec.podTemplate.spec.nodeSelector
    tolerations: spec.podTemplate.spec.tolerations
    affinity: spec.podTemplate.spec.affinity
  complete: true
  replicas: spec.size
  labelsFrom: [spec.podTemplate.metadata.labels]
  labels:
    app: "{name}"
    controller: "{name}"

# prometheus-operator/prometheus-operator 6adcebc: pkg/prometheus/server/statefulset.go, pkg/prometheus/common.go.
- apiVersion: monitoring.coreos.com/v1
  kind: Prometheus
  fields: &prometheus-operator-fields
    nodeSelector: spec.nodeSelector
    tolerations: spec.tolerations
    affinity: spec.affinity
    topologySpreadConstraints: spec.topologySpreadConstraints
    priorityClassName: spec.priorityClassName
    schedulerName: spec.schedulerName
  complete: true
  replicas: spec.replicas
  shards: &prometheus-shards {count: spec.shards, label: operator.prometheus.io/shard}
  resources: spec.resources
  labelsFrom: [spec.podMetadata.labels]
  labels:
    app.kubernetes.io/instance: "{name}"
    app.kubernetes.io/managed-by: prometheus-operator
    app.kubernetes.io/name: prometheus
    operator.prometheus.io/name: "{name}"
    operator.prometheus.io/shard: "0"
    prometheus: "{name}"
  variableLabels: [app.kubernetes.io/version]
  spreadOwnPodsIf: additionalLabelSelectors

# prometheus-operator/prometheus-operator 6adcebc: pkg/prometheus/agent.
- apiVersion: monitoring.coreos.com/v1alpha1
  kind: PrometheusAgent
  fields: *prometheus-operator-fields
  complete: true
  replicas: spec.replicas
  shards: *prometheus-shards
  resources: spec.resources
  labelsFrom: [spec.podMetadata.labels]
  labels:
    app.kubernetes.io/instance: "{name}"
    app.kubernetes.io/managed-by: prometheus-operator
    app.kubernetes.io/name: prometheus-agent
    operator.prometheus.io/name: "{name}"
    operator.prometheus.io/shard: "0"
  variableLabels: [app.kubernetes.io/version]
  spreadOwnPodsIf: additionalLabelSelectors
  mode:
    path: spec.mode
    runsAs: {DaemonSet: DaemonSet}

# prometheus-operator/prometheus-operator 6adcebc: pkg/alertmanager/statefulset.go.
- apiVersion: monitoring.coreos.com/v1
  kind: Alertmanager
  fields: *prometheus-operator-fields
  complete: true
  replicas: spec.replicas
  resources: spec.resources
  labelsFrom: [spec.podMetadata.labels]
  labels:
    alertmanager: "{name}"
    app.kubernetes.io/instance: "{name}"
    app.kubernetes.io/managed-by: prometheus-operator
    app.kubernetes.io/name: alertmanager
  variableLabels: [app.kubernetes.io/version]

# prometheus-operator/prometheus-operator 6adcebc: pkg/thanos.
- apiVersion: monitoring.coreos.com/v1
  kind: ThanosRuler
  fields: *prometheus-operator-fields
  complete: true
  replicas: spec.replicas
  resources: spec.resources
  labelsFrom: [spec.podMetadata.labels]
  labels:
    app.kubernetes.io/instance: "{name}"
    app.kubernetes.io/managed-by: prometheus-operator
    app.kubernetes.io/name: thanos-ruler
    thanos-ruler: "{name}"
  variableLabels: [app.kubernetes.io/version]

# argoproj/argo-rollouts 9f8d111: pkg/apis/rollouts/v1alpha1/types.go.
# With workloadRef the pod template is another workload's, and is checked there.
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  podSpec: spec.template.spec
  complete: true
  replicas: spec.replicas
  labelsFrom: [spec.template.metadata.labels]
  variableLabels: [rollouts-pod-template-hash]
  runsAs: Deployment
  noPodsIf: spec.workloadRef

# cloudnative-pg/cloudnative-pg a95a534: api/v1/cluster_types.go, pkg/specs/pods.go.
# Its spec.affinity is not a pod's: it also holds the selector and the tolerations.
- apiVersion: postgresql.cnpg.io/v1
  kind: Cluster
  fields:
    nodeSelector: spec.affinity.nodeSelector
    tolerations: spec.affinity.tolerations
    nodeAffinity: spec.affinity.nodeAffinity
    podAffinity: spec.affinity.additionalPodAffinity
    podAntiAffinity: spec.affinity.additionalPodAntiAffinity
    topologySpreadConstraints: spec.topologySpreadConstraints
    priorityClassName: spec.priorityClassName
    schedulerName: spec.schedulerName
  complete: true
  replicas: spec.instances
  resources: spec.resources
  defaultLabels:
    app.kubernetes.io/component: database
    app.kubernetes.io/instance: "{name}"
    app.kubernetes.io/managed-by: cloudnative-pg
    app.kubernetes.io/name: postgresql
  labelsFrom: [spec.inheritedMetadata.labels]
  labels:
    cnpg.io/cluster: "{name}"
    cnpg.io/podRole: instance
  variableLabels: [app.kubernetes.io/version, cnpg.io/instanceName, cnpg.io/instanceRole, role]
  antiAffinity:
    enabled: spec.affinity.enablePodAntiAffinity
    type: spec.affinity.podAntiAffinityType
    topologyKey: spec.affinity.topologyKey

# open-telemetry/opentelemetry-operator be89444: internal/manifests/collector, internal/manifests/manifestutils/labels.go.
- apiVersion: opentelemetry.io/v1beta1
  kind: OpenTelemetryCollector
  fields:
    nodeSelector: spec.nodeSelector
    tolerations: spec.tolerations
    affinity: spec.affinity
    topologySpreadConstraints: spec.topologySpreadConstraints
    priorityClassName: spec.priorityClassName
  complete: true
  replicas: spec.replicas
  minReplicas: spec.autoscaler.minReplicas
  resources: spec.resources
  defaultLabels:
    app.kubernetes.io/name: "{name}-collector"
  labelsFrom: [metadata.labels]
  labels:
    app.kubernetes.io/component: opentelemetry-collector
    app.kubernetes.io/instance: "{namespace}.{name}"
    app.kubernetes.io/managed-by: opentelemetry-operator
    app.kubernetes.io/part-of: opentelemetry
  variableLabels: [app.kubernetes.io/version]
  runsAs: Deployment
  mode:
    path: spec.mode
    runsAs: {daemonset: DaemonSet, statefulset: StatefulSet, sidecar: None}
