# Worker 0 becomes the job `head`. The other three may be preempted.
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: elastic
  namespace: ml
spec:
  elasticPolicy:
    minReplicas: 2
    maxReplicas: 4
    maxRestarts: 10
  pytorchReplicaSpecs:
    Worker:
      replicas: 4
      template:
        spec:
          containers:
            - name: pytorch
              image: example.com/train:1
              command: [torchrun, train.py]
