apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata: {name: allreduce, namespace: ml}
spec:
  runtimeRef: {name: mpi-gang}
  trainer:
    numNodes: 2
    command: [mpirun, allreduce]
    resourcesPerNode:
      limits: {nvidia.com/gpu: 4}
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata: {name: mpi-gang}
spec:
  mlPolicy:
    mpi: {sshAuthMountPath: /home/mpiuser/.ssh}
  podGroupPolicy:
    volcano: {}
  template:
    spec:
      successPolicy: {operator: All, targetReplicatedJobs: [launcher]}
      replicatedJobs:
        - name: node
          template:
            spec:
              template:
                spec:
                  schedulerName: volcano
                  securityContext: {runAsUser: 1000, fsGroup: 1000}
                  containers:
                    - {name: node, image: "example.com/mpi:1", command: [/usr/sbin/sshd, -De]}
        - name: launcher
          template:
            metadata:
              labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}
            spec:
              template:
                spec:
                  schedulerName: volcano
                  securityContext: {runAsUser: 1000, fsGroup: 1000}
                  containers:
                    - {name: node, image: "example.com/mpi:1"}
