origin: install
level: error
summary: A hook needs a class, claim or service account that is created only after it.
reason: >-
  Helm waits for each hook Job or Pod before it goes on. If the pod needs a PriorityClass, RuntimeClass, ServiceAccount,
  PersistentVolumeClaim or StorageClass that comes later, a first install times out. An upgrade hides the fault, since
  the object is there by then. A release with Argo CD's annotations is judged in Argo CD's order.
fix: Make the object a hook of the same event with a lower helm.sh/hook-weight, or run the hook after it.
