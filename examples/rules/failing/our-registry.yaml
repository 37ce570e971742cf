apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: our-registry
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    image: docker.example.org/someone/train:1.4
    command: [torchrun, train.py]
