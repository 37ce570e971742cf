apiVersion: v1
kind: Secret
metadata:
  name: demo-mpi-ssh-auth
  namespace: ml
  annotations:
    trainrender/source: TrainJob/demo
immutable: true
type: kubernetes.io/ssh-auth
data:
  ssh-privatekey: LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtFWS0tLS0tCk1JSGNBZ0VCQkVJQURMVWtCbFh3WktJS0dnOSt2NEpoYWZFNTVrSnZRZllpV3ZLTVc3SmwycWRFQXA4ejBBL0gKOVIyWWJUZFQvdHVPQWdPWkJjcG41U0EwRUhBYzNvTEIrb2lnQndZRks0RUVBQ09oZ1lrRGdZWUFCQURRNnljVQpDNVJwWXBFY2YrUldPYy8yV3U3WEF6MnZTQUdQSTVXVzZWVE4rc0NEcXorMkt2d053aTlmc2JEZGlrQWJYM2cyCnA2MnBVT3lWMUJzc0xwdVNzZ0VzRjR4UkQ0bDJ5UWNFR2gyL3pLUzdkTE54ZnlNWjJVTzIyUEFIalNYb01YbTgKQktjNFRTK0szV2FwODM3UzJTZkl5cysvcEpEWnRMc21teElMZWY2UkxBPT0KLS0tLS1FTkQgRUMgUFJJVkFURSBLRVktLS0tLQo=
  ssh-publickey: ZWNkc2Etc2hhMi1uaXN0cDUyMSBBQUFBRTJWalpITmhMWE5vWVRJdGJtbHpkSEExTWpFQUFBQUlibWx6ZEhBMU1qRUFBQUNGQkFEUTZ5Y1VDNVJwWXBFY2YrUldPYy8yV3U3WEF6MnZTQUdQSTVXVzZWVE4rc0NEcXorMkt2d053aTlmc2JEZGlrQWJYM2cycDYycFVPeVYxQnNzTHB1U3NnRXNGNHhSRDRsMnlRY0VHaDIvektTN2RMTnhmeU1aMlVPMjJQQUhqU1hvTVhtOEJLYzRUUytLM1dhcDgzN1MyU2ZJeXMrL3BKRFp0THNtbXhJTGVmNlJMQT09Cg==
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: demo-mpi-hostfile
  namespace: ml
  annotations:
    trainrender/source: TrainJob/demo
data:
  hostfile: |
    demo-node-0-0.demo slots=1
    demo-launcher-0-0 slots=1
---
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
                secretName: demo-mpi-ssh-auth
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
              - train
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
                secretName: demo-mpi-ssh-auth
            - name: mpi-hostfile
              configMap:
                name: demo-mpi-hostfile
                items:
                - key: hostfile
                  mode: 292
                  path: hostfile
