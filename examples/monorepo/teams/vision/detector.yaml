apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: detector
  namespace: vision
  labels:
    team: vision
spec:
  runtimeRef:
    name: house-torch
  trainer:
    numNodes: 4
    command: [torchrun, detect.py]
    resourcesPerNode:
      limits:
        nvidia.com/gpu: 8
