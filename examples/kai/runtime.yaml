# KAI Scheduler runs the initializer, and then starts all nodes or none.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata:
  name: torch-kai
spec:
  mlPolicy:
    torch: {}
  podGroupPolicy:
    kai:
      queue: research
  template:
    spec:
      replicatedJobs:
        - name: dataset-initializer
          template:
            metadata:
              labels:
                trainer.kubeflow.org/trainjob-ancestor-step: dataset-initializer
            spec:
              template:
                spec:
                  containers:
                    - name: dataset-initializer
                      image: ghcr.io/kubeflow/trainer/dataset-initializer:v2.3.0
                      volumeMounts:
                        - {name: initializer, mountPath: /workspace}
                  volumes:
                    - name: initializer
                      persistentVolumeClaim: {claimName: workspace}
        - name: node
          dependsOn:
            - name: dataset-initializer
              status: Complete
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
                      volumeMounts:
                        - {name: initializer, mountPath: /workspace}
                  volumes:
                    - name: initializer
                      persistentVolumeClaim: {claimName: workspace}
