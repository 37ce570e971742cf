apiVersion: v1
kind: Secret
metadata:
  name: simulate-mpi-ssh-auth
  namespace: ml
  annotations:
    trainrender/source: TrainJob/simulate
immutable: true
type: kubernetes.io/ssh-auth
data:
  ssh-privatekey: LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtFWS0tLS0tCk1JSGNBZ0VCQkVJQmZSNE9UZk9yNHRyUkpLUDUvcEZZOXVtN2JteVB5ektrRU9ZbnVnbnJkWjFzMnFNSkc3VmMKeU5xS0xaNDN2NTZ0blBmWnpZRlR1NXVLRVk1VktiOFE1UHFnQndZRks0RUVBQ09oZ1lrRGdZWUFCQUNBa3hlLwpaRmlvaTBBQi9rZitqRFRXamVVVUV4Vk1OSFRSd3VxVXYrUllxQ0xIRlFhUGEwZHp3Z2Ntb2FrUTNvV0pCb1lPCnlma2NkZ24yOG1XUG9qUHRTUUZHS05YOEJmWFdIdjBkVXdOcWZZM2QvTFBkWmp1UXA3bjhadUQvWnhudG15OWYKOVNnNGw1YmFndHVJOTNub0dLdXBMd2VhLy90MmZ2bVBUOXRkeXdFa1hnPT0KLS0tLS1FTkQgRUMgUFJJVkFURSBLRVktLS0tLQo=
  ssh-publickey: ZWNkc2Etc2hhMi1uaXN0cDUyMSBBQUFBRTJWalpITmhMWE5vWVRJdGJtbHpkSEExTWpFQUFBQUlibWx6ZEhBMU1qRUFBQUNGQkFDQWt4ZS9aRmlvaTBBQi9rZitqRFRXamVVVUV4Vk1OSFRSd3VxVXYrUllxQ0xIRlFhUGEwZHp3Z2Ntb2FrUTNvV0pCb1lPeWZrY2RnbjI4bVdQb2pQdFNRRkdLTlg4QmZYV0h2MGRVd05xZlkzZC9MUGRaanVRcDduOFp1RC9aeG50bXk5ZjlTZzRsNWJhZ3R1STkzbm9HS3VwTHdlYS8vdDJmdm1QVDl0ZHl3RWtYZz09Cg==
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: simulate-mpi-hostfile
  namespace: ml
  annotations:
    trainrender/source: TrainJob/simulate
data:
  hostfile: |
    simulate-node-0-0.simulate slots=1
    simulate-node-0-1.simulate slots=1
    simulate-launcher-0-0 slots=1
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: simulate
  namespace: ml
  annotations:
    trainrender/source: TrainJob/simulate
spec:
  failurePolicy:
    maxRestarts: 0
    restartStrategy: BlockingRecreate
    rules:
    - name: trainrender_eviction
      action: RestartJobSetAndIgnoreMaxRestarts
      onJobFailureMessagePatterns:
      - has condition DisruptionTarget
      onJobFailureReasons:
      - PodFailurePolicy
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
  - name: node
    replicas: 1
    template:
      spec:
        backoffLimit: 0
        completionMode: Indexed
        completions: 2
        parallelism: 2
        podFailurePolicy:
          rules:
          - action: FailJob
            onPodConditions:
            - type: DisruptionTarget
              status: "True"
        podReplacementPolicy: Failed
        template:
          spec:
            restartPolicy: Never
            securityContext:
              fsGroup: 1000
            containers:
            - name: node
              image: mpioperator/openmpi:v0.8.2
              command:
              - sh
              - "-c"
              - "trap 'kill $!; wait $!; exit 143' TERM; \"$@\" & wait $!"
              - sh
              - /usr/sbin/sshd
              args:
              - "-De"
              - "-f"
              - /home/mpiuser/.sshd_config
              readinessProbe:
                initialDelaySeconds: 5
                tcpSocket:
                  port: 2222
              securityContext:
                runAsUser: 1000
              volumeMounts:
              - name: mpi-ssh-auth
                mountPath: /home/mpiuser/.ssh
            volumes:
            - name: mpi-ssh-auth
              secret:
                defaultMode: 256
                items:
                - key: ssh-privatekey
                  mode: 416
                  path: id_rsa
                - key: ssh-publickey
                  mode: 420
                  path: id_rsa.pub
                - key: ssh-publickey
                  mode: 420
                  path: authorized_keys
                secretName: simulate-mpi-ssh-auth
  - name: launcher
    dependsOn:
    - name: node
      status: Ready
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
        podFailurePolicy:
          rules:
          - action: FailJob
            onPodConditions:
            - type: DisruptionTarget
              status: "True"
        podReplacementPolicy: Failed
        template:
          spec:
            restartPolicy: Never
            securityContext:
              fsGroup: 1000
            initContainers:
            - name: await-workers
              image: mpioperator/openmpi:v0.8.2
              command:
              - sh
              - "-c"
              - |
                tries=30
                grep '^[a-z][^ :]*[.]' /etc/mpi/hostfile | while IFS=': ' read -r host _; do
                  while [ "$tries" -gt 0 ] && ssh -n -o BatchMode=yes -o ConnectTimeout=5 "$host" true 2>&1 | grep '^ssh: '; do
                    tries=$((tries - 1))
                    sleep 2
                  done
                done
              securityContext:
                runAsUser: 1000
              volumeMounts:
              - name: mpi-hostfile
                mountPath: /etc/mpi
            containers:
            - name: node
              image: mpioperator/openmpi:v0.8.2
              command:
              - mpirun
              - /home/mpiuser/simulate
              - "--resume"
              env:
              - name: OMPI_MCA_orte_default_hostfile
                value: /etc/mpi/hostfile
              - name: OMPI_MCA_orte_keep_fqdn_hostnames
                value: "true"
              - name: OMPI_MCA_orte_set_default_slots
                value: "1"
              - name: OMPI_MCA_plm_rsh_args
                value: "-o ConnectionAttempts=10"
              - name: PRTE_MCA_prte_default_hostfile
                value: /etc/mpi/hostfile
              - name: PRTE_MCA_prte_set_default_slots
                value: "1"
              - name: PRTE_MCA_plm_ssh_args
                value: "-o ConnectionAttempts=10"
              securityContext:
                runAsUser: 1000
              volumeMounts:
              - name: mpi-ssh-auth
                mountPath: /home/mpiuser/.ssh
              - name: mpi-hostfile
                mountPath: /etc/mpi
            volumes:
            - name: mpi-ssh-auth
              secret:
                defaultMode: 256
                items:
                - key: ssh-privatekey
                  mode: 416
                  path: id_rsa
                - key: ssh-publickey
                  mode: 420
                  path: id_rsa.pub
                - key: ssh-publickey
                  mode: 420
                  path: authorized_keys
                secretName: simulate-mpi-ssh-auth
            - name: mpi-hostfile
              configMap:
                name: simulate-mpi-hostfile
                items:
                - key: hostfile
                  mode: 292
                  path: hostfile
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: pretrain
  namespace: ml
  annotations:
    trainrender/source: TrainJob/pretrain
spec:
  failurePolicy:
    maxRestarts: 3
    restartStrategy: BlockingRecreate
    rules:
    - name: deadline
      action: FailJobSet
      onJobFailureReasons:
      - DeadlineExceeded
    - name: trainrender_eviction
      action: RestartJobSetAndIgnoreMaxRestarts
      onJobFailureMessagePatterns:
      - has condition DisruptionTarget
      onJobFailureReasons:
      - PodFailurePolicy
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
        backoffLimit: 0
        completionMode: Indexed
        completions: 4
        parallelism: 4
        podFailurePolicy:
          rules:
          - action: FailJob
            onPodConditions:
            - type: DisruptionTarget
              status: "True"
        podReplacementPolicy: Failed
        template:
          spec:
            restartPolicy: Never
            containers:
            - name: node
              image: pytorch/pytorch:2.13.0-cuda13.0-cudnn9-runtime
              command:
              - torchrun
              - train.py
              - "--checkpoints=s3://example/pretrain"
              env:
              - name: PET_NNODES
                value: "4"
              - name: PET_NPROC_PER_NODE
                value: "1"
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
