"""Fit a line with JAX. Each process has data of its own, and together they find the slope 3."""

import os
import sys

try:
    import jax
    from jax.experimental.multihost_utils import process_allgather
except ModuleNotFoundError as error:
    sys.exit(f"{error}. On this machine the job's image is not used, so run: pip install jax")

rank, size = int(os.environ["JAX_PROCESS_ID"]), int(os.environ["JAX_NUM_PROCESSES"])
jax.distributed.initialize(os.environ["JAX_COORDINATOR_ADDRESS"], size, rank)

x = jax.random.normal(jax.random.key(rank), (64,))
gradient = jax.grad(lambda slope: ((slope * x - 3 * x) ** 2).mean())
slope = 0.0
for _ in range(50):
    slope -= 0.1 * process_allgather(gradient(slope)).mean()

print(f"rank {rank} of {size} found the slope {slope:.1f}")
