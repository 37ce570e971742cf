"""This package has one module for each ML policy, which gives a JobSet what that framework's launcher needs."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Protocol, cast

from trainrender.documents import Document
from trainrender.frameworks.steps.trainer import Request
from trainrender.kube.schema import Schema
from trainrender.plan.plan import Plan


class Framework(Protocol):
    """Each framework is a module of this package with these four members."""

    @property
    def SCHEMA(self) -> Schema:
        """Describe its settings under a runtime's mlPolicy."""

    @property
    def RESERVED(self) -> tuple[str, ...]:
        """Name the variables that a TrainJob may not set."""

    def apply(self, plan: Plan, request: Request) -> None:
        """Place the TrainJob's trainer, set the counts and variables, and record the nodes on the plan."""

    def recover(self, plan: Plan, objects: Sequence[Document]) -> bool:
        """Tell whether `apply` has made this finished JobSet, and if so record on its plan what `apply` had."""


# Each is the name of a module here, and its key under a runtime's mlPolicy.
FRAMEWORKS = ("torch", "mpi", "jax", "xgboost", "paddle")


@cache
def load_framework(name: str) -> Framework:
    """Import one framework. Most runs need only one."""
    return cast(Framework, import_module(f"{__name__}.{name}"))
