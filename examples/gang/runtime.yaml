# A runtime of your own: Volcano starts all nodes or none, and an init container sees torchrun's variables.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata:
  name: torch-volcano
spec:
  mlPolicy:
    torch:
      envInjection:
        targets:
          - jobName: node
            containerNames: [preflight]
  podGroupPolicy:
    volcano: {}
  template:
    metadata:
      annotations:
        scheduling.volcano.sh/queue-name: research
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
                  schedulerName: volcano
                  initContainers:
                    - name: preflight
                      image: busybox:1.37
                      command: [sh, -c, 'echo "node $PET_NODE_RANK of $PET_NNODES"']
                  containers:
                    - name: node
                      image: pytorch/pytorch:2.13.0-cuda13.0-cudnn9-runtime
