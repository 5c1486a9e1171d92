origin: scheduler
level: warning
summary: A pod may land on an operating system or architecture that its siblings avoid, or a DaemonSet on virtual nodes.
reason: >-
  The scheduler does not know what an image is built for, so the pod fails only now and then. Siblings are the other
  workloads of the namespace. One that avoids Windows is enough. Otherwise no sibling may ask for that platform, and one
  with the same image, or half of the workloads, must avoid it. Fargate and virtual-kubelet nodes run no DaemonSet, and
  its pods stay Pending there.
fix: Select the operating system and architecture that the image is built for.
