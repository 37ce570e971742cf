apiVersion: v1
kind: ConfigMap
metadata:
  name: allreduce-mpi-hostfile
  namespace: ml
  annotations:
    trainrender/source: TrainJob/allreduce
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
  namespace: ml
  annotations:
    trainrender/source: TrainJob/allreduce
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
