"""This is the table of the job kinds that trainrender renders. A new kind is one module and one row."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from trainrender.documents import Document
from trainrender.findings import FindingLog
from trainrender.inputs.legacy import jaxjob, mpijob, paddlejob, pytorchjob, tfjob, xgboostjob
from trainrender.inputs.legacy.planning import LegacyModule, plan_legacy
from trainrender.inputs.trainjob.catalog import Catalog
from trainrender.inputs.trainjob.planning import plan_trainjob
from trainrender.inputs.trainjob.schemas import API_VERSION, RUNTIME_KINDS, TRAINJOB
from trainrender.kube.schema import Schema
from trainrender.options import Options
from trainrender.plan.plan import Plan


class Kind(NamedTuple):
    """A Kind says how to recognize, validate and plan one kind of job."""

    api_version: str
    schema: Schema
    plan: Callable[[Document, Catalog, Options, FindingLog], Plan]


def _legacy(api_version: str, module: LegacyModule) -> Kind:
    schema = module.DEFINITION.schema()
    return Kind(api_version, schema, lambda job, _, options, log: plan_legacy(job, module, schema, options, log))


KINDS: Mapping[str, Kind] = MappingProxyType(
    {
        "TrainJob": Kind(API_VERSION, TRAINJOB, plan_trainjob),
        "PyTorchJob": _legacy("kubeflow.org/v1", pytorchjob),
        "PaddleJob": _legacy("kubeflow.org/v1", paddlejob),
        "TFJob": _legacy("kubeflow.org/v1", tfjob),
        "XGBoostJob": _legacy("kubeflow.org/v1", xgboostjob),
        "JAXJob": _legacy("kubeflow.org/v1", jaxjob),
        "MPIJob": _legacy("kubeflow.org/v2beta1", mpijob),
    }
)
# Of every kind that we read: the jobs and their runtimes.
API_VERSIONS: Mapping[str, str] = MappingProxyType(
    {name: kind.api_version for name, kind in KINDS.items()} | dict.fromkeys(RUNTIME_KINDS, API_VERSION)
)
