apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: demo
  namespace: ml
  annotations:
    trainrender/source: TrainJob/demo
spec:
  network:
    enableDNSHostnames: true
    publishNotReadyAddresses: true
  startupPolicy:
    startupPolicyOrder: AnyOrder
  successPolicy:
    operator: All
    targetReplicatedJobs:
    - head
  replicatedJobs:
  - name: head
    replicas: 1
    template:
      metadata:
        labels:
          trainer.kubeflow.org/trainjob-ancestor-step: trainer
      spec:
        backoffLimit: 0
        completionMode: Indexed
        completions: 1
        parallelism: 1
        template:
          metadata:
            labels:
              volcano.sh/preemptable: "false"
          spec:
            restartPolicy: Never
            containers:
            - name: node
              image: pytorch/pytorch:2.13.0-cuda13.0-cudnn9-runtime
              command:
              - train
              env:
              - name: PET_NNODES
                value: "1:2"
              - name: PET_RDZV_BACKEND
                value: c10d
              - name: PET_RDZV_ENDPOINT
                value: demo-head-0-0.demo:29500
              - name: PET_MAX_RESTARTS
                value: "100"
              - name: PET_NPROC_PER_NODE
                value: "1"
              - name: PYTHONUNBUFFERED
                value: "1"
              - name: TORCH_DISABLE_SHARE_RDZV_TCP_STORE
                value: "1"
              - name: PET_RDZV_CONF
                value: is_host=1
              ports:
              - containerPort: 29500
  - name: node
    replicas: 1
    template:
      metadata:
        labels:
          trainer.kubeflow.org/trainjob-ancestor-step: trainer
      spec:
        backoffLimit: 2147483647
        completionMode: Indexed
        completions: 1
        parallelism: 1
        template:
          metadata:
            labels:
              volcano.sh/preemptable: "true"
          spec:
            restartPolicy: Never
            containers:
            - name: node
              image: pytorch/pytorch:2.13.0-cuda13.0-cudnn9-runtime
              command:
              - train
              env:
              - name: PET_NNODES
                value: "1:2"
              - name: PET_RDZV_BACKEND
                value: c10d
              - name: PET_RDZV_ENDPOINT
                value: demo-head-0-0.demo:29500
              - name: PET_MAX_RESTARTS
                value: "100"
              - name: PET_NPROC_PER_NODE
                value: "1"
              - name: PYTHONUNBUFFERED
                value: "1"
              - name: TORCH_DISABLE_SHARE_RDZV_TCP_STORE
                value: "1"
              ports:
              - containerPort: 29500
