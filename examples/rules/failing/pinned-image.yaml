apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: pinned-image
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    image: registry.example.com/ml/train:latest
    command: [torchrun, train.py]
