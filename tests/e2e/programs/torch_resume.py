"""Takes six steps, and saves each. A run that began at the start goes no further than step 3, until it is killed."""

import time
from pathlib import Path

import torch
import torch.distributed as dist

CHECKPOINT = Path("/checkpoints/last.pt")

dist.init_process_group("gloo")
start, total = torch.load(CHECKPOINT) if CHECKPOINT.exists() else (0, 0)
print(f"starting after step {start}", flush=True)
for step in range(start + 1, 7):
    part = torch.tensor(step * (dist.get_rank() + 1))
    dist.all_reduce(part)
    total += part.item()
    if dist.get_rank() == 0:
        torch.save((step, total), CHECKPOINT)
    dist.barrier()
    print(f"saved step {step}", flush=True)
    while (start, step) == (0, 3):
        dist.barrier()
        time.sleep(0.2)
print(f"total={total}", flush=True)
dist.destroy_process_group()
