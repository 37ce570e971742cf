apiVersion: v1
kind: ConfigMap
metadata:
  name: allreduce-mpi-hostfile
  namespace: ml
  annotations:
    trainrender/source: TrainJob/allreduce
data:
  hostfile: |
    allreduce-node-0-0.allreduce slots=1
    allreduce-node-0-1.allreduce slots=1
    allreduce-launcher-0-0.allreduce slots=1
