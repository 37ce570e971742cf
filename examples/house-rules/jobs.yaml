apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: sft
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    numNodes: 4
    command: [torchrun, train.py]
    resourcesPerNode:
      limits:
        nvidia.com/gpu: 8
---
# One node and no GPU, so neither rule applies.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: smoke
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    command: [torchrun, smoke.py]
