# A slice of 4x4 chips has four hosts, so eight nodes are two slices.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: pretrain
  annotations:
    trainrender/tpu: tpu-v6e-slice/4x4
spec:
  runtimeRef:
    name: jax-tpu
  trainer:
    numNodes: 8
    command: [python, train.py]
