apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: collective
  namespace: ml
  annotations:
    trainrender/source: PaddleJob/collective
spec:
  successPolicy:
    operator: All
    targetReplicatedJobs:
    - head
    - worker
  replicatedJobs:
  - name: head
    replicas: 1
    template:
      spec:
        backoffLimit: 2147483647
        completionMode: Indexed
        completions: 1
        parallelism: 1
        podReplacementPolicy: Failed
        template:
          metadata:
            labels:
              training.kubeflow.org/job-name: collective
              training.kubeflow.org/job-role: master
              training.kubeflow.org/replica-type: worker
          spec:
            restartPolicy: OnFailure
            containers:
            - name: paddle
              image: example.com/train:1
              command:
              - python
              - "-m"
              - paddle.distributed.launch
              - train.py
              env:
              - name: PYTHONUNBUFFERED
                value: "1"
              - name: PADDLE_JOB_ID
                value: collective
              - name: PADDLE_NNODES
                value: "3"
              - name: POD_IP_DUMMY
                valueFrom:
                  fieldRef:
                    fieldPath: status.podIP
              - name: PADDLE_MASTER
                value: "$(POD_IP_DUMMY):36543"
              ports:
              - name: master
                containerPort: 36543
  - name: worker
    replicas: 1
    template:
      spec:
        backoffLimit: 2147483647
        completionMode: Indexed
        completions: 2
        parallelism: 2
        podReplacementPolicy: Failed
        template:
          metadata:
            labels:
              training.kubeflow.org/job-name: collective
              training.kubeflow.org/replica-type: worker
          spec:
            restartPolicy: OnFailure
            containers:
            - name: paddle
              image: example.com/train:1
              command:
              - python
              - "-m"
              - paddle.distributed.launch
              - train.py
              env:
              - name: PYTHONUNBUFFERED
                value: "1"
              - name: PADDLE_JOB_ID
                value: collective
              - name: PADDLE_NNODES
                value: "3"
              - name: PADDLE_MASTER
                value: collective-head-0-0.collective:36543
              ports:
              - name: master
                containerPort: 36543
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: servers
  namespace: ml
  annotations:
    trainrender/source: PaddleJob/servers
spec:
  successPolicy:
    operator: All
    targetReplicatedJobs:
    - head
    - master
  replicatedJobs:
  - name: head
    replicas: 1
    template:
      spec:
        backoffLimit: 2147483647
        completionMode: Indexed
        completions: 1
        parallelism: 1
        podReplacementPolicy: Failed
        template:
          metadata:
            labels:
              training.kubeflow.org/job-name: servers
              training.kubeflow.org/job-role: master
              training.kubeflow.org/replica-type: master
          spec:
            restartPolicy: OnFailure
            containers:
            - name: paddle
              image: example.com/train:1
              command:
              - python
              - "-m"
              - paddle.distributed.launch
              - train.py
              env:
              - name: PYTHONUNBUFFERED
                value: "1"
              - name: PADDLE_JOB_ID
                value: servers
              - name: PADDLE_NNODES
                value: "4"
              - name: POD_IP_DUMMY
                valueFrom:
                  fieldRef:
                    fieldPath: status.podIP
              - name: PADDLE_MASTER
                value: "$(POD_IP_DUMMY):36543"
              - name: PADDLE_SERVER_NUM
                value: "1"
              ports:
              - name: master
                containerPort: 36543
  - name: master
    replicas: 1
    template:
      spec:
        backoffLimit: 2147483647
        completionMode: Indexed
        completions: 1
        parallelism: 1
        podReplacementPolicy: Failed
        template:
          metadata:
            labels:
              training.kubeflow.org/job-name: servers
              training.kubeflow.org/replica-type: master
          spec:
            restartPolicy: OnFailure
            containers:
            - name: paddle
              image: example.com/train:1
              command:
              - python
              - "-m"
              - paddle.distributed.launch
              - train.py
              env:
              - name: PYTHONUNBUFFERED
                value: "1"
              - name: PADDLE_JOB_ID
                value: servers
              - name: PADDLE_NNODES
                value: "4"
              - name: PADDLE_MASTER
                value: servers-head-0-0.servers:36543
              - name: PADDLE_SERVER_NUM
                value: "1"
              ports:
              - name: master
                containerPort: 36543
  - name: worker
    replicas: 1
    template:
      spec:
        backoffLimit: 2147483647
        completionMode: Indexed
        completions: 2
        parallelism: 2
        podReplacementPolicy: Failed
        template:
          metadata:
            labels:
              training.kubeflow.org/job-name: servers
              training.kubeflow.org/replica-type: worker
          spec:
            restartPolicy: OnFailure
            containers:
            - name: paddle
              image: example.com/train:1
              command:
              - python
              - "-m"
              - paddle.distributed.launch
              - train.py
              env:
              - name: PYTHONUNBUFFERED
                value: "1"
              - name: PADDLE_JOB_ID
                value: servers
              - name: PADDLE_NNODES
                value: "4"
              - name: PADDLE_MASTER
                value: servers-head-0-0.servers:36543
              - name: PADDLE_TRAINER_NUM
                value: "1"
              ports:
              - name: master
                containerPort: 36543
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: elastic
  namespace: ml
  annotations:
    trainrender/source: PyTorchJob/elastic
spec:
  successPolicy:
    operator: All
    targetReplicatedJobs:
    - head
  replicatedJobs:
  - name: head
    replicas: 1
    template:
      spec:
        backoffLimit: 2147483647
        completionMode: Indexed
        completions: 1
        parallelism: 1
        podReplacementPolicy: Failed
        template:
          metadata:
            labels:
              training.kubeflow.org/job-name: elastic
              training.kubeflow.org/job-role: master
              training.kubeflow.org/replica-type: worker
              volcano.sh/preemptable: "false"
          spec:
            restartPolicy: OnFailure
            containers:
            - name: pytorch
              image: example.com/train:1
              command:
              - torchrun
              - train.py
              env:
              - name: PYTHONUNBUFFERED
                value: "1"
              - name: TORCH_DISABLE_SHARE_RDZV_TCP_STORE
                value: "1"
              - name: PET_NPROC_PER_NODE
                value: auto
              - name: PET_NNODES
                value: "2:4"
              - name: PET_RDZV_BACKEND
                value: c10d
              - name: PET_RDZV_ENDPOINT
                value: elastic-head-0-0.elastic:23456
              - name: PET_MAX_RESTARTS
                value: "10"
              - name: PET_RDZV_CONF
                value: is_host=1
              ports:
              - name: pytorchjob-port
                containerPort: 23456
  - name: worker
    replicas: 1
    template:
      spec:
        backoffLimit: 2147483647
        completionMode: Indexed
        completions: 3
        parallelism: 3
        podReplacementPolicy: Failed
        template:
          metadata:
            labels:
              training.kubeflow.org/job-name: elastic
              training.kubeflow.org/replica-type: worker
              volcano.sh/preemptable: "true"
          spec:
            restartPolicy: OnFailure
            containers:
            - name: pytorch
              image: example.com/train:1
              command:
              - torchrun
              - train.py
              env:
              - name: PYTHONUNBUFFERED
                value: "1"
              - name: TORCH_DISABLE_SHARE_RDZV_TCP_STORE
                value: "1"
              - name: PET_NPROC_PER_NODE
                value: auto
              - name: PET_NNODES
                value: "2:4"
              - name: PET_RDZV_BACKEND
                value: c10d
              - name: PET_RDZV_ENDPOINT
                value: elastic-head-0-0.elastic:23456
              - name: PET_MAX_RESTARTS
                value: "10"
              ports:
              - name: pytorchjob-port
                containerPort: 23456
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: with-master
  namespace: ml
  annotations:
    trainrender/source: PyTorchJob/with-master
spec:
  successPolicy:
    operator: All
    targetReplicatedJobs:
    - master
  replicatedJobs:
  - name: master
    replicas: 1
    template:
      spec:
        backoffLimit: 2147483647
        completionMode: Indexed
        completions: 1
        parallelism: 1
        podReplacementPolicy: Failed
        template:
          metadata:
            labels:
              training.kubeflow.org/job-name: with-master
              training.kubeflow.org/job-role: master
              training.kubeflow.org/replica-type: master
          spec:
            restartPolicy: OnFailure
            containers:
            - name: pytorch
              image: example.com/train:1
              command:
              - torchrun
              - train.py
              env:
              - name: PYTHONUNBUFFERED
                value: "1"
              - name: PET_NPROC_PER_NODE
                value: "4"
              - name: MASTER_ADDR
                value: with-master-master-0-0.with-master
              - name: PET_MASTER_ADDR
                value: with-master-master-0-0.with-master
              - name: MASTER_PORT
                value: "23456"
              - name: PET_MASTER_PORT
                value: "23456"
              - name: WORLD_SIZE
                value: "12"
              - name: RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['jobset.sigs.k8s.io/job-global-index']"
              - name: PET_NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['jobset.sigs.k8s.io/job-global-index']"
              - name: PET_NNODES
                value: "3"
              ports:
              - name: pytorchjob-port
                containerPort: 23456
  - name: worker
    replicas: 2
    template:
      spec:
        backoffLimit: 2147483647
        completionMode: Indexed
        completions: 1
        parallelism: 1
        podReplacementPolicy: Failed
        template:
          metadata:
            labels:
              training.kubeflow.org/job-name: with-master
              training.kubeflow.org/replica-type: worker
          spec:
            restartPolicy: OnFailure
            containers:
            - name: pytorch
              image: example.com/train:1
              command:
              - torchrun
              - train.py
              env:
              - name: PYTHONUNBUFFERED
                value: "1"
              - name: PET_NPROC_PER_NODE
                value: "4"
              - name: MASTER_ADDR
                value: with-master-master-0-0.with-master
              - name: PET_MASTER_ADDR
                value: with-master-master-0-0.with-master
              - name: MASTER_PORT
                value: "23456"
              - name: PET_MASTER_PORT
                value: "23456"
              - name: WORLD_SIZE
                value: "12"
              - name: RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['jobset.sigs.k8s.io/job-global-index']"
              - name: PET_NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['jobset.sigs.k8s.io/job-global-index']"
              - name: PET_NNODES
                value: "3"
              ports:
              - name: pytorchjob-port
                containerPort: 23456
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: workers-only
  namespace: ml
  annotations:
    trainrender/source: PyTorchJob/workers-only
spec:
  successPolicy:
    operator: All
    targetReplicatedJobs:
    - worker
  replicatedJobs:
  - name: worker
    replicas: 1
    template:
      spec:
        backoffLimit: 0
        completionMode: Indexed
        completions: 2
        parallelism: 2
        podReplacementPolicy: Failed
        template:
          metadata:
            labels:
              training.kubeflow.org/job-name: workers-only
              training.kubeflow.org/replica-type: worker
          spec:
            restartPolicy: Never
            containers:
            - name: pytorch
              image: example.com/train:1
              command:
              - torchrun
              - train.py
              env:
              - name: PYTHONUNBUFFERED
                value: "1"
              - name: PET_NPROC_PER_NODE
                value: auto
              - name: PET_NNODES
                value: "2"
              ports:
              - name: pytorchjob-port
                containerPort: 23456
