"""This is the table of the job kinds that trainrender renders. A new kind is one module and one row."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from types import MappingProxyType
from typing import NamedTuple, Protocol, cast

from trainrender.documents import Document, Object
from trainrender.findings.log import FindingLog
from trainrender.inputs.trainjob.catalog import Catalog
from trainrender.inputs.trainjob.schemas import API_VERSION, RUNTIME_KINDS
from trainrender.kube.schema import Schema
from trainrender.options import Options
from trainrender.plan.plan import PatchedResources, Plan


class Planner(Protocol):
    """A Planner turns the jobs of one kind into plans."""

    @property
    def schema(self) -> Schema:
        """Describe a whole job of this kind."""

    def plan(
        self, written: Document, catalog: Catalog, options: Options, log: FindingLog, patched: PatchedResources
    ) -> Plan:
        """Validate the job and make its plan. Raises Refusal if its faults leave nothing to plan."""

    def canonical(self, written: Document, jobset: Object | None) -> Document | None:
        """Return the job in the one spelling that no option or runtime has a say in, or None if it is faulty.

        Where an older field's meaning depends on the runtime, the JobSet that the job became stands in for that.
        """

    def recover(self, plan: Plan, objects: Sequence[Document]) -> None:
        """Record on the plan of a finished JobSet what `plan` had recorded. Anyone may have edited the objects."""


class Kind(NamedTuple):
    """A Kind is one row of the table."""

    api_version: str
    module: str  # within this package; it has the kind's PLANNER

    @property
    def planner(self) -> Planner:
        """Import the kind's planner. Most runs need only one."""
        return _load_planner(self.module)


@cache
def _load_planner(module: str) -> Planner:
    return cast(Planner, import_module(f"trainrender.inputs.{module}").PLANNER)


KINDS: Mapping[str, Kind] = MappingProxyType(
    {
        "TrainJob": Kind(API_VERSION, "trainjob.planning"),
        "PyTorchJob": Kind("kubeflow.org/v1", "legacy.pytorchjob"),
        "PaddleJob": Kind("kubeflow.org/v1", "legacy.paddlejob"),
        "TFJob": Kind("kubeflow.org/v1", "legacy.tfjob"),
        "XGBoostJob": Kind("kubeflow.org/v1", "legacy.xgboostjob"),
        "JAXJob": Kind("kubeflow.org/v1", "legacy.jaxjob"),
        "MPIJob": Kind("kubeflow.org/v2beta1", "legacy.mpijob"),
    }
)
# Of every kind that we read: the jobs and their runtimes.
API_VERSIONS: Mapping[str, str] = MappingProxyType(
    {name: kind.api_version for name, kind in KINDS.items()} | dict.fromkeys(RUNTIME_KINDS, API_VERSION)
)
