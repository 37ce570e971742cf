"""Name the annotations that switch a feature on, and find the one that is in force."""

from typing import NamedTuple

from trainrender.documents import Document
from trainrender.findings import FieldPath

MAX_RESTARTS = "trainrender/max-restarts"
SHARED_MEMORY = "trainrender/shared-memory"
FILES = "trainrender/files"
MOUNTS = "trainrender/mounts"
POD_FIELDS = "trainrender/pod"
TPU = "trainrender/tpu"
SWEEP = "trainrender/sweep"  # for jobs only, and also the label of a sweep's trials


class Feature(NamedTuple):
    """A Feature is one of those annotations, on the job or on its runtime."""

    document: Document
    path: FieldPath
    value: str


def find_annotation(key: str, job: Document, runtime: Document | None) -> Feature | None:
    """Return the job's annotation, or else its runtime's, even if it is empty."""
    holder = runtime if runtime and key not in job.annotations else job
    if key not in holder.annotations:
        return None
    return Feature(holder, ("metadata", "annotations", key), holder.annotation(key))


def find_feature(key: str, job: Document, runtime: Document | None) -> Feature | None:
    """Return the annotation that is in force. An empty one on the job switches the runtime's off."""
    found = find_annotation(key, job, runtime)
    return found if found and found.value else None
