apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: allreduce
  namespace: ml
spec:
  runtimeRef:
    name: mpi-distributed
  trainer:
    numNodes: 3
    command: [mpirun, hostname]
