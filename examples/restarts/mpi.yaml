# With "0", evictions still restart the job, and the first crash fails it.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: simulate
  namespace: ml
  annotations:
    trainrender/max-restarts: "0"
spec:
  runtimeRef:
    name: mpi-distributed
  trainer:
    numNodes: 3
    command: [mpirun, /home/mpiuser/simulate, --resume]
