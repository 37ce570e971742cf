apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: pretrain
  namespace: ml
  annotations:
    trainrender/source: TrainJob/pretrain
spec:
  minMember: 2
  queue: research
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: pretrain
  namespace: ml
  annotations:
    scheduling.volcano.sh/queue-name: research
    trainrender/source: TrainJob/pretrain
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
        activeDeadlineSeconds: 86400
        completionMode: Indexed
        completions: 2
        parallelism: 2
        template:
          metadata:
            annotations:
              scheduling.k8s.io/group-name: pretrain
          spec:
            restartPolicy: OnFailure
            schedulerName: volcano
            initContainers:
            - name: preflight
              image: busybox:1.37
              command:
              - sh
              - "-c"
              - "echo \"node $PET_NODE_RANK of $PET_NNODES\""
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
                value: pretrain-node-0-0.pretrain
              - name: PET_MASTER_PORT
                value: "29500"
            containers:
            - name: node
              image: pytorch/pytorch:2.13.0-cuda13.0-cudnn9-runtime
              command:
              - torchrun
              - pretrain.py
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
                value: pretrain-node-0-0.pretrain
              - name: PET_MASTER_PORT
                value: "29500"
              ports:
              - containerPort: 29500
              resources:
                limits:
                  nvidia.com/gpu: "8"
                requests:
                  cpu: "16"
                  memory: "128Gi"
