"""Stands in for torchrun and Paddle's launcher, which are too slow under emulation. It reads the variables that they do.

Each node sends its name and rank to the first, and all of them print the whole list.
"""

import socket
import time
from os import environ as env

if "PADDLE_MASTER" in env:
    # Paddle has no ranks yet. The node that has the master's address serves the rest.
    host, port = env["PADDLE_MASTER"].split(":")
    count, me = int(env["PADDLE_NNODES"]), socket.gethostname()
    is_first = host == socket.gethostbyname(me)
else:
    host, port = env["PET_MASTER_ADDR"], env["PET_MASTER_PORT"]
    count, me = int(env["PET_NNODES"]), f"{socket.gethostname()}={env['PET_NODE_RANK']}"
    is_first = env["PET_NODE_RANK"] == "0"


def connect():
    while True:
        try:
            return socket.create_connection((host, int(port)))
        except OSError:  # the first node is not in DNS yet, or not listening
            time.sleep(1)


if is_first:
    server = socket.create_server(("", int(port)))
    peers = [server.accept()[0] for _ in range(count - 1)]
    everyone = " ".join(sorted([me, *(peer.makefile().readline().strip() for peer in peers)]))
    server.close()
    for peer in peers:
        peer.sendall(f"{everyone}\n".encode())
else:
    first = connect()
    first.sendall(f"{me}\n".encode())
    everyone = first.makefile().readline().strip()
print("MET", everyone, flush=True)
