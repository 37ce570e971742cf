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
        labels:
          trainer.kubeflow.org/trainjob-ancestor-step: trainer
      spec:
        completionMode: Indexed
        completions: 2
        parallelism: 2
        template:
          spec:
            restartPolicy: OnFailure
            containers:
            - name: node
              image: nvcr.io/nvidia/jax:25.10-py3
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
              - containerPort: 29500
