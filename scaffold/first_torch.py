"""Fit a line with PyTorch. Each process has data of its own, and together they find the slope 3."""

import os
import sys

try:
    import torch
except ModuleNotFoundError as error:
    sys.exit(f"{error}. On this machine the job's image is not used, so run: pip install torch")

# Gloo works anywhere. Once each process has a GPU to itself, "nccl" is much faster.
torch.distributed.init_process_group("gloo")
gpus = torch.cuda.device_count()
device = f"cuda:{int(os.environ['LOCAL_RANK']) % gpus}" if gpus else "cpu"

model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1).to(device))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
x = torch.randn(64, 1, device=device)
for _ in range(50):
    optimizer.zero_grad()
    (model(x) - 3 * x).square().mean().backward()
    optimizer.step()

rank, size = torch.distributed.get_rank(), torch.distributed.get_world_size()
print(f"rank {rank} of {size} found the slope {model.module.weight.item():.1f}")
torch.distributed.destroy_process_group()
