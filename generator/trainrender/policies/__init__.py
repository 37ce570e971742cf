"""The ML policies: what each framework's launcher needs from a JobSet."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Protocol

from trainrender.kube.schema import Schema
from trainrender.plan import Plan
from trainrender.policies import jax, mpi, paddle, torch, xgboost
from trainrender.policies.trainer import Request


class Policy(Protocol):
    """A module in this package."""

    @property
    def SCHEMA(self) -> Schema:
        """Of its settings, under a runtime's mlPolicy."""

    @property
    def RESERVED(self) -> tuple[str, ...]:
        """The variables that a TrainJob may not set."""

    def apply(self, plan: Plan, request: Request) -> None:
        """Place the TrainJob's trainer, set the counts and variables, and record the nodes on the plan."""


POLICIES: Mapping[str, Policy] = MappingProxyType(
    {"torch": torch, "mpi": mpi, "jax": jax, "xgboost": xgboost, "paddle": paddle}
)
