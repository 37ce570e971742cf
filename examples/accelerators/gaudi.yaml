# Eight Gaudis give torchrun eight processes on each node.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: gaudi
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    numNodes: 2
    image: registry.example.com/gaudi:1
    command: [torchrun, train.py]
    resourcesPerNode:
      limits:
        habana.ai/gaudi: 8
