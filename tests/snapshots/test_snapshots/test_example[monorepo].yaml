apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: asr
  namespace: speech
  annotations:
    trainrender/lock: "v=1&source=82acaf0d76c2ada3482b410ecf20865f&outputs=fe0bfbfd53b13477ee0ac43cb8ff312b&labels:team=9583ddf0"
    trainrender/source: TrainJob/asr
  labels:
    team: speech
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
              image: registry.example.com/ml/torch:2.12.0
              command:
              - torchrun
              - asr.py
              env:
              - name: PET_NNODES
                value: "2"
              - name: PET_NPROC_PER_NODE
                value: auto
              - name: PET_NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: PET_MASTER_ADDR
                value: asr-node-0-0.asr
              - name: PET_MASTER_PORT
                value: "29500"
              - name: NCCL_SOCKET_IFNAME
                value: eth0
              ports:
              - containerPort: 29500
              resources:
                limits:
                  nvidia.com/gpu: "4"
              volumeMounts:
              - name: shm
                mountPath: /dev/shm
            volumes:
            - name: shm
              emptyDir:
                medium: Memory
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: detector
  namespace: vision
  annotations:
    trainrender/lock: "v=1&source=298948a546c1f9cc6b04eb8d2c03fe98&outputs=6a34e702201078efa7ced413eb966693&labels:team=d048bdbb"
    trainrender/source: TrainJob/detector
  labels:
    team: vision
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
        completions: 4
        parallelism: 4
        template:
          spec:
            restartPolicy: OnFailure
            containers:
            - name: node
              image: registry.example.com/ml/torch:2.12.0
              command:
              - torchrun
              - detect.py
              env:
              - name: PET_NNODES
                value: "4"
              - name: PET_NPROC_PER_NODE
                value: auto
              - name: PET_NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: PET_MASTER_ADDR
                value: detector-node-0-0.detector
              - name: PET_MASTER_PORT
                value: "29500"
              - name: NCCL_SOCKET_IFNAME
                value: eth0
              ports:
              - containerPort: 29500
              resources:
                limits:
                  nvidia.com/gpu: "8"
              volumeMounts:
              - name: shm
                mountPath: /dev/shm
            volumes:
            - name: shm
              emptyDir:
                medium: Memory
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: segmenter-c3wdo
  namespace: vision
  annotations:
    trainrender/lock: "v=1&source=690f0a99de19949ddb1fca7438ef4870&outputs=d9b70fb7016cbad7081edb073447723c&labels:team=d048bdbb"
    trainrender/source: TrainJob/segmenter-c3wdo
  labels:
    team: vision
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
              image: registry.example.com/ml/torch:2.12.0
              command:
              - torchrun
              - segment.py
              env:
              - name: PET_NNODES
                value: "2"
              - name: PET_NPROC_PER_NODE
                value: auto
              - name: PET_NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: PET_MASTER_ADDR
                value: segmenter-c3wdo-node-0-0.segmenter-c3wdo
              - name: PET_MASTER_PORT
                value: "29500"
              - name: NCCL_SOCKET_IFNAME
                value: eth0
              ports:
              - containerPort: 29500
              resources:
                limits:
                  nvidia.com/gpu: "8"
              volumeMounts:
              - name: shm
                mountPath: /dev/shm
            volumes:
            - name: shm
              emptyDir:
                medium: Memory
