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
  volumeClaimPolicies:
  - retentionPolicy:
      whenDeleted: Delete
    templates:
    - metadata:
        name: initializer
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: "20Gi"
      status: {}
  replicatedJobs:
  - name: dataset-initializer
    replicas: 1
    template:
      metadata:
        labels:
          trainer.kubeflow.org/trainjob-ancestor-step: dataset-initializer
      spec:
        completionMode: Indexed
        completions: 1
        parallelism: 1
        template:
          spec:
            restartPolicy: OnFailure
            containers:
            - name: dataset-initializer
              image: ghcr.io/kubeflow/trainer/dataset-initializer:v2.3.0
              env:
              - name: STORAGE_URI
                value: hf://tatsu-lab/alpaca
              volumeMounts:
              - name: initializer
                mountPath: /workspace
  - name: model-initializer
    replicas: 1
    template:
      metadata:
        labels:
          trainer.kubeflow.org/trainjob-ancestor-step: model-initializer
      spec:
        completionMode: Indexed
        completions: 1
        parallelism: 1
        template:
          spec:
            restartPolicy: OnFailure
            containers:
            - name: model-initializer
              image: ghcr.io/kubeflow/trainer/model-initializer:v2.3.0
              env:
              - name: STORAGE_URI
                value: hf://meta-llama/Llama-3.2-3B-Instruct
              volumeMounts:
              - name: initializer
                mountPath: /workspace
  - name: node
    dependsOn:
    - name: dataset-initializer
      status: Complete
    - name: model-initializer
      status: Complete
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
            containers:
            - name: node
              image: ghcr.io/kubeflow/trainer/torchtune-trainer:v2.3.0
              command:
              - tune
              - run
              - "--rdzv_endpoint=demo-node-0-0.demo:29500"
              - full_finetune_distributed
              - "--config"
              - llama3_2/3B_full
              - output_dir=/workspace/output
              - tokenizer.path=/workspace/model/original/tokenizer.model
              - checkpointer.checkpoint_dir=/workspace/model
              env:
              - name: PET_NNODES
                value: "1"
              - name: PET_NPROC_PER_NODE
                value: auto
              - name: PET_NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              ports:
              - containerPort: 29500
              resources:
                limits:
                  nvidia.com/gpu: "2"
              volumeMounts:
              - name: initializer
                mountPath: /workspace
