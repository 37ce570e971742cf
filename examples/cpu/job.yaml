# Two nodes fit a line together. It needs no GPU and no image of your own, so it runs on any cluster with JobSet.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: line
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    numNodes: 2
    numProcPerNode: 1
    command:
      - torchrun
      - --no-python
      - python
      - -c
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
