apiVersion: scheduling.run.ai/v2alpha2
kind: PodGroup
metadata:
  name: ml.sft.dataset-initializer
  namespace: ml
  annotations:
    trainrender/source: TrainJob/sft
spec:
  minMember: 1
  queue: research
---
apiVersion: scheduling.run.ai/v2alpha2
kind: PodGroup
metadata:
  name: ml.sft
  namespace: ml
  annotations:
    trainrender/source: TrainJob/sft
spec:
  minMember: 4
  queue: research
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: sft
  namespace: ml
  annotations:
    trainrender/source: TrainJob/sft
spec:
  network:
    enableDNSHostnames: true
    publishNotReadyAddresses: true
  startupPolicy:
    startupPolicyOrder: AnyOrder
  successPolicy:
    operator: All
  replicatedJobs:
  - name: dataset-initializer
    replicas: 1
    template:
      metadata:
        labels:
          trainer.kubeflow.org/trainjob-ancestor-step: dataset-initializer
      spec:
        completionMode: Indexed
        completions: 1
        parallelism: 1
        template:
          metadata:
            annotations:
              kai.scheduler/skip-podgrouper: "true"
              pod-group-name: ml.sft.dataset-initializer
          spec:
            restartPolicy: OnFailure
            schedulerName: kai-scheduler
            containers:
            - name: dataset-initializer
              image: ghcr.io/kubeflow/trainer/dataset-initializer:v2.3.0
              env:
              - name: STORAGE_URI
                value: hf://tatsu-lab/alpaca
              volumeMounts:
              - name: initializer
                mountPath: /workspace
            volumes:
            - name: initializer
              persistentVolumeClaim:
                claimName: workspace
  - name: node
    dependsOn:
    - name: dataset-initializer
      status: Complete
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
          metadata:
            annotations:
              kai.scheduler/skip-podgrouper: "true"
              pod-group-name: ml.sft
          spec:
            restartPolicy: OnFailure
            schedulerName: kai-scheduler
            containers:
            - name: node
              image: pytorch/pytorch:2.13.0-cuda13.0-cudnn9-runtime
              command:
              - torchrun
              - train.py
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
                value: sft-node-0-0.sft
              - name: PET_MASTER_PORT
                value: "29500"
              ports:
              - containerPort: 29500
              resources:
                limits:
                  nvidia.com/gpu: "1"
              volumeMounts:
              - name: initializer
                mountPath: /workspace
            volumes:
            - name: initializer
              persistentVolumeClaim:
                claimName: workspace
