apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: train
spec:
  runtimeRef:
    name: team-mpi
  trainer:
    image: example.com/train:latest
    numNodes: 2
    command: [mpirun, -x, EPOCHS, ./train]
    env:
      - name: EPOCHS
        valueFrom:
          configMapKeyRef:
            name: settings
            key: EPOCHS
