"""Define what a local run depends on, apart from the job."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from trainrender.kube.quantity import Quantity


class Choices(NamedTuple):
    """Choices are what the command line says of a run."""

    job: str | None
    nodes: int | None
    processes: int | None
    env: Mapping[str, str]
    mounts: Mapping[str, str]  # the absolute path here that stands in for each path in a container


class Machine(NamedTuple):
    """A Machine holds what the processes need to know of the one that they will run on."""

    environment: Mapping[str, str]  # the caller's
    working_folder: str
    scratch: str  # a folder that is not made yet
    capacity: Mapping[str, Quantity]  # which a container with no limit has for one
    is_root: bool
    free_port: Callable[[], int]
