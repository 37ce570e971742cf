apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: gpu-approval
  annotations:
    trainrender/shared-memory: 16Gi
  labels:
    kueue.x-k8s.io/queue-name: research
    example.com/approved-by: platform
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    image: registry.example.com/ml/train:1.4
    command: [torchrun, train.py]
    numNodes: 16
    resourcesPerNode:
      limits: {nvidia.com/gpu: 8}
