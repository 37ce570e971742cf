# Four jobs, one for each pair of values. `trainrender explain examples/sweep` lists them.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: sft
  annotations:
    trainrender/sweep: |
      LR: [1e-4, 3e-4]
      BATCH: [32, 64]
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    image: registry.example.com/ml/train:1.4
    command: [torchrun, train.py, "--lr=$(LR)", "--batch=$(BATCH)"]
    resourcesPerNode:
      limits:
        nvidia.com/gpu: 1
