version: 1
rules:
  node-name-pinned: error
  blanket-toleration: info
  deprecated-node-label: off
  duplicate-key: off
  allowed-priority-classes:
    parameters: {names: [batch]}
waivers:
  - {rule: node-name-pinned, object: Deployment/pinned-*-ok, reason: Wildcard in the middle}
  - {rule: node-name-pinned, object: "*/a.b", reason: A dot is no wildcard}
  - {rule: node-name-pinned, object: Deployment/ab*ba, reason: The parts cannot overlap}
  - {rule: node-name-pinned, object: "*", namespace: lab-*, reason: One family of namespaces}
  - {rule: node-name-pinned, object: Deployment/ended, reason: Over, until: 2020-01-01}
  - {rule: node-name-pinned, object: Deployment/running, reason: Not over, until: 2999-01-01}
  - {rule: node-name-pinned, object: Pod/debug-, reason: A generated name}
  - {rule: blanket-toleration, object: Deployment/other-rule, reason: Another rule's}
workloads:
  - apiVersion: example.com/v1
    kind: Queue
    fields: {nodeSelector: spec.placement.nodeSelector, tolerations: spec.placement.tolerations}
    labels: {queue: "{name}"}
