"""Fit a line with DeepSpeed. Each process has data of its own, and together they find the slope 3."""

import sys

try:
    import deepspeed
    import torch
    from mpi4py import MPI
except ModuleNotFoundError as error:
    sys.exit(f"{error}. On this machine the job's image is not used, so run: pip install torch deepspeed mpi4py")

# On CPUs, DeepSpeed would first spend minutes compiling an extension that this script can do without.
deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False

# Gloo works anywhere. Once each process has a GPU to itself, "nccl" is much faster.
deepspeed.init_distributed("gloo")
rank, size = MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size

model = torch.nn.Linear(1, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
engine, *_ = deepspeed.initialize(model=model, optimizer=optimizer, config={"train_micro_batch_size_per_gpu": 64})
x = torch.randn(64, 1, device=engine.device)
for _ in range(50):
    engine.backward((engine(x) - 3 * x).square().mean())
    engine.step()

print(f"rank {rank} of {size} found the slope {model.weight.item():.1f}")
torch.distributed.destroy_process_group()
