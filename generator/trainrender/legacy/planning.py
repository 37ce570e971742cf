"""From a job of a legacy kind to its plan."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Protocol

from trainrender.annotations import rendered_name
from trainrender.documents import Document, Object
from trainrender.findings import Refusal
from trainrender.kube.check import check
from trainrender.legacy import jaxjob, mpijob, paddlejob, pytorchjob, roles, runpolicy, tfjob, xgboostjob
from trainrender.legacy.leftovers import warn_of_leftovers
from trainrender.legacy.leniency import normalised
from trainrender.legacy.shape import Shape
from trainrender.options import Options
from trainrender.plan import Plan


class Kind(Protocol):
    """A module in this package."""

    @property
    def SHAPE(self) -> Shape: ...

    def apply(self, plan: Plan, spec: Object) -> None:
        """Set the operator's variables, lay the jobs out, and say which of them decide success."""


KINDS: Mapping[str, Kind] = MappingProxyType(
    {
        "PyTorchJob": pytorchjob,
        "PaddleJob": paddlejob,
        "TFJob": tfjob,
        "XGBoostJob": xgboostjob,
        "JAXJob": jaxjob,
        "MPIJob": mpijob,
    }
)


def plan_legacy(written: Document, options: Options) -> Plan:
    """Raises Refusal if there is no plan to speak of. Otherwise the plan holds the findings."""
    kind = KINDS[written.kind]
    written, findings = normalised(written, kind.SHAPE)
    job, faults = check(written, kind.SHAPE.schema, options.allow_fields)
    try:
        plan = roles.start(job, rendered_name(job), kind.SHAPE, options)
    except Refusal as refusal:
        raise Refusal(*(faults or refusal.findings)) from None  # a misspelt role is also a missing one
    plan.findings += findings + faults
    spec = job.data["spec"]
    runpolicy.set_restarts(plan, kind.SHAPE, spec.get("runPolicy", {}))
    kind.apply(plan, spec)
    runpolicy.apply(plan, spec.get("runPolicy", {}))
    warn_of_leftovers(plan, kind.SHAPE)
    return plan
