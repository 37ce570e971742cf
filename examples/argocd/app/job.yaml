apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: allreduce
  labels:
    kueue.x-k8s.io/queue-name: gpu
spec:
  runtimeRef:
    name: mpi-distributed
  trainer:
    numNodes: 3
    command: [mpirun, hostname]
