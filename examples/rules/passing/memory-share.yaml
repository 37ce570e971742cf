apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: memory-share
  labels:
    kueue.x-k8s.io/queue-name: research
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    image: registry.example.com/ml/train:1.4
    command: [torchrun, train.py]
    resourcesPerNode:
      limits: {nvidia.com/gpu: 1, memory: 200Gi}
