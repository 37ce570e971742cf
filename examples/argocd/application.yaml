# For jobs in a Kueue queue, use application-kueue.yaml instead, and for an output folder application-folder.yaml.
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
      # A client-side apply copies each object into an annotation, which a large hostfile overflows.
      - ServerSideApply=true
  ignoreDifferences:
    # A running job keeps its key when the seed is rotated.
    - group: ""
      kind: Secret
      jqPathExpressions:
        - select(.metadata.annotations["trainrender/source"]) | .data
