# Losing a node restarts all four, and train.py resumes from its checkpoint. The fourth crash fails the job.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: pretrain
  namespace: ml
  annotations:
    trainrender/max-restarts: "3"
spec:
  runtimeRef:
    name: torch-distributed
  activeDeadlineSeconds: 86400
  trainer:
    numNodes: 4
    command: [torchrun, train.py, --checkpoints=s3://example/pretrain]
