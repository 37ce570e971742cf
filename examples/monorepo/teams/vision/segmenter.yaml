# With a hashed name, an edit to this job starts a new JobSet.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: segmenter
  namespace: vision
  labels:
    team: vision
  annotations:
    trainrender/name-hash: "true"
spec:
  runtimeRef:
    name: house-torch
  trainer:
    numNodes: 2
    command: [torchrun, segment.py]
    resourcesPerNode:
      limits:
        nvidia.com/gpu: 8
