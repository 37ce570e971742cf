# Elastic PyTorch. Training goes on while the first node lives; start your script with torchrun.
# It restarts from its checkpoint whenever a node leaves or joins. Copy this runtime to raise minNodes.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata:
  name: torch-elastic
  labels:
    trainer.kubeflow.org/framework: torch
spec:
  mlPolicy:
    torch:
      elasticPolicy:
        minNodes: 1
        maxRestarts: 100
        failurePolicy: ByMinReplicas
  template:
    spec:
      replicatedJobs:
        - name: node
          template:
            metadata:
              labels:
                trainer.kubeflow.org/trainjob-ancestor-step: trainer
            spec:
              template:
                spec:
                  containers:
                    - name: node
                      image: pytorch/pytorch:2.13.0-cuda13.0-cudnn9-runtime
