# With no Master and no elasticPolicy, the script brings its own rendezvous.
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: workers-only
  namespace: ml
spec:
  pytorchReplicaSpecs:
    Worker:
      replicas: 2
      restartPolicy: Never
      template:
        spec:
          containers:
            - name: pytorch
              image: example.com/train:1
              command: [python, train.py]
