# kpt keeps this file, and writes the outputs beside it.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  annotations: {config.kubernetes.io/local-config: "true"}
  name: allreduce
  namespace: ml
spec:
  runtimeRef:
    name: mpi-distributed
  trainer:
    numNodes: 3 # the launcher is one of them
    command: [mpirun, 'hostname']
