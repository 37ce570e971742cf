"""Print what jax.distributed.initialize() works out from each of the environments on standard input.

Nothing here can reach a network: there is no metadata server to ask, names resolve from the input, and the
coordinator's service and client are stand-ins.
"""

import json
import os
import socket
import sys
from unittest import mock


def refuse_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        raise RuntimeError(f"{event} was tried")


def detect(env, addresses):
    from jax._src import distributed
    from jax._src.clusters import cloud_tpu_cluster, cluster

    state = distributed.State()
    with (
        mock.patch.dict(os.environ, env, clear=True),
        mock.patch.object(cloud_tpu_cluster, "get_metadata", return_value=("", 404)),
        mock.patch.object(cloud_tpu_cluster, "running_in_cloud_tpu_vm", True),
        mock.patch.object(cluster, "running_in_cloud_tpu_vm", True),
        mock.patch.object(socket, "gethostbyname", addresses.__getitem__),
        mock.patch.object(distributed, "_jax"),
    ):
        state.initialize()
    return [state.coordinator_address, state.num_processes, state.process_id]


sys.addaudithook(refuse_network)
request = json.load(sys.stdin)
print(json.dumps([detect(env, request["addresses"]) for env in request["environments"]]))
