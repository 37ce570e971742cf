"""With --until-shrunk, a world of three goes on summing until it loses a node."""

import socket
import sys
import time

import torch
import torch.distributed as dist


def summed():
    total = torch.tensor(dist.get_rank() + 1)
    dist.all_reduce(total)
    return total.item()


dist.init_process_group("gloo")
while "--until-shrunk" in sys.argv and dist.get_world_size() == 3:
    print(f"training with sum={summed()}", flush=True)
    time.sleep(0.2)
sys.stdout.write(f"RESULT rank={dist.get_rank()} sum={summed()} host={socket.gethostname()}\n")
sys.stdout.flush()
dist.barrier()
dist.destroy_process_group()
