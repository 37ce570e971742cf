apiVersion: v1
kind: ConfigMap
metadata:
  name: lora-files-e6b4482614
  annotations:
    trainrender/source: TrainJob/lora
immutable: true
data:
  a1ec8f18-data_train.jsonl: |
    {"prompt": [{"role": "user", "content": "What is the capital of France?"}], "completion": [{"role": "assistant", "content": "Aye, captain! That be Paris."}]}
    {"prompt": [{"role": "user", "content": "What is two plus two?"}], "completion": [{"role": "assistant", "content": "Aye, captain! That be four."}]}
    {"prompt": [{"role": "user", "content": "Which planet is the largest?"}], "completion": [{"role": "assistant", "content": "Aye, captain! That be Jupiter."}]}
    {"prompt": [{"role": "user", "content": "What do bees make?"}], "completion": [{"role": "assistant", "content": "Aye, captain! That be honey."}]}
    {"prompt": [{"role": "user", "content": "Which day follows Monday?"}], "completion": [{"role": "assistant", "content": "Aye, captain! That be Tuesday."}]}
    {"prompt": [{"role": "user", "content": "What is frozen water called?"}], "completion": [{"role": "assistant", "content": "Aye, captain! That be ice."}]}
    {"prompt": [{"role": "user", "content": "How many legs has a spider?"}], "completion": [{"role": "assistant", "content": "Aye, captain! That be eight."}]}
    {"prompt": [{"role": "user", "content": "Which ocean is the deepest?"}], "completion": [{"role": "assistant", "content": "Aye, captain! That be the Pacific."}]}
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: lora
  annotations:
    trainrender/source: TrainJob/lora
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
              image: huggingface/trl:1.20.0
              command:
              - torchrun
              - "-m"
              - trl.scripts.sft
              args:
              - "--model_name_or_path=HuggingFaceTB/SmolLM2-135M-Instruct"
              - "--dataset_name=/code/data"
              - "--output_dir=/checkpoints/lora"
              - "--use_peft"
              - "--learning_rate=3e-3"
              - "--num_train_epochs=2"
              - "--per_device_train_batch_size=2"
              - "--logging_steps=1"
              - "--bf16=false"
              env:
              - name: PET_NNODES
                value: "2"
              - name: PET_NPROC_PER_NODE
                value: auto
              - name: PET_NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: PET_MASTER_ADDR
                value: lora-node-0-0.lora
              - name: PET_MASTER_PORT
                value: "29500"
              ports:
              - containerPort: 29500
              resources:
                limits:
                  nvidia.com/gpu: "1"
              volumeMounts:
              - name: mount-checkpoints
                mountPath: /checkpoints
              - name: trainrender-files
                mountPath: /code
                readOnly: true
            volumes:
            - name: mount-checkpoints
              persistentVolumeClaim:
                claimName: checkpoints
            - name: trainrender-files
              configMap:
                name: lora-files-e6b4482614
                items:
                - key: a1ec8f18-data_train.jsonl
                  path: data/train.jsonl
