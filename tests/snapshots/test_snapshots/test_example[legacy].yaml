apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: jax
  namespace: ml
  annotations:
    trainrender/source: JAXJob/jax
spec:
  network:
    enableDNSHostnames: true
    publishNotReadyAddresses: true
  startupPolicy:
    startupPolicyOrder: AnyOrder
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
        template:
          metadata:
            labels:
              training.kubeflow.org/job-name: jax
              training.kubeflow.org/replica-type: worker
          spec:
            restartPolicy: Never
            containers:
            - name: jax
              image: example.com/train:1
              command:
              - python
              - train.py
              env:
              - name: PYTHONUNBUFFERED
                value: "1"
              - name: COORDINATOR_ADDRESS
                value: jax-worker-0-0.jax
              - name: COORDINATOR_PORT
                value: "6666"
              - name: NUM_PROCESSES
                value: "2"
              - name: PROCESS_ID
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              ports:
              - name: jaxjob-port
                containerPort: 6666
---
apiVersion: v1
kind: Secret
metadata:
  name: mpi-mpi-ssh-auth
  namespace: ml
  annotations:
    trainrender/source: MPIJob/mpi
immutable: true
type: kubernetes.io/ssh-auth
data:
  ssh-privatekey: LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtFWS0tLS0tCk1JSGNBZ0VCQkVJQU8xVk0rWkxhSFdVQWY1ZHYxTlkvSHV6djdIVWFURnBiZTJTOGUrL3JJZmNsa29lSmNoMmkKY0V4YkFWM1Nvbm44dGx5YzJGby9VYVd6S082Q3NBTjRtYktnQndZRks0RUVBQ09oZ1lrRGdZWUFCQUVYRHNLTwpTem1zdmVjRXBFOWVEQjRScmNzTXVJVTk5RFUrWGhvc3hUNkhGR2pjN3dtTjlROS9qREtMc1ZLOHovd0d3QzF5Cm5JYnZ3V0EvaHJwOG9EZzRlQURmYkNpckhWSTFiaVhSSkN0ZytnZ0dIMDhsR1lldFk0R0ZVQXpoVkVPamtQZG8KMkNPOWthVmpZTVprcjJwdU9qMTgvV1lCVnA1S3VoNWg2OHorNlVGOTFnPT0KLS0tLS1FTkQgRUMgUFJJVkFURSBLRVktLS0tLQo=
  ssh-publickey: ZWNkc2Etc2hhMi1uaXN0cDUyMSBBQUFBRTJWalpITmhMWE5vWVRJdGJtbHpkSEExTWpFQUFBQUlibWx6ZEhBMU1qRUFBQUNGQkFFWERzS09Tem1zdmVjRXBFOWVEQjRScmNzTXVJVTk5RFUrWGhvc3hUNkhGR2pjN3dtTjlROS9qREtMc1ZLOHovd0d3QzF5bklidndXQS9ocnA4b0RnNGVBRGZiQ2lySFZJMWJpWFJKQ3RnK2dnR0gwOGxHWWV0WTRHRlVBemhWRU9qa1BkbzJDTzlrYVZqWU1aa3IycHVPajE4L1dZQlZwNUt1aDVoNjh6KzZVRjkxZz09Cg==
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: mpi-mpi-hostfile
  namespace: ml
  annotations:
    trainrender/source: MPIJob/mpi
data:
  discover_hosts.sh: |
    #!/bin/sh
    echo mpi-worker-0-0.mpi
    echo mpi-worker-0-1.mpi
  hostfile: |
    mpi-worker-0-0.mpi:2
    mpi-worker-0-1.mpi:2
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: mpi
  namespace: ml
  annotations:
    trainrender/source: MPIJob/mpi
spec:
  network:
    enableDNSHostnames: true
    publishNotReadyAddresses: true
  startupPolicy:
    startupPolicyOrder: AnyOrder
  successPolicy:
    operator: All
    targetReplicatedJobs:
    - launcher
  replicatedJobs:
  - name: launcher
    replicas: 1
    template:
      spec:
        backoffLimit: 6
        completionMode: Indexed
        completions: 1
        parallelism: 1
        template:
          metadata:
            labels:
              training.kubeflow.org/job-name: mpi
              training.kubeflow.org/job-role: launcher
              training.kubeflow.org/replica-type: launcher
          spec:
            dnsConfig:
              searches:
              - mpi.ml.svc.cluster.local
            restartPolicy: OnFailure
            initContainers:
            - name: await-workers
              image: example.com/train:1
              command:
              - sh
              - "-c"
              - |
                tries=900
                grep '^[a-z][^ :]*[.]' /etc/mpi/hostfile | while IFS=': ' read -r host _; do
                  while [ "$tries" -gt 0 ] && ssh -n -o BatchMode=yes -o ConnectTimeout=5 "$host" true 2>&1 | grep '^ssh: '; do
                    tries=$((tries - 1))
                    sleep 2
                  done
                done
              volumeMounts:
              - name: mpi-hostfile
                mountPath: /etc/mpi
            containers:
            - name: launcher
              image: example.com/train:1
              command:
              - mpirun
              - "./train"
              env:
              - name: K_MPI_JOB_ROLE
                value: launcher
              - name: NVIDIA_VISIBLE_DEVICES
                value: ""
              - name: NVIDIA_DRIVER_CAPABILITIES
                value: ""
              - name: HYDRA_HOST_FILE
                value: /etc/mpi/hostfile
              - name: HYDRA_LAUNCHER_EXTRA_ARGS
                value: "-o ConnectionAttempts=10"
              volumeMounts:
              - name: mpi-ssh-auth
                mountPath: /root/.ssh
              - name: mpi-hostfile
                mountPath: /etc/mpi
            volumes:
            - name: mpi-ssh-auth
              secret:
                defaultMode: 256
                items:
                - key: ssh-privatekey
                  mode: 384
                  path: id_rsa
                - key: ssh-publickey
                  mode: 420
                  path: id_rsa.pub
                - key: ssh-publickey
                  mode: 420
                  path: authorized_keys
                secretName: mpi-mpi-ssh-auth
            - name: mpi-hostfile
              configMap:
                name: mpi-mpi-hostfile
                items:
                - key: hostfile
                  mode: 292
                  path: hostfile
                - key: discover_hosts.sh
                  mode: 365
                  path: discover_hosts.sh
  - name: worker
    replicas: 1
    template:
      spec:
        backoffLimit: 0
        completionMode: Indexed
        completions: 2
        parallelism: 2
        template:
          metadata:
            labels:
              training.kubeflow.org/job-name: mpi
              training.kubeflow.org/job-role: worker
              training.kubeflow.org/replica-type: worker
          spec:
            dnsConfig:
              searches:
              - mpi.ml.svc.cluster.local
            restartPolicy: Never
            containers:
            - name: worker
              image: example.com/train:1
              command:
              - /usr/sbin/sshd
              - "-De"
              env:
              - name: K_MPI_JOB_ROLE
                value: worker
              volumeMounts:
              - name: mpi-ssh-auth
                mountPath: /root/.ssh
            volumes:
            - name: mpi-ssh-auth
              secret:
                defaultMode: 256
                items:
                - key: ssh-privatekey
                  mode: 384
                  path: id_rsa
                - key: ssh-publickey
                  mode: 420
                  path: id_rsa.pub
                - key: ssh-publickey
                  mode: 420
                  path: authorized_keys
                secretName: mpi-mpi-ssh-auth
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: collective
  namespace: ml
  annotations:
    trainrender/source: PaddleJob/collective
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
  network:
    enableDNSHostnames: true
    publishNotReadyAddresses: true
  startupPolicy:
    startupPolicyOrder: AnyOrder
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
      spec:
        backoffLimit: 2147483647
        completionMode: Indexed
        completions: 1
        parallelism: 1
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
  network:
    enableDNSHostnames: true
    publishNotReadyAddresses: true
  startupPolicy:
    startupPolicyOrder: AnyOrder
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
  network:
    enableDNSHostnames: true
    publishNotReadyAddresses: true
  startupPolicy:
    startupPolicyOrder: AnyOrder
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
              - python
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
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: tensorflow
  namespace: ml
  annotations:
    trainrender/source: TFJob/tensorflow
spec:
  network:
    enableDNSHostnames: true
    publishNotReadyAddresses: true
  startupPolicy:
    startupPolicyOrder: AnyOrder
  successPolicy:
    operator: All
    targetReplicatedJobs:
    - chief
  replicatedJobs:
  - name: chief
    replicas: 1
    template:
      spec:
        backoffLimit: 0
        completionMode: Indexed
        completions: 1
        parallelism: 1
        template:
          metadata:
            labels:
              training.kubeflow.org/job-name: tensorflow
              training.kubeflow.org/job-role: master
              training.kubeflow.org/replica-type: chief
          spec:
            restartPolicy: Never
            containers:
            - name: tensorflow
              image: example.com/train:1
              command:
              - python
              - train.py
              env:
              - name: JOB_COMPLETION_INDEX
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: TF_CONFIG
                value: "{\"cluster\":{\"chief\":[\"tensorflow-chief-0-0.tensorflow:2222\"],\"worker\":[\"tensorflow-worker-0-0.tensorflow:2222\",\"tensorflow-worker-0-1.tensorflow:2222\"],\"ps\":[\"tensorflow-ps-0-0.tensorflow:2222\"]},\"task\":{\"type\":\"chief\",\"index\":$(JOB_COMPLETION_INDEX)},\"environment\":\"cloud\"}"
              ports:
              - name: tfjob-port
                containerPort: 2222
  - name: worker
    replicas: 1
    template:
      spec:
        backoffLimit: 0
        completionMode: Indexed
        completions: 2
        parallelism: 2
        template:
          metadata:
            labels:
              training.kubeflow.org/job-name: tensorflow
              training.kubeflow.org/replica-type: worker
          spec:
            restartPolicy: Never
            containers:
            - name: tensorflow
              image: example.com/train:1
              command:
              - python
              - train.py
              env:
              - name: JOB_COMPLETION_INDEX
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: TF_CONFIG
                value: "{\"cluster\":{\"chief\":[\"tensorflow-chief-0-0.tensorflow:2222\"],\"worker\":[\"tensorflow-worker-0-0.tensorflow:2222\",\"tensorflow-worker-0-1.tensorflow:2222\"],\"ps\":[\"tensorflow-ps-0-0.tensorflow:2222\"]},\"task\":{\"type\":\"worker\",\"index\":$(JOB_COMPLETION_INDEX)},\"environment\":\"cloud\"}"
              ports:
              - name: tfjob-port
                containerPort: 2222
  - name: ps
    replicas: 1
    template:
      spec:
        backoffLimit: 0
        completionMode: Indexed
        completions: 1
        parallelism: 1
        template:
          metadata:
            labels:
              training.kubeflow.org/job-name: tensorflow
              training.kubeflow.org/replica-type: ps
          spec:
            restartPolicy: Never
            containers:
            - name: tensorflow
              image: example.com/train:1
              command:
              - python
              - train.py
              env:
              - name: JOB_COMPLETION_INDEX
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: TF_CONFIG
                value: "{\"cluster\":{\"chief\":[\"tensorflow-chief-0-0.tensorflow:2222\"],\"worker\":[\"tensorflow-worker-0-0.tensorflow:2222\",\"tensorflow-worker-0-1.tensorflow:2222\"],\"ps\":[\"tensorflow-ps-0-0.tensorflow:2222\"]},\"task\":{\"type\":\"ps\",\"index\":$(JOB_COMPLETION_INDEX)},\"environment\":\"cloud\"}"
              ports:
              - name: tfjob-port
                containerPort: 2222
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: xgboost
  namespace: ml
  annotations:
    trainrender/source: XGBoostJob/xgboost
spec:
  network:
    enableDNSHostnames: true
    publishNotReadyAddresses: true
  startupPolicy:
    startupPolicyOrder: AnyOrder
  successPolicy:
    operator: All
    targetReplicatedJobs:
    - master
  replicatedJobs:
  - name: master
    replicas: 1
    template:
      spec:
        backoffLimit: 0
        completionMode: Indexed
        completions: 1
        parallelism: 1
        template:
          metadata:
            labels:
              training.kubeflow.org/job-name: xgboost
              training.kubeflow.org/job-role: master
              training.kubeflow.org/replica-type: master
          spec:
            restartPolicy: Never
            containers:
            - name: xgboost
              image: example.com/train:1
              command:
              - python
              - train.py
              env:
              - name: PYTHONUNBUFFERED
                value: "1"
              - name: MASTER_ADDR
                value: xgboost-master-0-0.xgboost
              - name: MASTER_PORT
                value: "9999"
              - name: WORLD_SIZE
                value: "3"
              - name: RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['jobset.sigs.k8s.io/job-global-index']"
              - name: WORKER_PORT
                value: "9999"
              - name: WORKER_ADDRS
                value: "xgboost-worker-0-0.xgboost,xgboost-worker-1-0.xgboost"
              ports:
              - name: xgboostjob-port
                containerPort: 9999
  - name: worker
    replicas: 2
    template:
      spec:
        backoffLimit: 0
        completionMode: Indexed
        completions: 1
        parallelism: 1
        template:
          metadata:
            labels:
              training.kubeflow.org/job-name: xgboost
              training.kubeflow.org/replica-type: worker
          spec:
            restartPolicy: Never
            containers:
            - name: xgboost
              image: example.com/train:1
              command:
              - python
              - train.py
              env:
              - name: PYTHONUNBUFFERED
                value: "1"
              - name: MASTER_ADDR
                value: xgboost-master-0-0.xgboost
              - name: MASTER_PORT
                value: "9999"
              - name: WORLD_SIZE
                value: "3"
              - name: RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['jobset.sigs.k8s.io/job-global-index']"
              - name: WORKER_PORT
                value: "9999"
              - name: WORKER_ADDRS
                value: "xgboost-worker-0-0.xgboost,xgboost-worker-1-0.xgboost"
              ports:
              - name: xgboostjob-port
                containerPort: 9999
