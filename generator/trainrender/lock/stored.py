"""Hold the outputs of earlier runs, job by job. They are the lock."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from trainrender.documents import SOURCE, Document, Object, is_tool_annotation
from trainrender.frameworks.steps.mpirun import object_names
from trainrender.lock.recovery import normalized_jobset
from trainrender.lock.seal import SEAL_TEXT, VERSION, Seal, read_seal
from trainrender.plan.features import SWEEP
from trainrender.yamlio.writer import write_stream


class StoredJob:
    """A StoredJob is what an earlier run made for one job. Anyone may have edited it since.

    In an output folder it is one file, whose folder and stem stand in for a JobSet that can't be read. That file's
    text is parsed only once something is asked of its objects.
    """

    def __init__(
        self, read: Callable[[], Sequence[Document]], namespace: str, file: str = "", text: bytes = b""
    ) -> None:
        self._read = read
        self._text = text
        self.namespace = namespace
        self.file = file
        self.stem = unquote(os.path.basename(file)).removesuffix(".yaml")

    def is_written_as(self, objects: Sequence[Document]) -> bool:
        """Tell whether its text is just that of these objects."""
        return bool(self._text) and write_stream(objects).encode() == self._text

    @property
    def may_hold_key(self) -> bool:
        """Tell, without parsing, whether it can have anything that was made with an SSH key."""
        return not self._text or b"Secret" in self._text or b"keyed=" in self._text

    @property
    def has_merge_conflict(self) -> bool:
        """Tell whether git has left its markers in the text. A user's own text is indented there."""
        return b"\n=======\n" in self._text

    @cached_property
    def objects(self) -> Sequence[Document]:
        """Return all of its objects, or none if their text has a fault."""
        return self._read()

    @cached_property
    def jobset(self) -> Document:
        """Return its JobSet, or an empty document."""
        return next(filter(is_jobset, reversed(self.objects)), None) or Document({})

    @cached_property
    def seal(self) -> Seal | None:
        """Return its JobSet's seal, if there is one."""
        return read_seal(self.jobset)

    @cached_property
    def source(self) -> str:
        """Return the digest of the source that it was made from. Where the text shows just one, it is not parsed."""
        if len(shown := SEAL_TEXT.findall(self._text)) == 1:
            return str(shown[0].decode())
        return self.seal.source if self.seal else ""

    @property
    def name(self) -> str:
        """Return its JobSet's name."""
        return self.jobset.name or (self.objects[0].annotation(SOURCE).partition("/")[2] if self.objects else "")

    @property
    def files(self) -> list[str]:
        """List the files that hold it."""
        return [self.file] if self.file else sorted({made.file for made in self.objects})

    @cached_property
    def ssh_secrets(self) -> list[Document]:
        """Return the objects that were made with the SSH key."""
        # A forged seal could otherwise hide a JobSet from `diff`, and so from the rules.
        others = [made for made in self.objects if not is_jobset(made)]
        keyed = self.seal.keyed.split(",") if others and self.seal else []
        return [made for made in others if _is_ssh_secret(made, self.name) or _kind_and_name(made) in keyed]

    @cached_property
    def keyless_objects(self) -> list[Document]:
        """Return the other objects, with the JobSet last."""
        others = (made for made in self.objects if made is not self.jobset and made not in self.ssh_secrets)
        return [*others, self.jobset]

    @cached_property
    def normalized(self) -> Object | None:
        """Return the JobSet normalized, or None if it is missing or damaged."""
        return normalized_jobset(self.jobset)

    @cached_property
    def damage(self) -> str:
        """Say why these outputs can't be trusted, or return an empty string."""
        if self.has_merge_conflict:
            return "has an unresolved merge conflict"
        if self.seal and self.seal.version.isdigit() and self.seal.version != VERSION:
            return f"is locked in format {self.seal.version[:9]}, which only a later trainrender reads"
        if self.seal:
            is_intact = self.seal.source == self.source and self.seal.is_intact(self.keyless_objects)
        else:
            is_intact = bool(self.normalized)
        return "" if is_intact else "has been edited since it was rendered"


class Store(NamedTuple):
    """A Store holds all the earlier outputs of an output folder or a kpt package."""

    jobs: Sequence[StoredJob]
    is_written: bool  # whether this run's outputs go back into it
    generated: Sequence[Document] = ()  # the ConfigMaps and Secrets that kustomize has named by their content
    is_shared: bool = False  # whether it may also hold the outputs of sources that this run doesn't have
    is_anothers: bool = False  # whether it was made from other sources altogether, which may hold a job's twin


def stored_objects(objects: Sequence[Document], namespace: str = "", file: str = "") -> StoredJob:
    """Return the stored job of objects that have been read already."""
    return StoredJob(lambda: objects, namespace, file)


def package_store(documents: Iterable[Document], *, is_written: bool) -> Store:
    """Find the earlier outputs among the items of a kpt package."""
    jobs = []
    for (namespace, source), objects in group_by_source(documents).items():
        # A package keeps its SSH Secrets with or without the lock.
        objects = [made for made in objects if not _is_ssh_secret(made, source.partition("/")[2])]
        if objects:
            jobs.append(stored_objects([_without_bookkeeping(made) for made in objects], namespace))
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


def is_jobset(made: Document) -> bool:
    """Tell whether the object is a JobSet, valid or not."""
    return (made.group, made.kind) == ("jobset.x-k8s.io", "JobSet")


def _kind_and_name(made: Document) -> str:
    return f"{made.kind}/{made.name}"


def _is_ssh_secret(made: Document, jobset_name: str) -> bool:
    return made.kind == "Secret" and made.name == object_names(jobset_name)[0]


def _without_bookkeeping(made: Document) -> Document:
    annotations = {key: value for key, value in made.annotations.items() if not is_tool_annotation(key)}
    return Document(made.data | {"metadata": made.metadata | {"annotations": annotations}}, made.file)
