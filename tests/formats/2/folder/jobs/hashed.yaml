apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: sft
  namespace: ml
  annotations: {trainrender/name-hash: "true"}
spec:
  runtimeRef: {name: torch-distributed}
  trainer:
    numNodes: 2
    command: [torchrun, sft.py]
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata: {generateName: sweep-}
spec:
  runtimeRef: {name: torch-distributed}
  trainer:
    command: [torchrun, sweep.py]
