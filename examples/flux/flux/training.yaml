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
  wait: true
  timeout: 2m
  healthCheckExprs:
    # A job is healthy unless it has failed. Waiting for its end would hold the next commit up until the timeout.
    - apiVersion: jobset.x-k8s.io/v1alpha2
      kind: JobSet
      failed: has(status.conditions) && status.conditions.exists(c, c.type == 'Failed' && c.status == 'True')
      current: "true"
