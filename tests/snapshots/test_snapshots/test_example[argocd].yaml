apiVersion: v1
kind: Secret
metadata:
  name: allreduce-mpi-ssh-auth
  annotations:
    trainrender/source: TrainJob/allreduce
  labels:
    kueue.x-k8s.io/queue-name: gpu
immutable: true
type: kubernetes.io/ssh-auth
data:
  ssh-privatekey: LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtFWS0tLS0tCk1JSGNBZ0VCQkVJQWVKTU5CNktva2xlZjBqeVhrUTBRSmtudEU4a1FhcVplOG1BYXI3RVdqaXFCTjNtWnJ0dzkKRUxzRCtqd3VTaXhETUNxa1hRR2lNVVZpZ0lSaXhOSGw0cjZnQndZRks0RUVBQ09oZ1lrRGdZWUFCQUVReWh5agpNVUx1dVE0MnFhaEhTdHpRbUtMWExKclc2MEtxK3hzWGhPTmpOTkxja09vQldKenVwUUxXVEtNMENQUlluZjVpCnMvVVhnT0E5ZGdCd0l2cmtzZ0FnZ041Z2RSdE5YV1J0dVRxZUFSTkhqQmtQcmFIUUNRKzFFK0pNeG9IOS9pRlYKbGtWVkxWNkx1MElvWjVJSFpJMFRwSXdtbU9aLzdxZE5jWkprUmxIUnh3PT0KLS0tLS1FTkQgRUMgUFJJVkFURSBLRVktLS0tLQo=
  ssh-publickey: ZWNkc2Etc2hhMi1uaXN0cDUyMSBBQUFBRTJWalpITmhMWE5vWVRJdGJtbHpkSEExTWpFQUFBQUlibWx6ZEhBMU1qRUFBQUNGQkFFUXloeWpNVUx1dVE0MnFhaEhTdHpRbUtMWExKclc2MEtxK3hzWGhPTmpOTkxja09vQldKenVwUUxXVEtNMENQUlluZjVpcy9VWGdPQTlkZ0J3SXZya3NnQWdnTjVnZFJ0TlhXUnR1VHFlQVJOSGpCa1ByYUhRQ1ErMUUrSk14b0g5L2lGVmxrVlZMVjZMdTBJb1o1SUhaSTBUcEl3bW1PWi83cWROY1pKa1JsSFJ4dz09Cg==
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: allreduce-mpi-hostfile
  annotations:
    trainrender/source: TrainJob/allreduce
  labels:
    kueue.x-k8s.io/queue-name: gpu
data:
  hostfile: |
    allreduce-node-0-0.allreduce slots=1
    allreduce-node-0-1.allreduce slots=1
    allreduce-launcher-0-0 slots=1
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: allreduce
  annotations:
    trainrender/source: TrainJob/allreduce
  labels:
    kueue.x-k8s.io/queue-name: gpu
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
  - name: node
    replicas: 1
    template:
      spec:
        completionMode: Indexed
        completions: 2
        parallelism: 2
        template:
          spec:
            restartPolicy: OnFailure
            securityContext:
              fsGroup: 1000
            containers:
            - name: node
              image: mpioperator/openmpi:v0.8.2
              command:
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
                secretName: allreduce-mpi-ssh-auth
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
        completionMode: Indexed
        completions: 1
        parallelism: 1
        template:
          spec:
            restartPolicy: OnFailure
            securityContext:
              fsGroup: 1000
            containers:
            - name: node
              image: mpioperator/openmpi:v0.8.2
              command:
              - mpirun
              - hostname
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
                secretName: allreduce-mpi-ssh-auth
            - name: mpi-hostfile
              configMap:
                name: allreduce-mpi-hostfile
                items:
                - key: hostfile
                  mode: 292
                  path: hostfile
