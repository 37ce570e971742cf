"""Reads a TrainJob's variables, or else a JAXJob's."""

import socket
from os import environ as env

import jax
from jax.experimental.multihost_utils import process_allgather

if "JAX_PROCESS_ID" in env:
    jax.distributed.initialize(
        env["JAX_COORDINATOR_ADDRESS"], int(env["JAX_NUM_PROCESSES"]), int(env["JAX_PROCESS_ID"])
    )
else:
    jax.distributed.initialize(
        f"{env['COORDINATOR_ADDRESS']}:{env['COORDINATOR_PORT']}", int(env["NUM_PROCESSES"]), int(env["PROCESS_ID"])
    )
total = process_allgather(jax.numpy.array(jax.process_index() + 1)).sum()
print(f"RESULT rank={jax.process_index()} sum={total} host={socket.gethostname()}", flush=True)
