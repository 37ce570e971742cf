# LoRA on one GPU. The recipe and config follow from the args and the GPU count.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: alpaca
  namespace: ml
spec:
  runtimeRef:
    name: torchtune-llama3.2-1b
  initializer:
    model:
      storageUri: hf://meta-llama/Llama-3.2-1B-Instruct
      secretRef:
        name: hugging-face-token
  trainer:
    command: [tune, run]
    args:
      - model.lora_attn_modules=[q_proj,v_proj]
      - epochs=2
    resourcesPerNode:
      limits:
        nvidia.com/gpu: 1
