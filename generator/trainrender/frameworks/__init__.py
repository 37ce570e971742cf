"""This package has one module for each ML policy, which gives a JobSet what that framework's launcher needs."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Protocol

from trainrender.frameworks import jax, mpi, paddle, torch, xgboost
from trainrender.frameworks.steps.trainer import Request
from trainrender.kube.schema import Schema
from trainrender.plan.plan import Plan


class Framework(Protocol):
    """Each framework is a module of this package with these three members."""

    @property
    def SCHEMA(self) -> Schema:
        """Describe its settings under a runtime's mlPolicy."""

    @property
    def RESERVED(self) -> tuple[str, ...]:
        """Name the variables that a TrainJob may not set."""

    def apply(self, plan: Plan, request: Request) -> None:
        """Place the TrainJob's trainer, set the counts and variables, and record the nodes on the plan."""


# By their keys under a runtime's mlPolicy.
FRAMEWORKS: Mapping[str, Framework] = MappingProxyType(
    {"torch": torch, "mpi": mpi, "jax": jax, "xgboost": xgboost, "paddle": paddle}
)
