apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: mnist
  namespace: ml
  labels: {team: vision}
spec:
  pytorchReplicaSpecs:
    Master:
      template:
        spec:
          containers:
            - {name: pytorch, image: "example.com/mnist:1", command: [python, mnist.py]}
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - {name: pytorch, image: "example.com/mnist:1", command: [python, mnist.py]}
