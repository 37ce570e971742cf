# yaml-language-server: $$schema=../schemas/trainjob.json
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: first
  annotations:
    $annotations
spec:
  runtimeRef:
    name: $runtime
  trainer:
    $trainer
