apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: pretrain
  annotations:
    trainrender/source: TrainJob/pretrain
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
    replicas: 2
    template:
      metadata:
        annotations:
          alpha.jobset.sigs.k8s.io/exclusive-topology: cloud.google.com/gke-nodepool
        labels:
          trainer.kubeflow.org/trainjob-ancestor-step: trainer
      spec:
        completionMode: Indexed
        completions: 4
        parallelism: 4
        template:
          spec:
            dnsPolicy: ClusterFirstWithHostNet
            hostNetwork: true
            nodeSelector:
              cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
              cloud.google.com/gke-tpu-topology: "4x4"
            restartPolicy: OnFailure
            containers:
            - name: node
              image: us-docker.pkg.dev/cloud-tpu-images/jax-ai-image/tpu:jax0.8.1-rev1
              command:
              - python
              - train.py
              env:
              - name: MEGASCALE_NUM_SLICES
                value: "2"
              - name: MEGASCALE_SLICE_ID
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.labels['jobset.sigs.k8s.io/job-index']"
              - name: MEGASCALE_COORDINATOR_ADDRESS
                value: pretrain-node-0-0.pretrain
              - name: JAX_NUM_PROCESSES
                value: "8"
              - name: JAX_COORDINATOR_ADDRESS
                value: pretrain-node-0-0.pretrain:29500
              ports:
              - containerPort: 8471
              - containerPort: 8080
              - containerPort: 29500
              resources:
                limits:
                  google.com/tpu: "4"
