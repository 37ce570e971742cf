# Apply this where Flux's own objects live. It deploys the committed output folder, and never sees the sources.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: training
  namespace: flux-system
spec:
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: ./rendered
  interval: 10m
  prune: true # so that deleting a job stops it
  force: false # or an edit to an immutable field deletes the running JobSet
  patches:
    # Kueue edits a JobSet when it admits it, and the cluster may refuse to take those edits back. One refusal keeps
    # Flux from applying anything, so it creates a queued job and never applies it again.
    - target:
        group: jobset.x-k8s.io
        kind: JobSet
        labelSelector: kueue.x-k8s.io/queue-name
      patch: |
        apiVersion: jobset.x-k8s.io/v1alpha2
        kind: JobSet
        metadata:
          name: any
          annotations:
            kustomize.toolkit.fluxcd.io/ssa: IfNotPresent
  wait: true
  timeout: 2m
  healthCheckExprs:
    # A job is healthy unless it has failed. Waiting for its end would hold the next commit up until the timeout.
    - apiVersion: jobset.x-k8s.io/v1alpha2
      kind: JobSet
      # A job that waits for MultiKueue has no status, and `has` fails without one.
      failed: >-
        !(has(spec.suspend) && spec.suspend) &&
        has(status.conditions) && status.conditions.exists(c, c.type == 'Failed' && c.status == 'True')
      current: "true"
