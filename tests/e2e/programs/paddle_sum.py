import socket

import paddle
import paddle.distributed as dist

dist.init_parallel_env()
total = paddle.to_tensor([dist.get_rank() + 1.0])
dist.all_reduce(total)
print(f"RESULT rank={dist.get_rank()} sum={int(total.item())} host={socket.gethostname()}", flush=True)
