# Other objects pass through as they are, comments included.
apiVersion: v1
kind: ConfigMap
metadata:
  name: sweep-settings
data:
  settings.toml: |
    learning_rate = 1e-4
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: sweep
  annotations:
    trainrender/source: TrainJob/sweep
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
  replicatedJobs:
  - name: node
    replicas: 1
    template:
      metadata:
        labels:
          trainer.kubeflow.org/trainjob-ancestor-step: trainer
      spec:
        completionMode: Indexed
        completions: 2
        parallelism: 2
        template:
          spec:
            nodeSelector:
              example.com/pool: gpu
            restartPolicy: OnFailure
            containers:
            - name: node
              image: nvcr.io/nvidia/jax:25.10-py3
              command:
              - python
              - train.py
              - "--settings"
              - /etc/sweep/settings.toml
              env:
              - name: JAX_NUM_PROCESSES
                value: "2"
              - name: JAX_PROCESS_ID
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: JAX_COORDINATOR_ADDRESS
                value: sweep-node-0-0.sweep:29500
              ports:
              - containerPort: 29500
              volumeMounts:
              - name: settings
                mountPath: /etc/sweep
            volumes:
            - name: settings
              configMap:
                name: sweep-settings
