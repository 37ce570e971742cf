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
  replicatedJobs:
  - name: node
    replicas: 1
    template:
      metadata:
        annotations:
          alpha.jobset.sigs.k8s.io/exclusive-topology: cloud.google.com/gke-nodepool
        labels:
          trainer.kubeflow.org/trainjob-ancestor-step: trainer
      spec:
        completionMode: Indexed
        completions: 2
        parallelism: 2
        template:
          spec:
            dnsPolicy: ClusterFirstWithHostNet
            hostNetwork: true
            nodeSelector:
              cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice
              cloud.google.com/gke-tpu-topology: "2x4"
            restartPolicy: OnFailure
            containers:
            - name: node
              image: us-docker.pkg.dev/cloud-tpu-images/jax-ai-image/tpu:jax0.8.1-rev1
              command:
              - train
              env:
              - name: JAX_NUM_PROCESSES
                value: "2"
              - name: JAX_PROCESS_ID
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: JAX_COORDINATOR_ADDRESS
                value: demo-node-0-0.demo:29500
              ports:
              - containerPort: 8471
              - containerPort: 29500
              resources:
                limits:
                  google.com/tpu: "4"
