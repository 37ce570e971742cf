apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: line
  annotations:
    trainrender/source: TrainJob/line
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
              image: pytorch/pytorch:2.13.0-cuda13.0-cudnn9-runtime
              command:
              - torchrun
              - "--no-python"
              - python
              - "-c"
              - |
                import torch

                torch.distributed.init_process_group("gloo")
                model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1))
                optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
                x = torch.randn(64, 1)
                for _ in range(200):
                    optimizer.zero_grad()
                    (model(x) - 3 * x).square().mean().backward()
                    optimizer.step()
                print(f"{torch.distributed.get_world_size()} nodes found the slope {model.module.weight.item():.1f}")
                torch.distributed.destroy_process_group()
              env:
              - name: PET_NNODES
                value: "2"
              - name: PET_NPROC_PER_NODE
                value: "1"
              - name: PET_NODE_RANK
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: PET_MASTER_ADDR
                value: line-node-0-0.line
              - name: PET_MASTER_PORT
                value: "29500"
              ports:
              - containerPort: 29500
