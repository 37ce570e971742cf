"""The ML policies: what each framework's launcher needs from a JobSet."""

from functools import cache
from typing import Protocol, cast

from trainrender.kube.schema import Schema
from trainrender.plan import Plan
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


# Each is the name of a module here, and its key under a runtime's mlPolicy.
POLICIES = ("torch", "mpi", "jax", "xgboost", "paddle")


@cache
def policy(name: str) -> Policy:
    """Imported on first use, as most runs need one."""
    return cast(Policy, __import__(f"{__name__}.{name}", fromlist=["apply"]))
