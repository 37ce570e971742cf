# A LoRA fine-tune on the chats in data/train.jsonl. Both nodes mount the claim that the adapter is saved to.
# With no GPU, set ACCELERATE_USE_CPU=true, or each node trains alone.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: lora
  annotations:
    trainrender/files: data
    trainrender/mounts: "/checkpoints: checkpoints"
spec:
  runtimeRef:
    name: trl-distributed
  trainer:
    numNodes: 2
    command: [torchrun, -m, trl.scripts.sft]
    args:
      - --model_name_or_path=HuggingFaceTB/SmolLM2-135M-Instruct
      - --dataset_name=/code/data
      - --output_dir=/checkpoints/lora
      - --use_peft
      - --learning_rate=3e-3
      - --num_train_epochs=2
      - --per_device_train_batch_size=2
      - --logging_steps=1
      - --bf16=false # TRL's default needs a recent GPU
    resourcesPerNode:
      limits:
        nvidia.com/gpu: 1
