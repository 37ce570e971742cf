apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: training
  namespace: argocd
spec:
  project: ml
  source:
    repoURL: https://git.example.com/ml/training.git
    path: app
    plugin:
      name: trainrender
      parameters:
        - name: sshKeys
          string: derived
  destination:
    server: https://kubernetes.default.svc
    namespace: ml
  syncPolicy:
    automated:
      prune: true
    syncOptions:
      # Once Kueue has written into the pods, JobSet refuses a client-side apply.
      - ServerSideApply=true
      - RespectIgnoreDifferences=true
  ignoreDifferences:
    # What Kueue writes when it admits a job.
    - group: jobset.x-k8s.io
      kind: JobSet
      jqPathExpressions:
        - .spec.suspend
        - .spec.replicatedJobs[].template.spec.template.metadata.labels
        - .spec.replicatedJobs[].template.spec.template.metadata.annotations
        - .spec.replicatedJobs[].template.spec.template.spec.nodeSelector
        - .spec.replicatedJobs[].template.spec.template.spec.tolerations
        - .spec.replicatedJobs[].template.spec.template.spec.schedulingGates
    # A running job keeps its key when the seed is rotated.
    - group: ""
      kind: Secret
      jqPathExpressions:
        - select(.metadata.annotations["trainrender/source"]) | .data
