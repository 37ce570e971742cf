apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: sft
  annotations:
    trainrender/source: TrainJob/sft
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
        completions: 4
        parallelism: 4
        template:
          spec:
            restartPolicy: OnFailure
            containers:
            - name: node
              image: example.com/accelerate:1
              command:
              - accelerate
              - launch
              - "--multi_gpu"
              - "--num_machines=4"
              - "--num_processes=32"
              - "--machine_rank=$(NODE_RANK)"
              - "--main_process_ip=sft-node-0-0.sft"
              - "--main_process_port=29500"
              args:
              - train.py
              - "--prompt={{ stays text }}"
              env:
              - name: NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              resources:
                limits:
                  nvidia.com/gpu: "8"
