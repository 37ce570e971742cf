"""Look at this machine, and find free ports on it."""

import os
import secrets
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from trainrender.kube.quantity import parse
from trainrender.local.choices import Machine


@contextmanager
def this_machine(job_name: str) -> Iterator[Machine]:
    """Describe this machine. Its free ports are held until the block ends, so that none is given twice."""
    temporary = tempfile.gettempdir()
    capacity = {
        "cpu": os.cpu_count() or 1,
        "memory": os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        "ephemeral-storage": shutil.disk_usage(temporary).total,
    }
    with ExitStack() as held:

        def free_port() -> int:
            holder = held.enter_context(socket.socket())
            holder.bind(("", 0))  # as a framework's server binds every address. Nothing listens here
            return int(holder.getsockname()[1])

        yield Machine(
            environment=os.environ,
            working_folder=os.getcwd(),
            scratch=os.path.join(temporary, f"trainrender-{job_name}-{secrets.token_hex(4)}"),
            capacity={name: parse(amount) for name, amount in capacity.items()},
            is_root=os.geteuid() == 0,
            free_port=free_port,
        )
