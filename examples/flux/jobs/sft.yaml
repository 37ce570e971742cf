apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: sft
  namespace: ml
  annotations:
    trainrender/shared-memory: 16Gi
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    numNodes: 4
    command: [torchrun, train.py]
    resourcesPerNode:
      limits:
        nvidia.com/gpu: 8
