# The workers' ranks follow the master's.
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: with-master
  namespace: ml
spec:
  nprocPerNode: "4"
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      template:
        spec:
          containers:
            - name: pytorch
              image: example.com/train:1
              command: [torchrun, train.py]
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: pytorch
              image: example.com/train:1
              command: [torchrun, train.py]
