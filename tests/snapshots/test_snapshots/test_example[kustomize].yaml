apiVersion: v1
kind: Secret
metadata:
  name: train-mpi-ssh-auth
  annotations:
    trainrender/source: TrainJob/train
immutable: true
type: kubernetes.io/ssh-auth
data:
  ssh-privatekey: LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtFWS0tLS0tCk1JSGNBZ0VCQkVJQmt6MWRmRWJXMGxGNEtlYk5yaTQ5QnFrSHFKeUZpM3E4aGp4eXNtdkhrMVdjc0pWQllYVjEKdnNmU1RKa3JPeFJpQnRIYlJzS3pNb3RoYkp4RFRiT2pQVktnQndZRks0RUVBQ09oZ1lrRGdZWUFCQUJEcXRSYQpZdDJZMm1ZaHRqR3FQVDVmOEs2WHplTHFDVER1UWlkWnVOL2swZEhsRStvb2xhS3F2N2g4aXE2bC9SUjd5V2RECmxxTEJwR0hNKzFVZGl0VlZZUUJ0MU1KUHk4alJVUXR2TUJPcTEzdzFlRUdmQXVodkxpZ2FnMGFON3A1REp3bGkKaEdZWTlSMUdyWm90Yy9OTEJTaWpMcXp6VFpSMkN4cHlxSHY3bG8ySVhBPT0KLS0tLS1FTkQgRUMgUFJJVkFURSBLRVktLS0tLQo=
  ssh-publickey: ZWNkc2Etc2hhMi1uaXN0cDUyMSBBQUFBRTJWalpITmhMWE5vWVRJdGJtbHpkSEExTWpFQUFBQUlibWx6ZEhBMU1qRUFBQUNGQkFCRHF0UmFZdDJZMm1ZaHRqR3FQVDVmOEs2WHplTHFDVER1UWlkWnVOL2swZEhsRStvb2xhS3F2N2g4aXE2bC9SUjd5V2REbHFMQnBHSE0rMVVkaXRWVllRQnQxTUpQeThqUlVRdHZNQk9xMTN3MWVFR2ZBdWh2TGlnYWcwYU43cDVESndsaWhHWVk5UjFHclpvdGMvTkxCU2lqTHF6elRaUjJDeHB5cUh2N2xvMklYQT09Cg==
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: train-mpi-hostfile
  annotations:
    trainrender/source: TrainJob/train
data:
  hostfile: |
    train-node-0-0.train slots=1
    train-launcher-0-0 slots=1
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: train
  annotations:
    trainrender/source: TrainJob/train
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
        completions: 1
        parallelism: 1
        template:
          spec:
            restartPolicy: OnFailure
            securityContext:
              fsGroup: 1000
            containers:
            - name: node
              image: example.com/train:latest
              command:
              - /usr/sbin/sshd
              args:
              - "-De"
              - "-f"
              - /home/mpiuser/.sshd_config
              env:
              - name: EPOCHS
                valueFrom:
                  configMapKeyRef:
                    name: settings
                    key: EPOCHS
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
                secretName: train-mpi-ssh-auth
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
              image: example.com/train:latest
              command:
              - mpirun
              - "-x"
              - EPOCHS
              - "./train"
              env:
              - name: EPOCHS
                valueFrom:
                  configMapKeyRef:
                    name: settings
                    key: EPOCHS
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
                secretName: train-mpi-ssh-auth
            - name: mpi-hostfile
              configMap:
                name: train-mpi-hostfile
                items:
                - key: hostfile
                  mode: 292
                  path: hostfile
