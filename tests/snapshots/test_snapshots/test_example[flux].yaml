apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: sft
  namespace: ml
  annotations:
    trainrender/lock: "v=1&source=7f9e3304fefe3b46a02f4c1f167cdd6f&outputs=82326449642ba827e21b71cc222f08b4"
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
                  nvidia.com/gpu: "8"
              volumeMounts:
              - name: trainrender-shm
                mountPath: /dev/shm
            volumes:
            - name: trainrender-shm
              emptyDir:
                medium: Memory
                sizeLimit: "16Gi"
