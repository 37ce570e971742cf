apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: sft
  namespace: ml
spec:
  runtimeRef:
    name: torch-kai
  initializer:
    dataset:
      storageUri: hf://tatsu-lab/alpaca
  trainer:
    numNodes: 4
    command: [torchrun, train.py]
    resourcesPerNode:
      limits:
        nvidia.com/gpu: 1
