apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: sft
spec:
  runtimeRef:
    name: accelerate
  trainer:
    numNodes: 4
    args: [train.py, "--prompt={{ stays text }}"]
    resourcesPerNode:
      limits:
        nvidia.com/gpu: 8
