"""Fit a line with PaddlePaddle. Each process has data of its own, and together they find the slope 3."""

import paddle

paddle.distributed.init_parallel_env()
rank, size = paddle.distributed.get_rank(), paddle.distributed.get_world_size()

x = paddle.randn([64])
slope = paddle.zeros([1])
for _ in range(50):
    gradient = (2 * x * (slope * x - 3 * x)).mean(keepdim=True)
    if size > 1:
        paddle.distributed.all_reduce(gradient)
    slope -= 0.1 * gradient / size

print(f"rank {rank} of {size} found the slope {slope.item():.1f}")
