apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: podfit-stand-ins
  labels: {podfit/applied: "true"}
spec:
  failurePolicy: Fail
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  matchConditions:
    - name: not-the-clusters-own
      expression: '!(request.namespace in ["kube-system", "local-path-storage"])'
    - name: no-stand-in-yet
      expression: '!has(object.spec.nodeSelector) || !("podfit/pooled" in object.spec.nodeSelector)'
  variables:
    - name: containers
      expression: 'object.spec.containers.transformList(i, container, "/spec/containers/" + string(i))'
    - name: dropped # Kubernetes 1.34 has no flatten()
      expression: >-
        ["/spec/initContainers", "/spec/readinessGates", "/spec/securityContext"]
        + variables.containers.map(container, container + "/command")
        + variables.containers.map(container, container + "/args")
        + variables.containers.map(container, container + "/workingDir")
        + variables.containers.map(container, container + "/env")
        + variables.containers.map(container, container + "/envFrom")
        + variables.containers.map(container, container + "/volumeMounts")
        + variables.containers.map(container, container + "/volumeDevices")
        + variables.containers.map(container, container + "/lifecycle")
        + variables.containers.map(container, container + "/securityContext")
        + variables.containers.map(container, container + "/livenessProbe")
        + variables.containers.map(container, container + "/readinessProbe")
        + variables.containers.map(container, container + "/startupProbe")
  mutations:
    # A field that may be absent can be removed only after it has been added.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.dropped.map(path, JSONPatch{op: "add", path: path, value: ""})
          + variables.dropped.map(path, JSONPatch{op: "remove", path: path})
          + variables.containers.map(container, JSONPatch{op: "add", path: container + "/image", value: "STAND_IN_IMAGE"})
          + variables.containers.map(container, JSONPatch{op: "add", path: container + "/imagePullPolicy", value: "IfNotPresent"})
          + [JSONPatch{op: "add", path: "/spec/terminationGracePeriodSeconds", value: 0}]
          + [has(object.spec.nodeSelector)
              ? JSONPatch{op: "add", path: "/spec/nodeSelector/podfit~1pooled", value: "true"}
              : JSONPatch{op: "add", path: "/spec/nodeSelector", value: {"podfit/pooled": "true"}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: podfit-stand-ins
  labels: {podfit/applied: "true"}
spec:
  policyName: podfit-stand-ins
