apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: pretrain
  namespace: ml
spec:
  runtimeRef:
    name: torch-volcano
  activeDeadlineSeconds: 86400
  trainer:
    numNodes: 2
    command: [torchrun, pretrain.py]
    resourcesPerNode:
      requests:
        cpu: 16
        memory: 128Gi
      limits:
        nvidia.com/gpu: 8
