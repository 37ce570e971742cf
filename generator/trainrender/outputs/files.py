"""Make the ConfigMap in which a job's files travel."""

import re
from binascii import b2a_base64
from collections.abc import Sequence

from trainrender.documents import SOURCE, Document, Object, Shipment, Trial
from trainrender.outputs.inventory import RenderedJob
from trainrender.outputs.jobset import with_job_metadata
from trainrender.plan.features import SWEEP
from trainrender.plan.plan import Plan

_UNPRINTABLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]"  # kustomize can't print some of these


def own_files(plan: Plan) -> list[Document]:
    """Make the ConfigMap of a job that has files, unless it is a trial and shares its sweep's."""
    if not plan.files_name or isinstance(plan.written, Trial):
        return []
    return [_config_map(plan.source, with_job_metadata(plan, {"name": plan.files_name}))]


def shared_files(jobs: Sequence[RenderedJob]) -> dict[Document, RenderedJob]:
    """Make the ConfigMap of each sweep that has files, and return it with the first trial that needs it.

    It follows from the sweep's source alone, so it needs no lock.
    """
    firsts: dict[tuple[str, str], RenderedJob] = {}
    for job in jobs:
        if isinstance(job.source, Trial) and job.source.shipment:
            from trainrender.features.files import files_name

            firsts.setdefault((job.plan.namespace, files_name(job.source.sweep.name, job.source.shipment)), job)
    shared = {}
    for (_, name), job in firsts.items():
        metadata = with_job_metadata(job.plan, {"name": name})
        metadata["annotations"] |= {SOURCE: f"{job.source.kind}/{job.source.labels[SWEEP]}", SWEEP: "shared"}
        shared[_config_map(job.source, metadata)] = job
    return shared


def config_map_content(shipment: Shipment) -> Object:
    """Return the ConfigMap's `data`, with the files that YAML can hold as text, and its `binaryData` with the rest."""
    content: Object = {}
    for key, data, _ in shipment.files.values():
        text = data.decode(errors="replace")
        if text.encode() == data and not re.search(_UNPRINTABLE, text):
            content.setdefault("data", {})[key] = text
        else:
            content.setdefault("binaryData", {})[key] = b2a_base64(data, newline=False).decode()
    return content


def _config_map(job: Document, metadata: Object) -> Document:
    content = config_map_content(job.shipment) if job.shipment else {}
    return Document({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "immutable": True, **content})
