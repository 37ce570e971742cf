"""Hold the outputs of earlier runs, job by job. They are the lock."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from trainrender.documents import SOURCE, Document, Object, is_tool_annotation
from trainrender.frameworks.steps.mpirun import object_names
from trainrender.lock.recovery import normalized_jobset
from trainrender.lock.seal import VERSION, read_seal
from trainrender.plan.features import SWEEP


class StoredJob:
    """A StoredJob is what an earlier run made for one job. Anyone may have edited it since.

    In an output folder it is one file, whose folder and stem stand in for a JobSet that can't be read.
    """

    def __init__(self, objects: Sequence[Document], namespace: str, file: str = "") -> None:
        jobsets = [made for made in objects if (made.group, made.kind) == ("jobset.x-k8s.io", "JobSet")]
        self.jobset = jobsets[-1] if jobsets else Document({})
        self.name = self.jobset.name or (objects[0].annotation(SOURCE).partition("/")[2] if objects else "")
        self.namespace = namespace
        self.file = file
        self.stem = os.path.basename(file).removesuffix(".yaml")
        self.seal = read_seal(self.jobset)
        self.files = [file] if file else sorted({made.file for made in objects})
        keyed = self.seal.keyed.split(",") if self.seal else []
        self.ssh_secrets = [
            made
            for made in objects
            # A forged seal could otherwise hide a JobSet from `diff`, and so from the rules.
            if _is_ssh_secret(made, self.name) or (_kind_and_name(made) in keyed and made not in jobsets)
        ]
        others = (made for made in objects if made is not self.jobset and made not in self.ssh_secrets)
        self.keyless_objects = [*others, self.jobset]

    @cached_property
    def normalized(self) -> Object | None:
        """Return the JobSet normalized, or None if it is missing or damaged."""
        return normalized_jobset(self.jobset)

    @cached_property
    def damage(self) -> str:
        """Say why these outputs can't be trusted, or return an empty string."""
        if self.seal and self.seal.version.isdigit() and self.seal.version != VERSION:
            return f"is locked in format {self.seal.version[:9]}, which only a later trainrender reads"
        is_intact = self.seal.is_intact(self.keyless_objects) if self.seal else bool(self.normalized)
        return "" if is_intact else "has been edited since it was rendered"


class Store(NamedTuple):
    """A Store holds all the earlier outputs of an output folder or a kpt package."""

    jobs: Sequence[StoredJob]
    is_written: bool  # whether this run's outputs go back into it
    generated: Sequence[Document] = ()  # the ConfigMaps and Secrets that kustomize has named by their content
    is_shared: bool = False  # whether it may also hold the outputs of sources that this run doesn't have
    is_anothers: bool = False  # whether it was made from other sources altogether, which may hold a job's twin


def package_store(documents: Iterable[Document], *, is_written: bool) -> Store:
    """Find the earlier outputs among the items of a kpt package."""
    jobs = []
    for (namespace, source), objects in group_by_source(documents).items():
        # A package keeps its SSH Secrets with or without the lock.
        objects = [made for made in objects if not _is_ssh_secret(made, source.partition("/")[2])]
        if objects:
            jobs.append(StoredJob([_without_bookkeeping(made) for made in objects], namespace))
    return Store(jobs, is_written)


def group_by_source(documents: Iterable[Document]) -> dict[tuple[str, str], list[Document]]:
    """Collect the outputs among these documents, by their namespace and source annotation."""
    groups: dict[tuple[str, str], list[Document]] = {}
    for document in documents:
        if (source := document.annotation(SOURCE)) and SWEEP not in document.annotations:  # else its trials share it
            groups.setdefault((document.namespace, source), []).append(document)
    return groups


def list_keyed(ssh_secrets: Sequence[Document], jobset_name: str) -> str:
    """List for the seal what else a user's template has made with the SSH key. The Secret is known by its name."""
    return ",".join(_kind_and_name(made) for made in ssh_secrets if not _is_ssh_secret(made, jobset_name))


def _kind_and_name(made: Document) -> str:
    return f"{made.kind}/{made.name}"


def _is_ssh_secret(made: Document, jobset_name: str) -> bool:
    return made.kind == "Secret" and made.name == object_names(jobset_name)[0]


def _without_bookkeeping(made: Document) -> Document:
    annotations = {key: value for key, value in made.annotations.items() if not is_tool_annotation(key)}
    return Document(made.data | {"metadata": made.metadata | {"annotations": annotations}}, made.file)
