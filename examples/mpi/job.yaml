apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: allreduce
spec:
  runtimeRef:
    name: mpi-distributed
  trainer:
    numNodes: 3
    command: [mpirun, hostname]
