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
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: boost
  annotations:
    trainrender/source: TrainJob/boost
spec:
  network:
    enableDNSHostnames: true
    publishNotReadyAddresses: true
  startupPolicy:
    startupPolicyOrder: AnyOrder
  successPolicy:
    operator: All
  replicatedJobs:
  - name: node
    replicas: 1
    template:
      metadata:
        labels:
          trainer.kubeflow.org/trainjob-ancestor-step: trainer
      spec:
        completionMode: Indexed
        completions: 2
        parallelism: 2
        template:
          spec:
            resourceClaims:
            - name: gpus
              resourceClaimTemplateName: four-gpus
            restartPolicy: OnFailure
            containers:
            - name: node
              image: registry.example.com/boost:1
              command:
              - python
              - train.py
              env:
              - name: DMLC_TRACKER_URI
                value: boost-node-0-0.boost
              - name: DMLC_TRACKER_PORT
                value: "29500"
              - name: DMLC_TASK_ID
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: DMLC_NUM_WORKER
                value: "8"
              ports:
              - containerPort: 29500
              resources:
                claims:
                - name: gpus
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: gaudi
  annotations:
    trainrender/source: TrainJob/gaudi
spec:
  network:
    enableDNSHostnames: true
    publishNotReadyAddresses: true
  startupPolicy:
    startupPolicyOrder: AnyOrder
  successPolicy:
    operator: All
  replicatedJobs:
  - name: node
    replicas: 1
    template:
      metadata:
        labels:
          trainer.kubeflow.org/trainjob-ancestor-step: trainer
      spec:
        completionMode: Indexed
        completions: 2
        parallelism: 2
        template:
          spec:
            restartPolicy: OnFailure
            containers:
            - name: node
              image: registry.example.com/gaudi:1
              command:
              - torchrun
              - train.py
              env:
              - name: PET_NNODES
                value: "2"
              - name: PET_NPROC_PER_NODE
                value: "8"
              - name: PET_NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: PET_MASTER_ADDR
                value: gaudi-node-0-0.gaudi
              - name: PET_MASTER_PORT
                value: "29500"
              ports:
              - containerPort: 29500
              resources:
                limits:
                  habana.ai/gaudi: "8"
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: trainium
  annotations:
    trainrender/source: TrainJob/trainium
spec:
  network:
    enableDNSHostnames: true
    publishNotReadyAddresses: true
  startupPolicy:
    startupPolicyOrder: AnyOrder
  successPolicy:
    operator: All
  replicatedJobs:
  - name: node
    replicas: 1
    template:
      metadata:
        labels:
          trainer.kubeflow.org/trainjob-ancestor-step: trainer
      spec:
        completionMode: Indexed
        completions: 2
        parallelism: 2
        template:
          spec:
            restartPolicy: OnFailure
            containers:
            - name: node
              image: registry.example.com/trainium:1
              command:
              - torchrun
              - train.py
              env:
              - name: PET_NNODES
                value: "2"
              - name: PET_NPROC_PER_NODE
                value: "32"
              - name: PET_NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: PET_MASTER_ADDR
                value: trainium-node-0-0.trainium
              - name: PET_MASTER_PORT
                value: "29500"
              ports:
              - containerPort: 29500
              resources:
                limits:
                  aws.amazon.com/neuron: "16"
