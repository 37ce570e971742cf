# The template asks for four GPUs, so each of the two nodes runs four XGBoost workers.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: four-gpus
spec:
  spec:
    devices:
      requests:
        - name: gpus
          exactly:
            deviceClassName: gpu.nvidia.com
            count: 4
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata:
  name: xgboost-on-claims
spec:
  mlPolicy:
    xgboost: {}
  template:
    spec:
      replicatedJobs:
        - name: node
          template:
            metadata:
              labels:
                trainer.kubeflow.org/trainjob-ancestor-step: trainer
            spec:
              template:
                spec:
                  resourceClaims:
                    - name: gpus
                      resourceClaimTemplateName: four-gpus
                  containers:
                    - name: node
                      image: registry.example.com/boost:1
                      resources:
                        claims:
                          - name: gpus
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: boost
spec:
  runtimeRef:
    name: xgboost-on-claims
  trainer:
    numNodes: 2
    command: [python, train.py]
