# For an app whose jobs Kueue admits. Once a JobSet exists, Argo CD discards any edit to the fields that are ignored
# below, such as `suspend` or a node selector. Use application.yaml for all other apps.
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
      # Without this, removing the last job leaves it running.
      allowEmpty: true
    syncOptions:
      # A sync leaves alone the JobSets and Secrets that have not changed.
      - ApplyOutOfSyncOnly=true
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
