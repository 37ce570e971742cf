apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: asr
  namespace: speech
  labels:
    team: speech
spec:
  runtimeRef:
    name: house-torch
  trainer:
    numNodes: 2
    command: [torchrun, asr.py]
    resourcesPerNode:
      limits:
        nvidia.com/gpu: 4
