apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: gpu-approval
  annotations:
    trainrender/source: TrainJob/gpu-approval
  labels:
    example.com/approved-by: platform
    kueue.x-k8s.io/queue-name: research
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
        completions: 16
        parallelism: 16
        template:
          spec:
            restartPolicy: OnFailure
            containers:
            - name: node
              image: registry.example.com/ml/train:1.4
              command:
              - torchrun
              - train.py
              env:
              - name: PET_NNODES
                value: "16"
              - name: PET_NPROC_PER_NODE
                value: auto
              - name: PET_NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: PET_MASTER_ADDR
                value: gpu-approval-node-0-0.gpu-approval
              - name: PET_MASTER_PORT
                value: "29500"
              ports:
              - containerPort: 29500
              resources:
                limits:
                  nvidia.com/gpu: "8"
              volumeMounts:
              - name: trainrender-shm
                mountPath: /dev/shm
            volumes:
            - name: trainrender-shm
              emptyDir:
                medium: Memory
                sizeLimit: "16Gi"
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: gpu-queue
  annotations:
    trainrender/source: TrainJob/gpu-queue
  labels:
    kueue.x-k8s.io/queue-name: research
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
                value: gpu-queue-node-0-0.gpu-queue
              - name: PET_MASTER_PORT
                value: "29500"
              ports:
              - containerPort: 29500
              resources:
                limits:
                  nvidia.com/gpu: "1"
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: memory-share
  annotations:
    trainrender/source: TrainJob/memory-share
  labels:
    kueue.x-k8s.io/queue-name: research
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
                value: memory-share-node-0-0.memory-share
              - name: PET_MASTER_PORT
                value: "29500"
              ports:
              - containerPort: 29500
              resources:
                limits:
                  memory: "200Gi"
                  nvidia.com/gpu: "1"
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: no-privilege
  annotations:
    trainrender/source: TrainJob/no-privilege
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
              env:
              - name: PET_NNODES
                value: "1"
              - name: PET_NPROC_PER_NODE
                value: "1"
              - name: PET_NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: PET_MASTER_ADDR
                value: no-privilege-node-0-0.no-privilege
              - name: PET_MASTER_PORT
                value: "29500"
              ports:
              - containerPort: 29500
              securityContext:
                capabilities:
                  add:
                  - IPC_LOCK
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: our-registry
  annotations:
    trainrender/source: TrainJob/our-registry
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
              env:
              - name: PET_NNODES
                value: "1"
              - name: PET_NPROC_PER_NODE
                value: "1"
              - name: PET_NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: PET_MASTER_ADDR
                value: our-registry-node-0-0.our-registry
              - name: PET_MASTER_PORT
                value: "29500"
              ports:
              - containerPort: 29500
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: pinned-image
  annotations:
    trainrender/source: TrainJob/pinned-image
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
              env:
              - name: PET_NNODES
                value: "1"
              - name: PET_NPROC_PER_NODE
                value: "1"
              - name: PET_NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: PET_MASTER_ADDR
                value: pinned-image-node-0-0.pinned-image
              - name: PET_MASTER_PORT
                value: "29500"
              ports:
              - containerPort: 29500
