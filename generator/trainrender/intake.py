"""Sort the input: jobs to render, runtimes to look in, and objects to pass through."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from trainrender.documents import Document
from trainrender.findings import Finding
from trainrender.trainjob.catalog import is_runtime
from trainrender.trainjob.schemas import GROUP


class Intake(NamedTuple):
    jobs: list[Document]
    runtimes: list[Document]
    findings: list[Finding]


def take_in(documents: Sequence[Document]) -> Intake:
    intake = Intake([], [], [])
    for document in documents:
        if not document.kind or not document.api_version:
            missing = "apiVersion" if document.kind else "kind"
            intake.findings.append(
                document.finding("not-kubernetes", (), f"not a Kubernetes object: it has no {missing}")
            )
        elif is_runtime(document):
            intake.runtimes.append(document)
        elif document.kind == "TrainJob" and document.group == GROUP:
            intake.jobs.append(document)
    return intake
