# For a committed output folder, which needs no plugin. If Kueue admits its jobs, also copy the JobSet's
# ignoreDifferences and RespectIgnoreDifferences=true from application-kueue.yaml.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: training
  namespace: argocd
spec:
  project: ml
  source:
    repoURL: https://git.example.com/ml/training.git
    path: rendered
    directory:
      # Each namespace has a subfolder. Without this, Argo CD finds no job and prunes the running ones.
      recurse: true
  destination:
    server: https://kubernetes.default.svc
    namespace: ml
  syncPolicy:
    automated:
      prune: true
      # A wrong path or an emptied folder must not stop every job. To remove the last one, sync by hand with --prune.
      allowEmpty: false
    syncOptions:
      # A sync leaves alone the JobSets that have not changed.
      - ApplyOutOfSyncOnly=true
      # A client-side apply copies each object into an annotation, which a large hostfile overflows.
      - ServerSideApply=true
