# The mappings that podfit ships. Each comment names the operator's source that the facts were read from.
# The paths are those of the CRD at the same commit.

# etcd-io/etcd-operator 77c7f10: api/v1alpha1/etcdcluster_types.go, internal/controller/utils.go.
# Its pod spec has these three fields and no other. It makes no budget. An edit reaches its StatefulSet only when the
# size changes too, so no update is stated.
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
  claims:
    - name: data
      if: spec.storageSpec,spec.storageSpec.accessModes!=ReadWriteMany
      storageClass: spec.storageSpec.storageClassName
      size: spec.storageSpec.volumeSizeRequest

# prometheus-operator/prometheus-operator 6adcebc: pkg/prometheus/server/statefulset.go, pkg/prometheus/common.go,
# pkg/operator/statefulset.go. It makes no budget for any of its kinds.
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
  shards: &prometheus-shards
    count: spec.shards
    label: operator.prometheus.io/shard
    autoscaled: true
    spreadOwnPods: OnShard
    zones: spec.shardingStrategy.topology.values
    zonesIf: spec.shardingStrategy.mode=Topology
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
  sidecars: spec.containers
  mainContainer: prometheus
  volumes: spec.volumes
  claims: &prometheus-operator-claims
    - name: data
      if: spec.storage,!spec.storage.emptyDir,!spec.storage.ephemeral
      spec: spec.storage.volumeClaimTemplate.spec
    - name: data
      if: spec.storage.ephemeral,!spec.storage.emptyDir
      spec: spec.storage.ephemeral.volumeClaimTemplate.spec
      ephemeral: true
  update: &prometheus-operator-update
    except: [spec.updateStrategy]
    strategy: {StatefulSet: spec.updateStrategy}
  skipIf: [spec.paused=true, spec.hostNetwork=true]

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
  sidecars: spec.containers
  mainContainer: prometheus
  volumes: spec.volumes
  claims: *prometheus-operator-claims
  update: *prometheus-operator-update
  skipIf: [spec.paused=true, "spec.hostNetwork=true,spec.mode!=DaemonSet"]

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
  sidecars: spec.containers
  mainContainer: alertmanager
  volumes: spec.volumes
  claims: *prometheus-operator-claims
  update: *prometheus-operator-update
  skipIf: [spec.paused=true, spec.hostNetwork=true]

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
  sidecars: spec.containers
  mainContainer: thanos-ruler
  volumes: spec.volumes
  claims: *prometheus-operator-claims
  update: *prometheus-operator-update
  skipIf: [spec.paused=true]

# argoproj/argo-rollouts 9f8d111: pkg/apis/rollouts/v1alpha1/types.go, rollout/ephemeralmetadata.go, rollout/sync.go,
# utils/replicaset/replicaset.go. It makes no budget. A canary with no steps is a Deployment's rolling update.
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  podSpec: spec.template.spec
  complete: true
  replicas: spec.replicas
  labelsFrom:
    - spec.template.metadata.labels
    - spec.strategy.canary.stableMetadata.labels
    - spec.strategy.blueGreen.activeMetadata.labels
  updateLabelsFrom:
    - spec.template.metadata.labels
    - spec.strategy.canary.canaryMetadata.labels
    - spec.strategy.blueGreen.previewMetadata.labels
  variableLabels: [rollouts-pod-template-hash]
  runsAs: Deployment
  workloadRef: spec.workloadRef
  update:
    paths: [spec.template]
    rollingUpdate: spec.strategy.canary
    revisionLabel: rollouts-pod-template-hash
    skipIf:
      - spec.strategy.blueGreen
      - "!spec.strategy.canary"
      - spec.strategy.canary.steps
      - spec.strategy.canary.trafficRouting
      - spec.strategy.canary.antiAffinity
      - spec.strategy.canary.canaryMetadata.labels
      - spec.strategy.canary.stableMetadata.labels

# cloudnative-pg/cloudnative-pg a95a534: api/v1/cluster_types.go, pkg/specs/pods.go, pkg/specs/poddisruptionbudget.go,
# internal/controller/{cluster_create,cluster_upgrade,replicas}.go, internal/webhook/v1/cluster_webhook.go.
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
    types: [preferred, required]
    topologyKey: spec.affinity.topologyKey
  claims:
    - name: data
      if: spec.storage
      spec: spec.storage.pvcTemplate
      storageClass: spec.storage.storageClass
      size: spec.storage.size
    - name: wal
      if: spec.walStorage
      spec: spec.walStorage.pvcTemplate
      storageClass: spec.walStorage.storageClass
      size: spec.walStorage.size
    - name: scratch
      if: spec.ephemeralVolumeSource.volumeClaimTemplate
      spec: spec.ephemeralVolumeSource.volumeClaimTemplate.spec
      ephemeral: true
  update:
    except: [spec.storage, spec.walStorage, spec.enablePDB, spec.nodeMaintenanceWindow, spec.description]
    skipIf: [spec.primaryUpdateStrategy=supervised]
  roles:
    primary: {cnpg.io/instanceRole: primary, role: primary}
    replica: {cnpg.io/instanceRole: replica, role: replica}
  budgets:
    - name: "{name}-primary"
      labels: {cnpg.io/instanceRole: primary}
      minAvailable: "1"
      unless:
        - spec.enablePDB=false
        - spec.nodeMaintenanceWindow.inProgress=true,spec.nodeMaintenanceWindow.reusePVC!=false,spec.instances=1
    # The operator writes minAvailable: instances - 2. This is the same, as the primary counts as one unavailable.
    - name: "{name}"
      labels: {cnpg.io/instanceRole: replica}
      maxUnavailable: "2"
      unless:
        - spec.enablePDB=false
        - "!spec.instances"
        - spec.instances<3
        - spec.nodeMaintenanceWindow.inProgress=true,spec.nodeMaintenanceWindow.reusePVC!=false
  # The operator then gives a Pending instance new volumes.
  skipIf: ["spec.nodeMaintenanceWindow.inProgress=true,spec.nodeMaintenanceWindow.reusePVC=false"]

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
  ports: spec.ports
  sidecars: spec.additionalContainers
  volumes: spec.volumes
  claimTemplates: spec.volumeClaimTemplates
  update:
    paths: [spec, metadata.annotations]
    except:
      - spec.autoscaler
      - spec.configVersions
      - spec.daemonSetUpdateStrategy
      - spec.deploymentUpdateStrategy
      - spec.httpRoute
      - spec.ingress
      - spec.ipFamilies
      - spec.ipFamilyPolicy
      - spec.networkPolicy
      - spec.podDisruptionBudget
      - spec.sessionAffinity
      - spec.sessionAffinityConfig
      - spec.trafficDistribution
      - spec.upgradeStrategy
    strategy: {Deployment: spec.deploymentUpdateStrategy, DaemonSet: spec.daemonSetUpdateStrategy}
    skipIf: [spec.updateStrategy] # v1alpha1's name for the DaemonSet's
  budgets:
    - {name: "{name}-collector", from: spec.podDisruptionBudget, maxUnavailable: "1"}
  skipIf:
    - spec.managementState=unmanaged
    - spec.targetAllocator.enabled=true
    - spec.hostNetwork=true,spec.mode!=daemonset # the ports of its config are then host ports
