apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: no-privilege
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    image: registry.example.com/ml/train:1.4
    command: [torchrun, train.py]
  runtimePatches:
    - manager: example.com/author
      trainingRuntimeSpec:
        template:
          spec:
            replicatedJobs:
              - name: node
                template:
                  spec:
                    template:
                      spec:
                        containers:
                          - name: node
                            securityContext: {privileged: true}
