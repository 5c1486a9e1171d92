origin: install
level: info
summary: A claim waits for its first consumer, and only a CronJob or a hook mounts it.
reason: >-
  With --wait, Helm waits until every PersistentVolumeClaim is bound, and only then runs post-install hooks. A
  WaitForFirstConsumer class binds none before a pod mounts it, so the install times out. The class must be known.
fix: Use a class that binds immediately, mount the claim in a Job of the release, or install without --wait.
