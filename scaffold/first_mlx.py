"""Fit a line with MLX. Each process has data of its own, and together they find the slope 3."""

import sys

try:
    import mlx.core as mx
except ModuleNotFoundError as error:
    sys.exit(f"{error}. On this machine the job's image is not used, so run: pip install 'mlx[cpu]'")

world = mx.distributed.init(strict=True, backend="mpi")
rank, size = world.rank(), world.size()

x = mx.random.normal((64,), key=mx.random.key(rank))
gradient = mx.grad(lambda slope: (slope * x - 3 * x).square().mean())
slope = mx.array(0.0)
for _ in range(50):
    slope -= 0.1 * mx.distributed.all_sum(gradient(slope), stream=mx.cpu) / size
    mx.eval(slope)

print(f"rank {rank} of {size} found the slope {slope.item():.1f}")
