apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: sft-fqbee
  annotations:
    trainrender/source: TrainJob/sft-fqbee
  labels:
    trainrender/sweep: sft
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
        completions: 1
        parallelism: 1
        template:
          spec:
            restartPolicy: OnFailure
            containers:
            - name: node
              image: registry.example.com/ml/train:1.4
              command:
              - torchrun
              - train.py
              - "--lr=$(LR)"
              - "--batch=$(BATCH)"
              env:
              - name: PET_NNODES
                value: "1"
              - name: PET_NPROC_PER_NODE
                value: auto
              - name: PET_NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: PET_MASTER_ADDR
                value: sft-fqbee-node-0-0.sft-fqbee
              - name: PET_MASTER_PORT
                value: "29500"
              - name: BATCH
                value: "32"
              - name: LR
                value: "1e-4"
              ports:
              - containerPort: 29500
              resources:
                limits:
                  nvidia.com/gpu: "1"
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: sft-ang24
  annotations:
    trainrender/source: TrainJob/sft-ang24
  labels:
    trainrender/sweep: sft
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
        completions: 1
        parallelism: 1
        template:
          spec:
            restartPolicy: OnFailure
            containers:
            - name: node
              image: registry.example.com/ml/train:1.4
              command:
              - torchrun
              - train.py
              - "--lr=$(LR)"
              - "--batch=$(BATCH)"
              env:
              - name: PET_NNODES
                value: "1"
              - name: PET_NPROC_PER_NODE
                value: auto
              - name: PET_NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: PET_MASTER_ADDR
                value: sft-ang24-node-0-0.sft-ang24
              - name: PET_MASTER_PORT
                value: "29500"
              - name: BATCH
                value: "64"
              - name: LR
                value: "1e-4"
              ports:
              - containerPort: 29500
              resources:
                limits:
                  nvidia.com/gpu: "1"
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: sft-ulkes
  annotations:
    trainrender/source: TrainJob/sft-ulkes
  labels:
    trainrender/sweep: sft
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
        completions: 1
        parallelism: 1
        template:
          spec:
            restartPolicy: OnFailure
            containers:
            - name: node
              image: registry.example.com/ml/train:1.4
              command:
              - torchrun
              - train.py
              - "--lr=$(LR)"
              - "--batch=$(BATCH)"
              env:
              - name: PET_NNODES
                value: "1"
              - name: PET_NPROC_PER_NODE
                value: auto
              - name: PET_NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: PET_MASTER_ADDR
                value: sft-ulkes-node-0-0.sft-ulkes
              - name: PET_MASTER_PORT
                value: "29500"
              - name: BATCH
                value: "32"
              - name: LR
                value: "3e-4"
              ports:
              - containerPort: 29500
              resources:
                limits:
                  nvidia.com/gpu: "1"
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: sft-73ctl
  annotations:
    trainrender/source: TrainJob/sft-73ctl
  labels:
    trainrender/sweep: sft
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
        completions: 1
        parallelism: 1
        template:
          spec:
            restartPolicy: OnFailure
            containers:
            - name: node
              image: registry.example.com/ml/train:1.4
              command:
              - torchrun
              - train.py
              - "--lr=$(LR)"
              - "--batch=$(BATCH)"
              env:
              - name: PET_NNODES
                value: "1"
              - name: PET_NPROC_PER_NODE
                value: auto
              - name: PET_NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: PET_MASTER_ADDR
                value: sft-73ctl-node-0-0.sft-73ctl
              - name: PET_MASTER_PORT
                value: "29500"
              - name: BATCH
                value: "64"
              - name: LR
                value: "3e-4"
              ports:
              - containerPort: 29500
              resources:
                limits:
                  nvidia.com/gpu: "1"
