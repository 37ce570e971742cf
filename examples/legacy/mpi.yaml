# Workers with no command run sshd.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: mpi
  namespace: ml
spec:
  slotsPerWorker: 2
  mpiImplementation: MPICH
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          containers:
            - name: launcher
              image: example.com/train:1
              command: [mpirun, ./train]
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: worker
              image: example.com/train:1
