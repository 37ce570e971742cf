# With the config beside it, sixteen Neuron devices give 32 processes.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: trainium
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    numNodes: 2
    image: registry.example.com/trainium:1
    command: [torchrun, train.py]
    resourcesPerNode:
      limits:
        aws.amazon.com/neuron: 16
